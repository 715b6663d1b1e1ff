package server

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
)

// supersededFile lies beside a SQLite database that PostgreSQL has taken over from.
// A nightly backup lacks the server's settings, and would go on copying the old data unnoticed.
const supersededFile = "moved-to-postgres"

// MarkSuperseded notes that the data folder's SQLite database, if it has one, gets no further writes.
func MarkSuperseded(dir string) {
	if !hasDatabase(dir) {
		return
	}
	if err := os.WriteFile(filepath.Join(dir, supersededFile), nil, 0o600); err != nil {
		slog.Warn("could not note that the SQLite database is no longer in use, "+
			"so `teamboard backup` will still copy it", "error", err)
	}
}

// CheckCurrent refuses a data folder whose SQLite database has been superseded.
func CheckCurrent(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, supersededFile)); err == nil {
		return fmt.Errorf("this installation has moved to PostgreSQL, and %s has only the data from before",
			filepath.Join(dir, DatabaseFile))
	}
	return nil
}

// fallBack makes the SQLite database the current one again.
func fallBack(dir string) {
	err := os.Remove(filepath.Join(dir, supersededFile))
	if err == nil {
		slog.Warn("serving the SQLite database from before the move to PostgreSQL: " +
			"unless you mean to fall back, start with --db")
	}
}
