//go:build unix

package interrupt

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

var watch = testbed.Args{"watch": true}

func TestBridgePassesProgressSteersAndCancellation(t *testing.T) {
	for _, version := range []string{"2024-11-05", withSessions, sessionless} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			team, ada := newTeam(t)
			a := connect(t, version, ada.Env(), "mcp")
			tools, err := a.ListTools(a.ctx, nil)
			require.NoError(t, err)
			require.Len(t, tools.Tools, len(ada.Request("GET", "/v1/tools", "").JSON().List("tools")))

			ctx, cancel := context.WithCancel(a.ctx)
			cancelled := a.park(ctx, "list_blackboard", watch)
			ada.AwaitPresence("waiting")
			cancel()
			require.ErrorIs(t, (<-cancelled).err, context.Canceled)
			ada.AwaitPresence("active")

			parked := a.park(a.ctx, "list_blackboard", watch)
			id := steer(team.Lead, "ada", "change course")
			got := <-parked
			require.False(t, got.isError)
			require.Contains(t, got.text, "change course")

			a.park(a.ctx, "list_blackboard", testbed.Args{"watch": true, "ack": id})
			ada.AwaitPresence("waiting")
			require.NoError(t, a.Process.Kill())
			ada.AwaitPresence("active")
		})
	}
}

func TestBridgeOutlastsARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	a := connect(t, withSessions, server.NewTeam(t, "ada").Member("ada").Env(), "mcp")
	parked := a.park(a.ctx, "list_blackboard", watch)
	server.Kill(t)
	require.ErrorContains(t, (<-parked).err, "outcome is unknown")
	server.Restart(t)
	got := a.call("write_blackboard", testbed.Args{"key": "k", "value": "v"})
	require.NoError(t, got.err)
	require.False(t, got.isError, got.text)
}

func TestBridgeFillsInTeamAndMember(t *testing.T) {
	t.Parallel()
	server := testbed.Shared(t, testbed.SQLite)
	harness := server.Caller(t, server.Operator(t).Call("token_create", testbed.Args{"kind": "harness"}).Str("token"))
	name := testbed.UniqueName()
	for _, team := range []string{name, testbed.UniqueName()} {
		harness.Call("team_create", testbed.Args{"name": team, "members": []testbed.Args{{"name": "ada"}}})
	}
	harness.Team, harness.As = name, "ada"
	a := connect(t, withSessions, harness.Env(), "mcp")
	a.call("write_blackboard", testbed.Args{"key": "a", "value": "v"})
	a.call("write_blackboard", testbed.Args{"key": "b", "value": "v", "as": "lead"})
	require.Equal(t, []string{"ada", "lead"}, harness.Call("list_blackboard", nil).Pluck("keys", "written_by"))
}

func TestBridgeSaysWhatIsWrong(t *testing.T) {
	for want, env := range map[string]func(*testing.T) []string{
		"HTTP 401":         func(t *testing.T) []string { return testbed.Shared(t, testbed.SQLite).Caller(t, "wrong").Env() },
		"No MCP server at": noServer,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			p := prepare(t, env(t), "mcp")
			p.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n")
			require.Equal(t, "exit status 0", p.start().wait())
			require.Contains(t, p.stdout.String(), want)
		})
	}
}
