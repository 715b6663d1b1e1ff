//go:build unix

package runner

import (
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRemovalStopsTheWholeProcessGroup(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "lease = 12")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	ada.do("ignore-sigterm")
	ada.do("start-child")
	team.Lead.Call("shutdown_request", args{"member_name": "ada"})
	ada.awaitDeath()
	bob.do("print still here")

	t.Log("a new member of the same name gets a new process")
	team.Lead.Call("shutdown_request", args{"member_name": "bob"})
	newBob := s.add(team, "bob")
	bob.awaitDeath()
	newBob.Call("briefing", nil)
}

func TestExitLeavesNoChildBehind(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "lease = 12")
	ada := s.add(team, "ada")
	ada.do("start-child")
	ada.exit(0)
	awaitStatus(t, team, "ada", "idle")
}

// Gemini CLI and opencode run their shell commands like this, and do not end them on SIGTERM.
func TestStopOrCrashEndsChildrenThatLeftTheGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can follow them")
	}
	s, team := usual(t)
	s.start(team.Lead, "lease = 12")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	ada.do("ignore-sigterm")
	ada.do("start-daemon")
	bob.do("start-daemon")
	team.Lead.Call("shutdown_request", args{"member_name": "ada"})
	ada.awaitDeath()
	bob.exit(1)
}

func TestEphemeralMemberIsStoppedOnceDone(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	team.Add(args{"name": "ada", "agent": "puppet", "lifecycle": "ephemeral"})
	ada := s.next()
	ada.Call("set_status", args{"status": "done"})
	ada.awaitDeath()
}

func TestClosingTheTeamEndsAgentsAndRunner(t *testing.T) {
	s, team := usual(t)
	r := s.start(team.Lead, "")
	ada := s.add(team, "ada")
	team.Lead.Call("team_delete", nil)
	ada.awaitDeath()
	require.Equal(t, 0, r.awaitExit())
	ada.awaitRevocation()
}

func TestRevokingItsTokenEndsAgentsAndRunner(t *testing.T) {
	s, team := usual(t)
	made := team.User.Call("token_create", args{"kind": "member", "member": "lead"})
	r := s.start(s.server.Caller(t, made.Str("token")), "")
	ada := s.add(team, "ada")
	team.User.Call("token_revoke", args{"id": made.Str("id")})
	ada.awaitDeath()
	require.Equal(t, 1, r.awaitExit())
	require.Contains(t, r.output.String(), "unauthenticated")
}

func TestNextRunnerResumesWhatTheLastOneStopped(t *testing.T) {
	s, team := usual(t)
	r := s.start(team.Lead, "")
	ada, bob := s.add(team, "ada"), s.add(team, "bob")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	bob.Call("set_status", args{"status": "done"})
	r.signal(syscall.SIGINT)
	require.Equal(t, 0, r.awaitExit())
	ada.awaitDeath()
	bob.awaitDeath()
	ada.Fail("unauthenticated", "briefing", nil)
	require.Contains(t, awaitStatus(t, team, "ada", "idle"), "stopped with its runner")

	s.start(team.Lead, "") // its lease of a minute has been released, or this would time out
	require.Contains(t, s.next().Prompt, "Port the lexer")
	s.nothingStarts(aBackoff / 3)
}
