package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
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

// settings keep a server that freezes from keeping a team's lock. And since each query is written
// for an index, it is planned once, whatever the statistics say. With $1 they end with the transaction.
const settings = `SELECT set_config('idle_in_transaction_session_timeout', '5s', $1), set_config('plan_cache_mode', 'force_generic_plan', $1),
	set_config('enable_seqscan', 'off', $1), set_config('jit', 'off', $1)`

type postgres struct {
	db          *DB
	pool        *sql.DB
	poolSize    int
	settings    []*statement    // to follow each BEGIN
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
	// connect finds a dead connection anyway, so none is pinged first.
	options := []stdlib.OptionOpenDB{stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false })}
	if directURL == "" {
		options = append(options, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings, false)
			return err
		}))
	} else { // a pooler's sessions are not ours to set
		p.settings = []*statement{{settings, []any{true}}}
	}
	p.pool = stdlib.OpenDB(*config.ConnConfig, options...)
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
	if refusal, ok := errors.AsType[*pgconn.PgError](cause); ok && advice == "" && refusal.Code == "42501" { // insufficient_privilege
		advice = ". Make that user its owner: ALTER DATABASE … OWNER TO …"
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
	release, err := p.turns[lane].take(team)
	if err != nil {
		return err
	}
	defer release()
	tx := &Tx{}
	tx.startWriting(team)
	err = p.transact(tx, "BEGIN ISOLATION LEVEL READ COMMITTED", func(tx *Tx) error {
		if team == NoTeam {
			_ = tx.session.exec(`SELECT pg_advisory_xact_lock($1, 0)`, []any{lockNoTeam})
		} else {
			_ = tx.session.exec(`SELECT FROM teams WHERE id = $1 FOR NO KEY UPDATE`, []any{team})
		}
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

// jot sends the statements together, which makes them one transaction and one round trip.
func (p *postgres) jot(statements []*statement) error {
	unsynced := &statement{query: `SELECT set_config('synchronous_commit', 'off', true)`}
	l, err := p.connect(func(l *link) error { return l.send(batchOf(append([]*statement{unsynced}, statements...)...)).Close() })
	if err == nil {
		l.release()
	}
	return err
}

func (p *postgres) transact(tx *Tx, begin string, fn func(*Tx) error) error {
	session := &pipeline{postgres: p, tx: tx, held: append([]*statement{{query: begin}}, p.settings...)}
	tx.session, tx.postgres = session, true
	err := tx.run(fn, explainPostgres)
	if err == nil {
		err = session.commit()
	}
	switch {
	case session.link == nil:
	case tx.writable:
		session.link.release()
	default: // the answer need not wait for the end of a snapshot
		go session.link.release()
	}
	return err
}

const outOfReach = "The database is out of reach. Try again in a moment."

// explainPostgres tells what passes from what is a bug of ours.
func explainPostgres(err error) error {
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch cause.Code[:2] {
		case "08", "25", "40", "53", "55", "57", "58": // connection, standby, deadlock, resources, lock, shutdown, disk
		case "XX": // its own failures, among them a disk quota or a limit on file size
		default:
			return err
		}
	}
	return &fault.Error{Code: fault.Unavailable, Message: outOfReach, Cause: err}
}
