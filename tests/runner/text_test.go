//go:build unix

package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// releasedFile is the example from the first release's manual, with its folders and its script made real.
const releasedFile = `max_agents = 8

[agents.claude]            # more arguments for a built-in profile
args = ["--allowedTools", "Bash(go test *)"]

[agents.reviewer]          # a new name for a built-in profile
base = "claude"
args = ["--model", "opus"]

[agents.tests]             # any program
command = [%q]
env = { GOFLAGS = "-count=1" }
`

func TestReleasedFileRunsAsItDid(t *testing.T) {
	s, team := usual(t)
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(s.bin, "claude")))
	setup := testbed.Command(t, "setup", "claude", "--no-token")
	setup.Dir = s.dir
	setup.Env = append(setup.Env, "HOME="+t.TempDir(), "PATH="+s.bin)
	out, err := setup.CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.start(team.Lead, fmt.Sprintf(releasedFile, self), puppetVariable+"="+s.address)

	claude := []string{"--print", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__teamboard"}
	for agent, want := range map[string][]string{
		"claude":   append(claude, "--allowedTools", "Bash(go test *)"),
		"reviewer": append(claude, "--model", "opus"),
		"tests":    {},
	} {
		team.Add(args{"name": agent, "agent": agent, "prompt": "Begin with strings."})
		p := s.next()
		require.Equal(t, want, p.Args)
		require.True(t, strings.HasPrefix(p.Prompt, "You are a member of a team of agents, and nobody is at this terminal"))
		requireOnce(t, p.Prompt, "Begin with strings.")
		p.exit(0)
		require.Contains(t, awaitStatus(t, team, agent, "idle"), "exited")
	}
}

func TestIdleOwnerOfABlockedTaskStaysOnline(t *testing.T) {
	s, team := usual(t)
	s.start(team.User, "")
	blocker := team.Lead.Call("task_create", args{"subject": "First"}).Str("task.id")
	bob, cy := s.add(team, "bob"), s.add(team, "cy")
	task := team.Lead.Call("task_create", args{"subject": "Second", "owner": "bob", "blocked_by": blocker}).Str("task.id")
	bob.Call("read_messages", nil)
	bob.exit(0)
	cy.exit(0)
	testbed.Until(t, "bob is kept present", func() bool { return member(team, "bob").Str("presence") == "waiting" })

	team.User.Call("team_update", args{"offline_after": 1})
	testbed.Until(t, "cy, who has no task, is offline", func() bool { return member(team, "cy").Str("presence") == "offline" })
	s.nothingStarts(aBackoff)
	requireOwner(t, team, task, "bob")
	team.User.Call("task_update", args{"task_id": blocker, "status": "completed"})
	require.Contains(t, s.next().Prompt, "Second")
}

func TestCrashedAgentGetsItsOrdersAgain(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	team.Add(args{"name": "ada", "agent": "puppet", "prompt": "Begin with strings."})
	ada := s.next()
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	ada.exit(1)
	awaitStatus(t, team, "ada", "failed")
	send(team.Lead, "ada", "followup", "Try again.")
	requireOnce(t, s.next().Prompt, "Begin with strings.", "Port the lexer", "Try again.")
}

func TestQueuedMemberStartsWhenEveryRunningOneWaits(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "max_agents = 2")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	wait := ada.Park("safe_wait", args{"keys": "plan"})
	team.Add(args{"name": "cy", "agent": "puppet"}).AwaitPresence("waiting")
	require.Equal(t, "a free slot of its runner", member(team, "cy").Str("waiting_for"))
	s.nothingStarts(aBackoff)

	bob.Park("safe_wait", args{"keys": "plan"})
	s.next().Call("write_blackboard", args{"key": "plan", "value": "v1"})
	require.Equal(t, "condition", wait.Result().Str("reason"))
}

func TestLoopBrakeStartsNobodyForAnAgentsMessage(t *testing.T) {
	s, team := usualWith(t, args{"loop_brake": true})
	s.start(team.User, "")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	for !hasAlert(team, "loop") {
		send(ada.Caller, "bob", "followup", "Thanks!")
	}
	bob.exit(0)
	s.nothingStarts(aBackoff + aMoment)
	send(team.User, "lead", "followup", "Let them talk.")
	require.Contains(t, s.next().Prompt, "Thanks!")
}

func TestLogOfAnAgentThatFloodsAndExitsIsTrimmed(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "[agents.flood]\ncommand = ['head', '-c', '50000000', '/dev/zero']")
	team.Add(args{"name": "ada", "agent": "flood"})
	awaitStatus(t, team, "ada", "idle")
	for name, most := range map[string]int64{"ada.log": 1000, "ada.log.1": 21 << 20} {
		info, err := os.Stat(filepath.Join(s.dir, "logs", team.Name, name))
		require.NoError(t, err)
		require.Less(t, info.Size(), most)
	}
}
