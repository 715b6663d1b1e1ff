package db

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(testbed.Tests{M: m}) }

// openForTest returns a SQLite database with a table of words.
func openForTest(t *testing.T) *DB {
	t.Helper()
	d, err := OpenSQLite(context.Background(), filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	require.NoError(t, d.Write(t.Context(), NoTeam, func(tx *Tx) error {
		tx.Exec(`CREATE TABLE words (word TEXT)`)
		return nil
	}))
	return d
}

func insert(word string) func(*Tx) error {
	return func(tx *Tx) error {
		tx.Exec(`INSERT INTO words VALUES ($1)`, word)
		return nil
	}
}

// words returns what has been committed, in order.
func words(t *testing.T, d *DB) (all []string) {
	t.Helper()
	require.NoError(t, d.Read(t.Context(), func(tx *Tx) error {
		all = Column[string](tx, `SELECT word FROM words ORDER BY rowid`)
		return nil
	}))
	return all
}
