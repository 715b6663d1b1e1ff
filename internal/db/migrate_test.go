package db

import (
	"database/sql"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/require"
)

func TestTopicsOfAFormatRunInNameOrderAndAllOrNothing(t *testing.T) {
	pool, err := sql.Open("sqlite3", filepath.Join(t.TempDir(), "test.db"))
	require.NoError(t, err)
	defer pool.Close()
	files := fstest.MapFS{
		"0001_schema.sql": {Data: []byte("-- +goose Up\nCREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('');")},
		"0002/b.sql":      {Data: []byte("UPDATE notes SET text = text || 'b';")},
		"0002/a.sql":      {Data: []byte("UPDATE notes SET text = text || 'a'; UPDATE notes SET text = text || 'a';")},
		"0002/c.sql":      {Data: []byte("UPDATE missing SET text = '';")},
	}
	requireState := func(wantFormat int, wantText string) {
		var format int
		var text string
		row := pool.QueryRow(`SELECT (SELECT max(version_id) FROM teamboard_format), text FROM notes`)
		require.NoError(t, row.Scan(&format, &text))
		require.Equal(t, wantFormat, format)
		require.Equal(t, wantText, text)
	}

	require.ErrorContains(t, migrate(t.Context(), goose.DialectSQLite3, pool, files), "0002/c.sql")
	requireState(1, "")

	delete(files, "0002/c.sql")
	for range 2 {
		require.NoError(t, migrate(t.Context(), goose.DialectSQLite3, pool, files))
		requireState(2, "aab")
	}
}
