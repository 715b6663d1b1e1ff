package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/migrations"
)

const (
	// statementPatience is how long a statement may go unanswered.
	statementPatience = 10 * time.Second
	defaultPoolSize   = 16

	// The first halves of our advisory locks' keys.
	lockMigration = 0x74620001
	lockNoTeam    = 0x74620002
	lockNode      = 0x74620003
)

type postgres struct {
	db          *DB
	pool        *sql.DB
	poolSize    int
	session     *pgx.ConnConfig // for what needs a connection of its own
	unannounced teamSet
	turns       [lazy]turns
}

// OpenPostgres connects to the database at url and migrates it. If url leads
// to a pooler in transaction mode, directURL must lead past it; else it is "".
func OpenPostgres(ctx context.Context, url, directURL string) (*DB, error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return nil, err
	}
	direct := config
	if directURL != "" {
		if direct, err = parsePostgresURL(directURL); err != nil {
			return nil, err
		}
		// The next transaction may get another session, which has none of this one's prepared statements.
		if !strings.Contains(url, "default_query_exec_mode") {
			config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
	}
	d := newDB()
	p := &postgres{db: d, session: direct.ConnConfig, poolSize: defaultPoolSize}
	if strings.Contains(url, "pool_max_conns") {
		p.poolSize = int(config.MaxConns)
	}
	p.unannounced.ready = make(chan struct{}, 1)
	p.pool = stdlib.OpenDB(*config.ConnConfig)
	p.pool.SetMaxOpenConns(p.poolSize)
	p.pool.SetMaxIdleConns(p.poolSize)
	d.engine, d.shared = p, true
	tried, flag := config.ConnConfig, "--db"
	if err = p.pool.PingContext(ctx); err == nil {
		if err = p.migrate(ctx); directURL != "" {
			tried, flag = direct.ConnConfig, "--db-direct"
		}
	}
	if err != nil {
		_ = p.close()
		return nil, cannotUse(tried, flag, err)
	}
	return d, nil
}

// cannotUse names the database, and the flag that its URL came in, but not the password.
func cannotUse(config *pgx.ConnConfig, flag string, cause error) error {
	advice := ""
	if _, unreached := errors.AsType[*pgconn.ConnectError](cause); unreached {
		advice = ". Check the URL in " + flag + ", the password and that it is running"
	}
	return fmt.Errorf("cannot use the PostgreSQL database %q at %s:%d as %q%s: %w", config.Database, config.Host, config.Port, config.User, advice, cause)
}

// postgresURL has at most one @, before any /. With a bare @ or / in the password,
// its rest would be taken for the host or the database, and be printed as that.
var postgresURL = regexp.MustCompile(`^postgres(ql)?://([^@/]*@)?[^@]*$`)

func parsePostgresURL(url string) (*pgxpool.Config, error) {
	url = strings.TrimSpace(url)
	config, err := pgxpool.ParseConfig(url)
	// The parser's error is left out: it quotes the URL, and cannot find the password in a broken one.
	if err != nil || !postgresURL.MatchString(url) {
		return nil, errors.New("the database URL is not valid. Write it as postgres://user:password@host:5432/database, percent-encode signs such as @ / # in the password, and check its options")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "teamboard"
	}
	return config, nil
}

// migrate holds a lock throughout, so that servers may start together.
func (p *postgres) migrate(ctx context.Context) error {
	pool := stdlib.OpenDB(*p.session)
	defer pool.Close()
	guard, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer guard.Close()
	var encoding string
	if err := guard.QueryRowContext(ctx, `SELECT current_setting('server_encoding') FROM pg_advisory_lock($1, 0)`, lockMigration).Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return migrate(ctx, goose.DialectPostgres, pool, migrations.Postgres)
}

func (p *postgres) close() error { return p.pool.Close() }

func (p *postgres) read(fn func(*Tx) error) error {
	return p.transact(&Tx{}, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", fn)
}

// write locks the team's row first. That gives each team the serial order that
// SQLite has, so its log is numbered in commit order.
func (p *postgres) write(team int64, lane lane, fn func(*Tx) error) error {
	// A server that freezes must not keep the lock.
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; "
	switch {
	case lane == lazy:
		begin += "SET LOCAL synchronous_commit = off"
	case team == NoTeam:
		begin += "SELECT pg_advisory_xact_lock(" + strconv.Itoa(lockNoTeam) + ", 0)"
	default:
		begin += "SELECT FROM teams WHERE id = " + strconv.FormatInt(team, 10) + " FOR NO KEY UPDATE"
	}
	if lane != lazy {
		release, err := p.turns[lane].take(team)
		if err != nil {
			return err
		}
		defer release()
	}
	tx := &Tx{}
	tx.startWriting(team)
	err := p.transact(tx, begin, func(tx *Tx) error {
		err := fn(tx)
		if err == nil && tx.wakeAll { // leaves no trace in a log for a sweep to find, so it goes with the commit
			tx.Exec(`SELECT pg_notify($1, $2)`, channel, noteAll)
		}
		return err
	})
	if err == nil || tx.err != nil { // a commit whose answer was lost may have happened
		p.db.announce(tx)
		if teams := tx.announced(); teams != nil {
			p.unannounced.add(teams...)
		}
	}
	return err
}

func (p *postgres) transact(tx *Tx, begin string, fn func(*Tx) error) (err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	unanswered := time.AfterFunc(statementPatience, cancel)
	defer unanswered.Stop()
	tx.ctx, tx.postgres = ctx, true
	tx.prepare = func(query string) string {
		unanswered.Reset(statementPatience)
		return query
	}
	if tx.conn, err = p.begin(ctx, begin); err != nil {
		return explainPostgres(err)
	}
	defer tx.conn.Close()
	if err := tx.run(fn, explainPostgres); err != nil {
		if _, failed := tx.conn.ExecContext(ctx, "ROLLBACK"); failed != nil {
			discard(tx.conn)
		}
		return err
	}
	if _, err := tx.conn.ExecContext(ctx, "COMMIT"); err != nil {
		discard(tx.conn)
		if tx.err = err; tx.wrote {
			lost := fault.New(fault.Unavailable, "The database went away during the commit, so the write may have happened. Repeat it with the same idempotency_key, or check first.")
			lost.Cause = err
			return lost.With("outcome", "unknown")
		}
	}
	return nil
}

// begin gets past the dead connections that a restart of PostgreSQL leaves in the pool.
func (p *postgres) begin(ctx context.Context, statement string) (*sql.Conn, error) {
	for tries := 0; ; tries++ {
		conn, err := p.pool.Conn(ctx)
		if err != nil {
			return nil, &fault.Error{Code: fault.Unavailable, Message: outOfReach, Cause: err}
		}
		if _, err = conn.ExecContext(ctx, statement); err == nil {
			return conn, nil
		}
		discard(conn)
		if tries == p.poolSize || ctx.Err() != nil {
			return nil, err
		}
	}
}

// discard closes a connection instead of returning it to the pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

const outOfReach = "The database is out of reach. Try again in a moment."

// explainPostgres tells what passes from what is a bug of ours.
func explainPostgres(err error) error {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch cause.Code[:2] {
		case "08", "25", "40", "53", "55", "57", "58": // connection, standby, deadlock, resources, lock, shutdown, disk
		default:
			return err
		}
	}
	return &fault.Error{Code: fault.Unavailable, Message: outOfReach, Cause: err}
}
