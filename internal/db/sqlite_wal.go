package db

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"time"
)

const (
	// walLimit is well above the size that the file is cut back to when it starts over.
	walLimit = 32 << 20
	walRest  = 100 * time.Millisecond
	// walPatience is how many milliseconds writers may be kept waiting for the readers.
	walPatience = "20"
)

// boundWAL keeps the WAL from growing for ever. SQLite starts it over only if
// nobody is reading from it, and under load somebody may always be. So past a limit
// this holds the writers back, as another program would, until those readers are done.
func (s *sqlite) boundWAL(ctx context.Context) {
	path, _ := filepath.EvalSymlinks(s.path)
	for copied := 0; ; {
		select {
		case <-s.db.committed:
		case <-ctx.Done():
			return
		}
		if info, err := os.Stat(path + "-wal"); err == nil && info.Size() > walLimit {
			copied = s.restartWAL(ctx, copied)
		}
		select {
		case <-time.After(walRest):
		case <-ctx.Done():
		}
	}
}

// restartWAL returns how many frames have been copied into the database. If it fails, a later commit brings another try.
func (s *sqlite) restartWAL(ctx context.Context, copiedBefore int) (copied int) {
	pool, err := sql.Open("sqlite3", sqliteDSN(s.path))
	if err != nil {
		return 0
	}
	defer pool.Close()
	pool.SetMaxOpenConns(1)
	// PASSIVE holds nobody up. If it gets no further, one long read is in the way, and waiting for that is no use.
	if pool.QueryRowContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`).Scan(new(int), new(int), &copied) == nil && (copied != copiedBefore || copied < 0) {
		_, _ = pool.ExecContext(ctx, `PRAGMA busy_timeout = `+walPatience+`; PRAGMA wal_checkpoint(RESTART)`)
	}
	return copied
}
