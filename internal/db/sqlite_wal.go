package db

import (
	"context"
	"database/sql"
	"os"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// walLimit is well above the size that the file is cut back to when it starts over.
	walLimit = 32 << 20
	walRest  = 100 * time.Millisecond
	// restartTheWAL may keep the writers waiting 20 ms for the readers.
	restartTheWAL = `PRAGMA busy_timeout = 20; PRAGMA wal_checkpoint(RESTART)`
)

// boundWAL keeps the WAL from growing for ever. SQLite starts it over only if
// nobody is reading from it, and under load somebody may always be. So past a limit
// this holds the writers back, as another program would, until those readers are done.
func (s *sqlite) boundWAL(ctx context.Context) {
	copied := 0
	for {
		select {
		case <-s.committed:
		case <-ctx.Done():
			return
		}
		info, err := os.Stat(s.realPath + "-wal")
		if err == nil && info.Size() > walLimit && s.files.areInPlace() {
			copied = s.restartWAL(ctx, copied)
		}
		sleep.For(ctx, walRest)
	}
}

// restartWAL returns how many frames have been copied into the database. If it fails, a later commit tries again.
func (s *sqlite) restartWAL(ctx context.Context, copiedBefore int) (copied int) {
	pool, err := sql.Open("sqlite3", sqliteDSN(s.realPath)+"&mode=rw")
	if err != nil {
		return 0
	}
	defer pool.Close()
	pool.SetMaxOpenConns(1)
	if _, err := pool.ExecContext(ctx, syncToTheDrive); err != nil {
		return 0
	}
	// PASSIVE holds nobody up. It counts -1 frames if another checkpoint is running.
	var busy, frames int
	if err := pool.QueryRowContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`).Scan(&busy, &frames, &copied); err != nil {
		return 0
	}
	// If it got no further, one long read is in the way, and waiting for that is no use.
	if copied != copiedBefore || copied < 0 {
		_, _ = pool.ExecContext(ctx, restartTheWAL)
	}
	return copied
}
