package operate

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func dataDirWith(t *testing.T, content []byte) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "teamboard.db"), content, 0o600))
	return dir
}

func serveOn(dir string) []string { return []string{"serve", "--listen", "127.0.0.1:0", "--data", dir} }

const fromTheFuture = "CREATE TABLE novelties (id BIGINT); INSERT INTO teamboard_format (version_id, is_applied) VALUES (9999, TRUE)"

func TestNewerSQLiteDatabaseIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for _, crashed := range []bool{false, true} {
		s := testbed.Start(t, testbed.SQLite)
		put(s.NewTeam(t).Lead, "k", "v")
		query(t, s, fromTheFuture)
		files := []string{databaseOf(s)}
		if crashed { // only its WAL says that it is newer
			s.Kill(t)
			files = append(files, databaseOf(s)+"-wal")
		} else {
			s.Stop(t)
		}
		state := func() []string {
			digests := namesIn(t, s.DataDir)
			for _, file := range files {
				digests = append(digests, fmt.Sprintf("%x", sha256.Sum256(contents(t, file))))
			}
			return digests
		}
		before := state()
		refuses(t, "format 9999, from a newer teamboard.*Upgrade", nil, serveOn(s.DataDir)...)
		require.Equal(t, before, state())
	}
}

func TestNewerPostgresDatabaseIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.Postgres)
	newSample(t, s)
	s.Stop(t)
	query(t, s, fromTheFuture)
	// A row that was written again, even unchanged, has another xmin.
	state := `SELECT relname, relfilenode FROM pg_class WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
		SELECT format('SELECT xmin, * FROM %I ORDER BY ctid', tablename) FROM pg_tables WHERE schemaname = 'public' ORDER BY 1 \gexec
		SELECT sequencename, last_value FROM pg_sequences ORDER BY 1`
	before := query(t, s, state)
	require.Contains(t, before, "Use four tables")
	refuses(t, "format 9999, from a newer teamboard.*Upgrade", testbed.Environ("TEAMBOARD_OPERATOR_TOKEN="+s.OperatorToken, "TEAMBOARD_DB="+s.DB), serveOn(s.DataDir)...)
	require.Equal(t, before, query(t, s, state))
}

func TestFileThatIsNotOursIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	foreign := &testbed.Server{Config: testbed.Config{DataDir: t.TempDir()}}
	query(t, foreign, "CREATE TABLE recipes (name TEXT)")
	ours := contents(t, "testdata/format1.db")
	for _, file := range []struct {
		content []byte
		why     string
	}{
		{contents(t, databaseOf(foreign)), "another program's SQLite database"},
		{[]byte("x"), "not a SQLite database"},
		{[]byte(strings.Repeat("CREATE TABLE teams;\n", 500)), "not a SQLite database"},
		{ours[:len(ours)/2], "damaged or cut short"},
	} {
		dir := dataDirWith(t, file.content)
		refuses(t, "teamboard.db: it is "+file.why, nil, serveOn(dir)...)
		refuses(t, file.why, nil, "backup", "--data", dir, filepath.Join(dir, "copy"))
		require.Equal(t, file.content, contents(t, filepath.Join(dir, "teamboard.db")))
	}
}
