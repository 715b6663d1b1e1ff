package db

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// sqliteFile is what can be told of a database file without SQLite.
type sqliteFile struct {
	path    string // past any links, since SQLite puts the WAL beside the real file
	empty   bool   // or missing
	walMode bool   // a server has had it open; a backup is not in this mode
	hasWAL  bool
}

// From the header of a SQLite file.
const (
	sqliteMagic        = "SQLite format 3\x00"
	writeVersionOffset = 18
	writeVersionOfWAL  = 2
)

// examine must not be given a file that this process has open: closing it would drop SQLite's locks.
func examine(path string) (sqliteFile, error) {
	realPath, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return sqliteFile{path: path, empty: true}, nil
	}
	if err != nil {
		return sqliteFile{}, err
	}
	// Look for the WAL before the header, which a starting server changes before it makes the WAL.
	_, err = os.Stat(realPath + "-wal")
	f := sqliteFile{path: realPath, hasWAL: err == nil}
	file, err := os.Open(realPath)
	if err != nil {
		return f, err
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, writeVersionOffset+1))
	switch {
	case err != nil || len(header) == 0:
		f.empty = true
	case len(header) <= writeVersionOffset || !bytes.HasPrefix(header, []byte(sqliteMagic)):
		err = errors.New("it is not a SQLite database. If it is a compressed backup, unpack it; " +
			"else move it away, or name another folder with --data")
	default:
		f.walMode = header[writeVersionOffset] == writeVersionOfWAL
	}
	return f, err
}

// hasStaleWAL tells a backup that was put in place after a crash. SQLite applies
// any WAL that it finds, whichever file it was written for, and so would ruin this one.
func (f sqliteFile) hasStaleWAL() bool { return f.hasWAL && !f.empty && !f.walMode }

// inspect runs fn on a file that is ours or blank, and leaves the file as it was.
func (f sqliteFile) inspect(ctx context.Context, fn func(tx *Tx, format int64) error) error {
	// The last connection to close would fold a WAL into the file, unless it is
	// read-only. But a read-only one cannot remove the WAL that it has made itself.
	mode := "&mode=rw"
	if f.hasWAL {
		mode = "&mode=ro"
	}
	pool, err := sql.Open("sqlite3", sqliteDSN(f.path)+mode)
	if err != nil {
		return err
	}
	defer pool.Close()
	err = look(ctx, pool, func(tx *Tx) error {
		names := Column[string](tx, `SELECT name FROM sqlite_schema`)
		switch {
		case len(names) == 0:
			return fn(tx, 0)
		case slices.Contains(names, formatTable):
			return fn(tx, storedFormat(tx))
		}
		return errors.New("it is another program's SQLite database. Move it away, or name another folder with --data")
	})
	if causeOf(err) == causeDamage {
		return fmt.Errorf("it is damaged or cut short. Put a backup in its place (%w)", err)
	}
	return err
}

// admitFile refuses a file that a server must not write to, and makes a restored one safe to open.
func admitFile(ctx context.Context, path string) error {
	f, err := examine(path)
	if err != nil || f.empty {
		return err
	}
	if f.hasStaleWAL() {
		if err := f.setWALAside(); err != nil {
			return err
		}
	}
	schema, err := CurrentSchema()
	if err != nil {
		return err
	}
	return f.inspect(ctx, func(_ *Tx, format int64) error { return checkFormat(format, schema.Format) })
}

// setWALAside keeps the WAL, since it has the last writes of the database that was replaced.
func (f *sqliteFile) setWALAside() error {
	aside := f.path + "-wal.stale"
	err := os.Remove(f.path + "-shm")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(f.path+"-wal", aside); err != nil {
		return err
	}
	slog.Warn("the database is a restored backup, so the WAL of the one that it replaced was set aside", "path", aside)
	f.hasWAL = false
	return syncFolder(filepath.Dir(f.path))
}

// syncFolder makes a rename durable. Windows cannot sync a folder, and journals renames itself.
func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
