package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/teamboard/teamboard/internal/db"
)

const (
	// DatabaseFile is the SQLite database's name in the data folder.
	DatabaseFile = "teamboard.db"
	dropFolder   = "drop"
)

// ErrRunning is in the chain of LockDataDir's error if a server has the folder.
var ErrRunning = errors.New("another teamboard server is already running")

// LockDataDir makes the data folder if need be, and keeps other servers out of it.
func LockDataDir(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder. Name another with --data: %w", err)
	}
	if isShared(dir) {
		return nil, fmt.Errorf("%s is shared with other users, and a data folder is made private. "+
			"Name a folder of its own with --data, such as %s", dir, filepath.Join(dir, "teamboard"))
	}
	// Whoever can read the folder has the operator's power.
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data folder private. Name one that you own with --data: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data folder. Name another with --data: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w on the data folder %s. "+
			"Stop it, or name another folder with --data", ErrRunning, dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// isShared recognises a folder like /tmp, which root could close to everyone
// else. A fresh tmpfs has the same mode, but holds nothing, or a restored database.
func isShared(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&fs.ModeSticky == 0 {
		return false
	}
	entries, _ := os.ReadDir(dir)
	return len(entries) > 0 && !hasDatabase(dir)
}

func hasDatabase(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, DatabaseFile))
	return err == nil
}

func openStore(ctx context.Context, cfg Config) (*db.DB, error) {
	if cfg.DB == "" {
		fallBack(cfg.Data)
		return db.OpenSQLite(ctx, filepath.Join(cfg.Data, DatabaseFile))
	}
	store, err := db.OpenPostgres(ctx, cfg.DB, cfg.DBDirect)
	if err != nil {
		return nil, err
	}
	MarkSuperseded(cfg.Data)
	return store, nil
}
