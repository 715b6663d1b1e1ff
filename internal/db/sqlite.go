package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/migrations"
)

// The driver's default is synchronous=NORMAL, which can lose an acknowledged
// write. A connection has one user at a time, so it needs no mutex.
const sqliteOptions = "_sync=FULL&_busy_timeout=5000&_stmt_cache_size=128&_mutex=no"

// sqlite is one writer connection beside a pool of readers.
type sqlite struct {
	db      *DB
	path    string
	writers *sql.DB
	readers *sql.DB
	queue   commitQueue
	outside outsideWrites
}

// OpenSQLite opens the database file at path, creating it if need be.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	d := newDB()
	s := &sqlite{db: d, path: path}
	d.engine = s
	if err := s.open(ctx); err != nil {
		_ = s.close()
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return d, nil
}

func sqliteDSN(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + sqliteOptions
}

func (s *sqlite) open(ctx context.Context) (err error) {
	if err := admitFile(ctx, s.path); err != nil {
		return err
	}
	dsn := sqliteDSN(s.path)
	if s.writers, err = sql.Open("sqlite3", dsn+"&_txlock=immediate"); err != nil {
		return err
	}
	if err = migrate(ctx, goose.DialectSQLite3, s.writers, migrations.SQLite); err != nil {
		return err
	}
	// This connection stays open, and so the WAL file that follow watches stays too.
	if s.queue.conn, err = s.writers.Conn(ctx); err != nil {
		return err
	}
	// WAL mode is set only now, so that a refused file is left as it was. SQLite's
	// own busy handler sleeps too long for a wake-up, so begin has its own. Savepoints
	// would spill to temporary files. The last statement creates the WAL file.
	_, err = s.queue.conn.ExecContext(ctx, `PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216;
		PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384; BEGIN IMMEDIATE; COMMIT; PRAGMA busy_timeout = 0`)
	if err != nil {
		return err
	}
	if s.readers, err = sql.Open("sqlite3", dsn+"&_query_only=true"); err != nil {
		return err
	}
	readers := max(4, 2*runtime.GOMAXPROCS(0))
	s.readers.SetMaxOpenConns(readers)
	s.readers.SetMaxIdleConns(readers)
	return nil
}

func (s *sqlite) close() error {
	var errs []error
	if s.readers != nil {
		errs = append(errs, s.readers.Close())
	}
	if s.queue.conn != nil {
		errs = append(errs, s.queue.conn.Close())
	}
	if s.writers != nil {
		errs = append(errs, s.writers.Close())
	}
	return errors.Join(errs...)
}

func (s *sqlite) read(fn func(*Tx) error) error {
	conn, err := s.readers.Conn(context.Background())
	if err != nil {
		return explainSQLite(err)
	}
	defer conn.Close()
	if err := control(conn, "BEGIN"); err != nil {
		return explainSQLite(err)
	}
	defer control(conn, "COMMIT") //nolint:errcheck // it wrote nothing
	return sqliteTx(conn).run(fn, explainSQLite)
}

func sqliteTx(conn *sql.Conn) *Tx { return &Tx{session: sqliteSession{conn}} }

// sqliteSession has no deadline: the driver would start a goroutine per statement to watch it.
type sqliteSession struct{ conn *sql.Conn }

func (s sqliteSession) exec(query string, args []any) error {
	_, err := s.affect(query, args)
	return err
}

func (s sqliteSession) affect(query string, args []any) (int64, error) {
	result, err := s.conn.ExecContext(context.Background(), rewriteForSQLite(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (s sqliteSession) query(query string, args []any) (rows, error) {
	return s.conn.QueryContext(context.Background(), rewriteForSQLite(query), args...) //nolint:rowserrcheck,sqlclosecheck // Row does both
}

// control runs BEGIN and its kin as a query, since the driver does not cache an Exec without arguments.
func control(conn *sql.Conn, statement string) error {
	err := conn.QueryRowContext(context.Background(), statement).Scan()
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

// forSQLite rewrites a query. SQLite takes $2 for a name, and binds names in
// order of appearance. It prepares a statement anew for each value of a bare
// argument in a LIMIT or near a partial index; a plus sign hides it from the
// planner. And without statistics it may pass over a partial index, so a query
// names that in a comment: /* INDEXED BY name */.
var forSQLite = strings.NewReplacer("$", "+?", "/* INDEXED", "INDEXED", " */", "")

var rewritten sync.Map

func rewriteForSQLite(query string) string {
	known, ok := rewritten.Load(query)
	if !ok {
		known = forSQLite.Replace(query)
		rewritten.Store(query, known)
	}
	return known.(string)
}

// sqliteCause is a kind of failure. The driver names its codes only in a build with cgo.
type sqliteCause int

const (
	causeOther sqliteCause = iota
	causeBusy
	causeLocked
	causeDisk
	causeDamage
)

func explainSQLite(err error) error {
	var message string
	switch causeOf(err) {
	case causeBusy, causeLocked:
		message = "Another program holds the database's write lock. Try again."
	case causeDisk:
		message = "The server's disk is full or failing. Try again once it has space."
	default:
		return err
	}
	return &fault.Error{Code: fault.Unavailable, Message: message, Cause: err}
}

func isBusy(err error) bool { return causeOf(err) == causeBusy }
