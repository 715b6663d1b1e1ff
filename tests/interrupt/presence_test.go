//go:build unix

package interrupt

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestARunningToolKeepsItsMemberPresent(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, testbed.Args{"offline_after": 1}, "runs", "proxies", "silent")
	runs, proxies, silent := team.Member("runs"), team.Member("proxies"), team.Member("silent")
	// Neither tool is stopped by its steer, which must not end the signs of life.
	p, stdin := runScript(t, runs.Env(), `trap 'echo asked' TERM; echo ready; until read line; do :; done`)
	a := connect(t, withSessions, proxies.Env(), append([]string{"proxy", "--exclude", "deploy"}, jobsOnStdio(t)...)...)
	deploy := a.park(a.ctx, "deploy", nil)
	steer(team.Lead, "runs", "stop")
	steer(team.Lead, "proxies", "stop")
	awaitText(t, &p.stdout, "asked")

	for range 2 { // twice offline_after passes
		silent.Call("team_status", nil)
		silent.AwaitPresence("offline")
	}
	require.Equal(t, "active", runs.Presence())
	require.Equal(t, "active", proxies.Presence())

	_, err := stdin.Write([]byte("\n"))
	require.NoError(t, err)
	a.call("finish_job", nil)
	require.Equal(t, answer{text: "the job is done"}, <-deploy)
	runs.AwaitPresence("offline")
	proxies.AwaitPresence("offline") // an idle proxy is no sign of life
}
