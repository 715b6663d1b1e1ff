package db

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/pressly/goose/v3"

	"github.com/teamboard/teamboard/migrations"
)

const (
	// The driver's default is synchronous=NORMAL, which can lose an acknowledged
	// write. A connection has one user at a time, so it needs no mutex.
	sqliteOptions = "_sync=FULL&_busy_timeout=5000&_stmt_cache_size=128&_mutex=no"

	// On macOS a plain fsync leaves the data in the drive's cache, where a power cut loses or reorders
	// it. Every connection that writes the file needs these. On other systems they change nothing.
	syncToTheDrive = `PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON`

	// SQLite's own busy handler sleeps too long for a wake-up, so begin has its own.
	// Savepoints would spill to temporary files. The empty transaction creates the WAL file.
	writerSettings = `PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY;
		PRAGMA cache_size = -16384; BEGIN IMMEDIATE; COMMIT; PRAGMA busy_timeout = 0`

	fewestReaders = 8
	mostReaders   = 32
)

// sqlite is one writer connection beside a pool of readers.
type sqlite struct {
	db       *DB
	realPath string // past any links, since SQLite puts the WAL beside the real file
	files    openFiles
	readers  *sql.DB

	queue writeQueue
	// These three belong to the queue's leader.
	writerPool *sql.DB
	writer     *sql.Conn
	synced     bool

	lockedOut  atomic.Bool   // another program had the write lock at the last try
	diskFailed atomic.Bool   // the disk refused the last write
	committed  chan struct{} // holds a value if there has been a batch since one was last taken
	outside    outsideWrites
}

// OpenSQLite opens the database file at path, creating it if need be.
func OpenSQLite(ctx context.Context, path string) (*DB, error) {
	d := newDB()
	s := &sqlite{db: d, synced: true, committed: make(chan struct{}, 1)}
	d.engine = s
	if err := s.open(ctx, path); err != nil {
		_ = s.close()
		return nil, fmt.Errorf("cannot open the database %s: %w", path, err)
	}
	return d, nil
}

func sqliteDSN(path string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + sqliteOptions
}

func (s *sqlite) open(ctx context.Context, path string) error {
	// A program that holds the server may change its working directory.
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err := admitFile(ctx, path); err != nil {
		return err
	}
	if err := s.openWriter(ctx, path); err != nil {
		return err
	}
	s.realPath, err = filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := s.openReaders(ctx); err != nil {
		return err
	}
	return s.files.remember(path, s.realPath)
}

func (s *sqlite) openWriter(ctx context.Context, path string) error {
	var err error
	s.writerPool, err = sql.Open("sqlite3", sqliteDSN(path)+"&_txlock=immediate")
	if err != nil {
		return err
	}
	s.writerPool.SetMaxOpenConns(1)
	if _, err := s.writerPool.ExecContext(ctx, syncToTheDrive); err != nil {
		return err
	}
	if err := migrate(ctx, goose.DialectSQLite3, s.writerPool, migrations.SQLite); err != nil {
		return err
	}
	// This connection stays open, and so the WAL file that follow watches stays too.
	s.writer, err = s.writerPool.Conn(ctx)
	if err != nil {
		return err
	}
	// WAL mode is set only now, so that a refused file is left as it was.
	_, err = s.writer.ExecContext(ctx, writerSettings)
	return err
}

// openReaders opens every connection now. Later the name may lead to another file, or descriptors may be used up.
func (s *sqlite) openReaders(ctx context.Context) error {
	var err error
	s.readers, err = sql.Open("sqlite3", sqliteDSN(s.realPath)+"&mode=ro&_query_only=true")
	if err != nil {
		return err
	}
	count := min(max(fewestReaders, 2*runtime.GOMAXPROCS(0)), mostReaders)
	s.readers.SetMaxOpenConns(count)
	s.readers.SetMaxIdleConns(count)
	s.db.readTurns.atOnce = count / 2
	for range count {
		conn, err := s.readers.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close() // Only once all are open, or the pool would hand out this one again.
		// The first read opens the WAL.
		if _, err := conn.ExecContext(ctx, `PRAGMA schema_version`); err != nil {
			return err
		}
	}
	return nil
}

// close relies on the last connection to close: a writer then folds the WAL into the file, and a reader cannot.
func (s *sqlite) close() error {
	if s.files.areInPlace() {
		return errors.Join(s.closeReaders(), s.closeWriter(), s.files.close())
	}
	// Our WAL would ruin a backup that was copied over the file.
	return errors.Join(s.closeWriter(), s.closeReaders(), s.files.close())
}

func (s *sqlite) closeReaders() error {
	if s.readers == nil {
		return nil
	}
	return s.readers.Close()
}

func (s *sqlite) closeWriter() error {
	var errs []error
	if s.writer != nil {
		errs = append(errs, s.writer.Close())
	}
	if s.writerPool != nil {
		errs = append(errs, s.writerPool.Close())
	}
	return errors.Join(errs...)
}

// read goes on when the files have been deleted or moved, so that the data can still be exported.
func (s *sqlite) read(ctx context.Context, fn func(*Tx) error) error {
	if s.files.overwritten.Load() {
		return s.files.check()
	}
	err := s.readSnapshot(ctx, fn)
	if causeOf(err) == causeDamage {
		return cmp.Or(s.files.check(), err)
	}
	return err
}

func (s *sqlite) readSnapshot(ctx context.Context, fn func(*Tx) error) error {
	conn, err := s.readers.Conn(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return givenUp(ctx)
		}
		return explainSQLite(err)
	}
	defer conn.Close()
	if err := control(conn, "BEGIN"); err != nil {
		return explainSQLite(err)
	}
	defer control(conn, "COMMIT") //nolint:errcheck // It wrote nothing.
	tx := sqliteTx(conn)
	tx.reader = ctx
	return tx.run(fn, explainSQLite)
}
