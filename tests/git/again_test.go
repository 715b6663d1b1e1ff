//go:build unix

package git

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// liveScript is the least of an agent that speaks the Agent Client Protocol. It keeps each prompt, and does nothing.
const liveScript = `#!/bin/sh
while read -r line; do
	id=${line#*\"id\":}
	id=${id%%[,\}]*}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":1}' ;;
	*'"session/new"'*) result='{"sessionId":"only"}' ;;
	*'"session/prompt"'*)
		printf '%s\n' "$line" >>"$STAGE/prompts/$TEAMBOARD_MEMBER"
		result='{"stopReason":"end_turn"}'
		;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
`

func TestAMemberIsPromptedWithATaskThatItIsHandedAgain(t *testing.T) {
	t.Parallel()
	s := newStage(t, files{"a": "old\n"}, "[git]\n[agents.live]\ncommand = ['./live.sh']\nprotocol = 'acp'\n")
	s.home.Write(files{"live.sh": liveScript, "prompts/ada": ""})
	c := s.newCrew(testbed.Shared(t, testbed.SQLite))
	task := c.task("", args{"description": "the first wording"})
	c.Add(args{"name": "ada", "agent": "live"})
	c.runner()
	c.awaitTurn("ada", "the first wording")
	require.NotContains(t, c.prompts("ada"), "run before")

	c.Lead.Call("task_update", args{"task_id": task, "status": "pending", "description": "the second wording"})
	c.awaitTurn("ada", "the second wording")
}

func TestATaskThatKeepsComingBackFails(t *testing.T) {
	c := usual(t, "true", "ada")
	task := c.task(`echo turn >>"$STAGE/turns"; teamboard call task_update task_id=t1 status=pending technical_note=denied; exit`, nil)
	next := c.task("echo 1 >one", nil)
	c.runner()
	require.Regexp(t, "3 times.*denied", c.await(task, "failed").Str("technical_note"))
	c.await(next, "completed")
	require.Equal(t, 3, strings.Count(c.home.Read("turns"), "turn"))
}

// awaitTurn returns once a member has been told something, and has ended that turn.
func (c *crew) awaitTurn(member, told string) {
	c.t.Helper()
	testbed.Until(c.t, member+" is told "+told, func() bool {
		status := c.User.Call("team_status", nil).Find("members", "name", member).Str("status")
		return strings.Contains(c.prompts(member), told) && status == "idle"
	})
}

func TestMembersKeepTheirAgentsWhenUpGoesOnWithOthers(t *testing.T) {
	s := upStage(t)
	s.home.Write(files{"runner.toml": s.home.Read("runner.toml") + "[agents.other]\ncommand = ['./agent.sh']\n"})
	s.script("t2", `if once wait; then echo >"$STAGE/working"; sleep 600; fi`)
	up := s.start(s.firstUp("Add CSV export", "--agents", "script"))
	s.awaitFile("working")
	require.Equal(t, 130, up.end(syscall.SIGINT))

	again := s.start(s.upCommand("--agents", "other"))
	require.Zero(t, again.wait())
	require.Contains(t, again.output.String(), "lead stays on script")
}
