//go:build unix

package runner

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCrashSetsFailedWithTheLastLines(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	for i := range 100 {
		ada.do(fmt.Sprintf("print line %d.", i))
	}
	ada.do("complain \x1b[31mno credit left\x1b[0m for " + ada.Token)
	ada.exit(3)

	note := awaitStatus(t, team, "ada", "failed")
	require.Contains(t, note, "exit status 3")
	require.Contains(t, note, "line 99.\nno credit left for [token]")
	require.NotContains(t, note, "line 50.")
	require.Contains(t, team.Lead.Call("safe_wait", nil).Str("steers.0.body"), "no credit left")
	require.Equal(t, "pending", team.User.Call("task_get", args{"task_id": task}).Str("task.status"))
	s.nothingStarts(aBackoff) // not for the notice that it has lost its task
	team.Lead.Call("task_update", args{"task_id": task, "owner": "ada"})
	require.Contains(t, s.next().Prompt, "Port the lexer")

	require.NoError(t, syscall.Kill(s.add(team, "bob").PID, syscall.SIGKILL))
	require.Equal(t, "crashed: signal: killed", awaitStatus(t, team, "bob", "failed"))
}

func TestAgentsOwnVerdictStands(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	for verdict, exit := range map[string]int{"done": 1, "failed": 1, "blocked": 0} {
		p := s.add(team, verdict)
		p.Call("task_create", args{"subject": "Left open", "parent_id": team.Lead.Call("task_create", args{"subject": "Parent"}).Str("task.id"), "owner": verdict})
		p.Call("set_status", args{"status": verdict, "note": "its own words"})
		p.exit(exit)
		p.awaitRevocation()
		require.Equal(t, "its own words", awaitStatus(t, team, verdict, verdict))
	}
	s.nothingStarts(aBackoff)
}

func TestMessageOrTaskStartsItAgain(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	for text, arrive := range map[string]func(string){
		"a followup": func(text string) { team.Lead.Call("send_message", args{"to": "ada", "body": text}) },
		"a steer":    func(text string) { team.User.Call("send_message", args{"to": "ada", "body": text, "mode": "steer"}) },
		"a task":     func(text string) { team.Lead.Call("task_create", args{"owner": "ada", "subject": text}) },
	} {
		ada.Call("set_status", args{"status": "done"})
		ada.exit(0)
		ada.awaitRevocation()
		arrive("This is " + text)
		ada = s.next()
		require.Contains(t, ada.Prompt, "This is "+text)
	}

	team.Lead.Call("send_message", args{"to": "ada", "body": "Sent just as it exits.", "mode": "steer"})
	ada.exit(0)
	require.Contains(t, s.next().Prompt, "Sent just as it exits.")
}

func TestUnblockedTaskStartsItAgain(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	blocker := team.Lead.Call("task_create", args{"subject": "First"}).Str("task.id")
	team.Lead.Call("task_create", args{"subject": "Second", "owner": "ada", "blocked_by": blocker})
	ada.Call("read_messages", nil)
	ada.exit(0)
	ada.awaitRevocation()
	team.Lead.Call("task_update", args{"task_id": blocker, "status": "completed"})
	require.Contains(t, s.next().Prompt, "Second")
}

func TestMessageTooLongForABriefingStartsItOnlyOnce(t *testing.T) {
	s, team := usual(t)
	team.Add(args{"name": "ada", "agent": "puppet", "instructions": strings.Repeat("Take care. ", 5000), "prompt": strings.Repeat("Do it. ", 9000)})
	s.start(team.Lead, "")
	ada := s.next()
	require.Contains(t, ada.Prompt, "Do it.")
	ada.exit(0)
	s.nothingStarts(aBackoff)
}

func TestCrashesBackOff(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	for _, backoff := range []time.Duration{time.Second, 2 * time.Second} {
		team.Lead.Call("send_message", args{"to": "ada", "body": "Again."})
		crashed := time.Now()
		ada.exit(1)
		ada = s.next()
		require.GreaterOrEqual(t, ada.born.Sub(crashed), backoff)
	}
}

func TestNothingStartsDuringAPause(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada, finished := s.add(team, "ada"), s.add(team, "finished")
	finished.Call("set_status", args{"status": "done"})
	finished.exit(0)
	team.User.Call("team_update", args{"paused": true})
	ada.exit(0)
	ada.awaitRevocation()
	team.User.Call("team_add_member", args{"name": "bob", "agent": "puppet"})
	s.nothingStarts(aBackoff)
	team.User.Call("team_update", args{"paused": false})
	require.ElementsMatch(t, []string{"ada", "bob"}, []string{s.next().Name, s.next().Name})
	s.nothingStarts(aBackoff)
}
