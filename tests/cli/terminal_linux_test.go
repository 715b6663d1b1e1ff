package cli_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// atTerminal runs a shell command line on a pseudo-terminal, and returns all that reached it.
func (s shell) atTerminal(line string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), testbed.Need(s.t, "script"), "--quiet", "--command", `"$PROGRAM" `+line, "/dev/null")
	return s.with("PROGRAM="+testbed.Binary(s.t), "SHELL=/bin/sh").startCommand(cmd).exits(0)
}

func TestAPersonAtATerminalIsTheOperator(t *testing.T) {
	sh := tokenless(t, newTeam(t))
	require.Contains(t, sh.atTerminal("token whoami | cat"), "operator ")
	require.Contains(t, sh.atTerminal("token whoami 2>&1 | cat"), "no token", "captured output is an agent's")
}

func TestNoEscapeSequenceReachesTheTerminal(t *testing.T) {
	team := newTeam(t, "ada")
	ada, user := team.Member("ada"), as(t, team.User)
	cursor := user.json("ls").Str("cursor")
	const text = "shown \x1b[2J\x1b]0;title\a\u009b31m\u202e\b"
	ada.Call("write_blackboard", testbed.Args{"key": "k", "value": text})
	ada.Call("set_status", testbed.Args{"status": "busy", "note": text})
	ada.Call("send_message", testbed.Args{"to": "user", "body": text})
	team.Lead.Call("task_create", testbed.Args{"subject": "s", "description": text})
	check := func(line string) {
		out := user.atTerminal(line)
		require.Contains(t, out, "shown", line)
		require.NotRegexp(t, "[\x1b\a\u009b\u202e\b]", out, line)
	}
	for _, line := range []string{
		"get k", "get k --json", "ls", "search shown", "status", "status --json", "inbox", "tasks t1",
		"call read_blackboard key=k", "call read_blackboard key=k --text", "watch --since " + cursor,
	} {
		check(line)
	}
	team.User.Call("team_delete", nil)
	check("tail --since " + cursor)
}
