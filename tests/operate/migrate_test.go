package operate

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// database is a PostgreSQL database with no server, for SQL alone.
func database(address string) *testbed.Server {
	return &testbed.Server{Config: testbed.Config{Engine: testbed.Postgres, DB: address}}
}

// plainUsersDatabase returns a URL whose user is no superuser, and its password.
func plainUsersDatabase(t *testing.T) (address, password string) {
	admin := testbed.NewCluster(t).NewDatabase(t) // a role belongs to a whole cluster
	user, password := "plain", rand.Text()
	query(t, database(admin), fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT ALL ON SCHEMA public TO %[1]s", user, password))
	parsed, err := url.Parse(admin)
	require.NoError(t, err)
	parsed.User = url.UserPassword(user, password)
	return parsed.String(), password
}

func TestMigrateMovesAnInstallationWhole(t *testing.T) {
	t.Parallel()
	target, password := plainUsersDatabase(t)
	s := testbed.Start(t, testbed.SQLite)
	kept, _ := newSample(t, s)
	purged := s.NewTeam(t)
	purged.Lead.Call("team_delete", nil)
	purged.User.Call("team_purge", args{"name": purged.Name})
	migrate := []string{"migrate", "--data", s.DataDir, "--to", target}
	refuses(t, "server is running", nil, migrate...)
	s.Kill(t) // its last writes are only in the WAL

	out := succeeds(t, nil, migrate...)
	require.Regexp(t, "(?s)Copied 1 team.*TEAMBOARD_OPERATOR_TOKEN.*operator.token", out)
	require.NotContains(t, out, password)
	search := []string{"search_docs", "search_positions", "search_terms"}
	require.Equal(t, rowCounts(t, s, search...), rowCounts(t, database(target), search...))
	const log = "SELECT * FROM log ORDER BY team_id, rev"
	require.Equal(t, query(t, s, log), query(t, database(target), log))
	require.NotContains(t, refuses(t, "already has data", nil, migrate...), password)

	moved := testbed.StartWith(t, testbed.Config{DB: target, OperatorToken: s.OperatorToken})
	require.Equal(t, 1, moved.Caller(t, kept.Lead).Call("write_blackboard", sampleWrite).Int("version"), "a repeat is still known")
	require.Contains(t, moved.Caller(t, kept.Lead).Fail("reserved", "reserve_paths", args{"paths": "src"}).Str("message"), "ada")
	kept.check(t, moved)
	require.Equal(t, "1\n3", query(t, moved, "SELECT id FROM teams ORDER BY id"), "the purged team's id stays used")
}

func TestFailedMigrateCopiesNothingAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	target := testbed.Start(t, testbed.Postgres)
	s := testbed.Start(t, testbed.SQLite)
	kept, _ := newSample(t, s)
	other := s.NewTeam(t)
	query(t, s, "INSERT INTO board (team, key, value) VALUES ('"+other.Name+"', 'latin', CAST(x'63e9' AS TEXT))")
	s.Stop(t)
	migrate := []string{"migrate", "--data", s.DataDir, "--to", target.DB}
	refuses(t, "server is running on it", nil, migrate...)
	target.Stop(t)

	empty := rowCounts(t, target)
	query(t, target, "ALTER TABLE versions ADD CONSTRAINT jam CHECK (version < 2)")
	refuses(t, "copy failed.*versions", nil, migrate...)
	require.Equal(t, empty, rowCounts(t, target))
	query(t, target, "ALTER TABLE versions DROP CONSTRAINT jam")
	succeeds(t, nil, migrate...)
	target.Restart(t)
	kept.check(t, target)
	require.Equal(t, "c\uFFFD", other.Lead.On(target).Call("read_blackboard", args{"key": "latin"}).Str("value"))
}

func TestMigrateRefusesABadTargetAndNeverPrintsItsPassword(t *testing.T) {
	t.Parallel()
	s, used := testbed.Start(t, testbed.SQLite), testbed.NewDatabase(t)
	s.Stop(t)
	query(t, database(used), "CREATE TABLE invoices (id INT)")
	refuses(t, "not empty.*invoices", nil, "migrate", "--data", s.DataDir, "--to", used)
	require.Equal(t, "invoices", query(t, database(used), "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"))
	refuses(t, "no database", nil, "migrate", "--data", t.TempDir(), "--to", used)

	wrong, err := url.Parse(used)
	require.NoError(t, err)
	wrong.User = url.UserPassword("nobody", "s3cret")
	for why, words := range map[string][]string{
		"Check the URL": {"--to", wrong.String()},
		"not valid":     {"--to", "postgres://nobody:s3cret/#@" + wrong.Host + "/db"},
		"with --to":     {wrong.String()},
	} {
		require.NotContains(t, refuses(t, why, nil, slices.Concat([]string{"migrate", "--data", s.DataDir}, words)...), "s3cret")
	}
}

func TestBackupRefusesTheDatabaseThatPostgresTookOverFrom(t *testing.T) {
	t.Parallel()
	target, s := testbed.NewDatabase(t), testbed.Start(t, testbed.SQLite)
	backup := []string{"backup", "--data", s.DataDir, filepath.Join(t.TempDir(), "nightly.db")}
	s.Stop(t)
	succeeds(t, nil, "migrate", "--data", s.DataDir, "--to", target)
	refuses(t, "moved to PostgreSQL.*pg_dump", nil, backup...)

	s.Restart(t)
	testbed.Until(t, "falling back is logged", func() bool { return strings.Contains(s.Log(), "before the move to PostgreSQL") })
	succeeds(t, nil, backup...)

	s.Stop(t)
	testbed.StartWith(t, testbed.Config{DB: target, DataDir: s.DataDir, OperatorToken: s.OperatorToken})
	refuses(t, "moved to PostgreSQL", nil, backup...)
}
