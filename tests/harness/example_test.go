package harness

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestTheAgentInTheDocsWorks(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "curl")
	testbed.Need(t, "jq")
	page, err := os.ReadFile("../../docs/agents/http.md")
	require.NoError(t, err)
	script := regexp.MustCompile("(?s)```bash\n(#!.*?)```").FindSubmatch(page)[1]
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	var printed testbed.Output
	agent := exec.CommandContext(t.Context(), testbed.Need(t, "bash"), "-c", string(script))
	agent.Env, agent.Stdout, agent.Stderr = team.Member("ada").Env(), &printed, t.Output()
	require.NoError(t, agent.Start())

	task := team.Lead.Call("task_create", args{"subject": `say "hello"`}).Str("task.id")
	require.Equal(t, "completed", team.Lead.Call("safe_wait", args{"tasks": []string{task}}).Str("met.0.value"))
	require.Equal(t, `SAY "HELLO"`, team.Lead.Call("read_blackboard", args{"key": "results/" + task}).Str("value"))

	steer := send(team.User, "ada", "steer", "be brief")
	team.User.Call("message_get", args{"id": steer, "watch": true})
	require.Equal(t, "consumed", stateOf(team, steer))

	team.Member("ada").AwaitPresence("waiting")
	team.Lead.Call("team_delete", nil)
	require.NoError(t, agent.Wait())
	require.Equal(t, "user says: be brief\n", printed.String())
}
