package operate

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestEveryWriteIsRefusedWhileAnotherProgramKeepsTheLock(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t, "ada")
		shell := s.SQLShell(t)
		var output testbed.Output
		shell.Stdout = &output
		input, err := shell.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, shell.Start())
		// The first commit sets the server's own follower to wait for the lock too.
		insert := "INSERT INTO board (team, key, value) VALUES ('" + team.Name + "', 'foreign', 'v');"
		fmt.Fprintln(input, insert, "BEGIN;", insert, "SELECT 'locked';")
		testbed.Until(t, "the shell has the lock", func() bool { return strings.Contains(output.String(), "locked") })

		var calls []*testbed.Pending
		for range 10 {
			calls = append(calls,
				team.Lead.Go("write_blackboard", args{"key": "refused", "value": "v"}),
				team.User.Go("send_message", args{"to": "ada", "body": "refused"}))
		}
		// On PostgreSQL the lock is one team's, and another node would do no better.
		if s.Engine == testbed.SQLite {
			require.Equal(t, http.StatusServiceUnavailable, readiness(t, s))
		}
		for _, call := range calls {
			require.Equal(t, "unavailable", call.Response().Code())
		}

		fmt.Fprintln(input, "COMMIT;")
		require.NoError(t, input.Close())
		require.NoError(t, shell.Wait())
		put(team.Lead, "later", "v")
		require.Equal(t, http.StatusOK, readiness(t, s))
		require.Equal(t, []string{"foreign", "later"}, team.Lead.Call("list_blackboard", nil).Pluck("keys", "key"))
		require.Zero(t, number(t, s, "SELECT count(*) FROM messages"))
	})
}
