package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/migrations"
)

const (
	// postgresBatchTime is longer than SQLite's, since a job takes round trips and holds up only its own team.
	postgresBatchTime = 3 * batchTime

	defaultPoolSize = 16
	connectPatience = 5 * time.Second
)

// settings keep a server that freezes from keeping a team's lock, and make a commit durable whatever the database's default.
// And since each query is written for an index, it is planned once, whatever the statistics say.
// If $1 is true they end with the transaction.
const settings = `SELECT set_config('idle_in_transaction_session_timeout', '5s', $1),
	set_config('tcp_user_timeout', '5s', $1),
	set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), $1),
	set_config('plan_cache_mode', 'force_generic_plan', $1),
	set_config('enable_seqscan', 'off', $1),
	set_config('jit', 'off', $1)`

// OpenPostgres connects to the database at url and migrates it. If url leads
// to a pooler in transaction mode, directURL must lead past it; else it is "".
func OpenPostgres(ctx context.Context, url, directURL string) (*DB, error) {
	config, err := parsePostgresURL(url)
	if err != nil {
		return nil, err
	}
	direct := config
	directFlag := "--db"
	hasPooler := directURL != ""
	if hasPooler {
		directFlag = "--db-direct"
		direct, err = parsePostgresURL(directURL)
		if err != nil {
			return nil, err
		}
		// The next transaction may get another session, which has none of this one's prepared statements.
		if !strings.Contains(url, "default_query_exec_mode") {
			config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		}
	}
	poolSize := defaultPoolSize
	if strings.Contains(url, "pool_max_conns") {
		poolSize = int(config.MaxConns)
	}

	d := newDB()
	p := &postgres{
		db:          d,
		pool:        openPool(config.ConnConfig, poolSize, hasPooler),
		poolSize:    poolSize,
		batchTime:   postgresBatchTime,
		direct:      direct.ConnConfig,
		unannounced: idSet{filled: make(chan struct{}, 1)},
	}
	if hasPooler { // A pooler's sessions are not ours to set.
		p.afterBegin = []Statement{SQL(settings, true)}
	}
	d.engine = p
	d.shared = true
	// More at once would only fill the cores, which a small installation shares with PostgreSQL.
	d.readTurns.atOnce = max(1, min(poolSize/2, 2*runtime.GOMAXPROCS(0)))

	if err := p.pool.PingContext(ctx); err != nil {
		_ = p.close()
		return nil, cannotUse(config.ConnConfig, "--db", err)
	}
	if err := p.migrate(ctx); err != nil {
		_ = p.close()
		return nil, cannotUse(direct.ConnConfig, directFlag, err)
	}
	return d, nil
}

func openPool(config *pgx.ConnConfig, size int, hasPooler bool) *sql.DB {
	// connect finds a dead connection anyway, so none is pinged first.
	options := []stdlib.OptionOpenDB{
		stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return false }),
	}
	if !hasPooler {
		options = append(options, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, settings, false)
			return err
		}))
	}
	pool := stdlib.OpenDB(*config, options...)
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	return pool
}

// cannotUse names the database, and the flag that its URL came in, but not the password.
func cannotUse(config *pgx.ConnConfig, flag string, cause error) error {
	const insufficientPrivilege = "42501"
	_, unreached := errors.AsType[*pgconn.ConnectError](cause)
	refusal, refused := errors.AsType[*pgconn.PgError](cause)
	advice := ""
	switch {
	case unreached:
		advice = ". Check the URL in " + flag + ", the password and that it is running"
	case refused && refusal.Code == insufficientPrivilege:
		advice = ". Make that user its owner: ALTER DATABASE … OWNER TO …"
	}
	return fmt.Errorf("cannot use the PostgreSQL database %q at %s:%d as %q%s: %w",
		config.Database, config.Host, config.Port, config.User, advice, cause)
}

// postgresURL has at most one @, before any /. With an unescaped @ or / in the password,
// its rest would be taken for the host or the database, and be printed as that.
var postgresURL = lazy.Regexp(`^postgres(ql)?://([^@/]*@)?[^@]*$`)

func parsePostgresURL(url string) (*pgxpool.Config, error) {
	url = strings.TrimSpace(url)
	config, err := pgxpool.ParseConfig(url)
	// The parser's error is left out: it quotes the URL, and cannot find the password in a broken one.
	if err != nil || !postgresURL().MatchString(url) {
		return nil, errors.New("the database URL is not valid. Write it as postgres://user:password@host:5432/database, " +
			"percent-encode signs such as @ / # in the password, and check its options")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectPatience
	}
	if config.ConnConfig.RuntimeParams["application_name"] == "" {
		config.ConnConfig.RuntimeParams["application_name"] = "teamboard"
	}
	return config, nil
}

// migrate holds a lock throughout, so that servers may start together.
func (p *postgres) migrate(ctx context.Context) error {
	pool := stdlib.OpenDB(*p.direct)
	defer pool.Close()
	guard, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer guard.Close()
	var encoding string
	row := guard.QueryRowContext(ctx, `SELECT current_setting('server_encoding') FROM pg_advisory_lock($1, 0)`, lockMigration)
	if err := row.Scan(&encoding); err != nil {
		return err
	}
	if encoding != "UTF8" {
		return fmt.Errorf("its encoding is %s; create it with ENCODING 'UTF8'", encoding)
	}
	return migrate(ctx, goose.DialectPostgres, pool, migrations.Postgres)
}
