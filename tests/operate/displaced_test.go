package operate

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func readiness(t *testing.T, s *testbed.Server) int {
	return s.Caller(t, "").Request(http.MethodGet, "/readyz", "").Status
}

func requireRefusesWrites(t *testing.T, team *testbed.Team) {
	t.Helper()
	for range 3 {
		refusal := team.Lead.Fail("unavailable", "write_blackboard", args{"key": "refused", "value": "v"})
		require.Contains(t, refusal.Str("message"), "deleted or replaced")
	}
	team.User.Fail("unavailable", "send_message", args{"to": "lead", "body": "stop", "mode": "steer"})
	require.Equal(t, http.StatusServiceUnavailable, readiness(t, team.Server))
	testbed.Until(t, "the log says what to do", func() bool { return strings.Contains(team.Server.Log(), "move them back") })
}

func TestDeletedFilesStopAllWritesButCanStillBeExported(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"", "teamboard.db", "teamboard.db-wal", "teamboard.db-shm"} {
		s := testbed.Start(t, testbed.SQLite)
		team := s.NewTeam(t)
		put(team.Lead, "k", "rescued")
		// The server makes its drop folder again, which can get in the way of removing the whole.
		testbed.Until(t, "the files are deleted", func() bool { return os.RemoveAll(filepath.Join(s.DataDir, name)) == nil })
		requireRefusesWrites(t, team)

		exported := filepath.Join(t.TempDir(), "export")
		succeeds(t, team.User.Env(), "export", exported)
		require.Equal(t, "rescued", string(contents(t, filepath.Join(exported, "keys", "k"))))
	}
}

func TestBackupRestoredUnderARunningServerStopsAllWritesAndStaysWhole(t *testing.T) {
	t.Parallel()
	for name, restore := range map[string]func(backup, database string) error{
		"mv": os.Rename,
		"cp": func(backup, database string) error { return os.WriteFile(database, contents(t, backup), 0o600) },
	} {
		s := testbed.Start(t, testbed.SQLite)
		team := s.NewTeam(t)
		put(team.Lead, "k", "backed up")
		backup := filepath.Join(t.TempDir(), "backup")
		succeeds(t, nil, "backup", "--data", s.DataDir, backup)
		restored := contents(t, backup)
		put(team.Lead, "k", "later")

		require.NoError(t, restore(backup, databaseOf(s)), name)
		requireRefusesWrites(t, team)
		s.Stop(t)
		require.Equal(t, restored, contents(t, databaseOf(s)), name)
		s.Restart(t)
		require.Equal(t, "backed up", team.Lead.Call("read_blackboard", args{"key": "k"}).Str("value"), name)
	}
}

func TestWritesGoOnOnceTheFilesAreBack(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t)
	away := s.DataDir + ".away"
	require.NoError(t, os.Rename(s.DataDir, away))
	requireRefusesWrites(t, team)

	require.NoError(t, os.Rename(away, s.DataDir))
	put(team.Lead, "k", "v")
	require.Equal(t, http.StatusOK, readiness(t, s))
	s.Kill(t)
	s.Restart(t)
	require.Equal(t, []string{"k"}, team.Lead.Call("list_blackboard", nil).Pluck("keys", "key"))
}
