// Package released runs the commands of the first release against today's server.
package released

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// The documented exit statuses.
const (
	exitError   = 1
	exitSteer   = 75
	exitTimeout = 124
)

// shell runs the released binary as one caller.
type shell struct {
	t   *testing.T
	env []string
}

func as(t *testing.T, caller testbed.Caller) shell {
	return shell{t, append(caller.Env(), "TEAMBOARD_DATA="+t.TempDir())}
}

// job is a command that may still be running.
type job struct {
	t      *testing.T
	cmd    *exec.Cmd
	output testbed.Output
}

func (s shell) command(args ...string) *exec.Cmd {
	binary := testbed.ReleasedBinary(s.t)
	ctx, cancel := context.WithTimeout(s.t.Context(), testbed.Patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Env = s.env
	return cmd
}

func (s shell) start(args ...string) *job {
	s.t.Helper()
	j := &job{t: s.t, cmd: s.command(args...)}
	j.cmd.Stdout = &j.output
	j.cmd.Stderr = &j.output
	require.NoError(s.t, j.cmd.Start())
	return j
}

// exits waits for the job to end with this status, and returns all that it printed.
func (j *job) exits(status int) string {
	j.t.Helper()
	_ = j.cmd.Wait() // The status is checked below.
	require.Equal(j.t, status, j.cmd.ProcessState.ExitCode(), "%q printed: %s", j.cmd.Args[1:], &j.output)
	return j.output.String()
}

func (j *job) prints(text string) {
	j.t.Helper()
	testbed.Until(j.t, "the command prints "+text, func() bool { return strings.Contains(j.output.String(), text) })
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(0)
}

func (s shell) json(args ...string) testbed.JSON {
	s.t.Helper()
	out, err := s.command(append(args, "--json")...).Output()
	require.NoError(s.t, err, string(out))
	var result testbed.JSON
	require.NoError(s.t, json.Unmarshal(out, &result), string(out))
	return result
}

func newTeam(t *testing.T) *testbed.Team {
	t.Parallel()
	testbed.ReleasedBinary(t)
	return testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
}

func TestTeamsAndTokens(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	user := as(t, server.Operator(t))
	require.Regexp(t, `lead +lead +\S+\nada +member +\S+`, user.ok("team", "create", "apollo", "ada", "--prompt", "Ship it"))
	bob := as(t, server.Caller(t, user.json("team", "add", "bob", "--prompt", "Welcome").Str("token")))
	require.Contains(t, bob.ok("inbox"), "Welcome")
	require.Equal(t, "bob", bob.json("token", "whoami").Str("member"))
	require.Contains(t, user.ok("token", "list"), "bob")

	user.ok("pause")
	require.Contains(t, bob.start("put", "k", "v").exits(exitError), "team_paused")
	user.ok("resume")
	user.ok("team", "update", "--write-policy", "lead_only")
	require.Contains(t, bob.start("put", "k", "v").exits(exitError), "forbidden")

	user.ok("team", "remove", "bob")
	require.Regexp(t, `(?s)Team apollo is open.*Ship it.*bob +removed`, user.ok("status"))
	user.ok("team", "close", "apollo")
	require.Regexp(t, `apollo\S* +closed`, user.ok("team", "list"))
}

func TestBlackboardTasksAndExport(t *testing.T) {
	team := newTeam(t)
	user := as(t, team.User)
	ada := as(t, team.Member("ada"))
	ada.ok("put", "log", "one")
	ada.ok("put", "log", "two", "--append")
	require.Equal(t, "one\ntwo", user.ok("get", "log"))
	require.Equal(t, "one", user.ok("get", "log", "--version", "1"))
	require.Equal(t, []string{"log"}, user.json("ls").Pluck("keys", "key"))
	require.Equal(t, []string{"log"}, user.json("search", "two").Pluck("matches", "key"))
	require.Contains(t, user.start("put", "log", "x", "--expected-version", "1").exits(exitError), "version_conflict")

	user.ok("call", "task_create", "subject=Schema")
	ada.ok("call", "task_claim")
	require.Regexp(t, `t1 +in_progress +ada +Schema`, user.ok("tasks"))
	ada.ok("call", "task_update", "task_id=t1", "status=completed")
	require.Contains(t, user.ok("tasks", "t1"), "completed")

	exported := filepath.Join(t.TempDir(), "export")
	user.ok("export", exported)
	files, err := os.ReadDir(exported)
	require.NoError(t, err)
	require.NotEmpty(t, files)
	user.ok("rm", "log")
	require.Contains(t, user.start("get", "log").exits(exitError), "not_found")
}

func TestWatchesSteersAndQuestions(t *testing.T) {
	team := newTeam(t)
	user := as(t, team.User)
	ada := as(t, team.Member("ada"))
	tail := user.start("tail")
	tail.prints("Following")

	watch := ada.start("watch", "results/")
	team.Member("ada").AwaitPresence("waiting")
	user.ok("put", "results/1", "yes")
	require.Contains(t, watch.exits(0), "results/1 v1: yes")
	tail.prints("results/1")
	ada.start("watch", "results/", "--timeout", "50ms").exits(exitTimeout)

	running := ada.start("run", "--", "sh", "-c", "echo started; sleep 600")
	running.prints("started")
	steer := user.json("steer", "ada", "change course").Str("id")
	require.Contains(t, running.exits(exitSteer), "change course")
	ada.ok("ack", steer)

	ask := team.Member("ada").Park("ask", testbed.Args{"to": "user", "body": "Which database?"})
	question := user.json("inbox").Str("messages.0.id")
	user.ok("send", "--reply-to", question, "ada", "SQLite")
	require.Equal(t, "SQLite", ask.Result().Str("reply.body"))

	user.ok("team", "close", team.Name)
	tail.exits(0)
}

func TestMCPBridge(t *testing.T) {
	team := newTeam(t)
	bridge := as(t, team.Member("ada")).command("mcp")
	input, err := bridge.StdinPipe()
	require.NoError(t, err)
	output, err := bridge.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, bridge.Start())
	answers := bufio.NewReader(output)
	request := func(id int, method, params string) testbed.JSON {
		fmt.Fprintf(input, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		line, err := answers.ReadBytes('\n')
		require.NoError(t, err)
		var answer testbed.JSON
		require.NoError(t, json.Unmarshal(line, &answer))
		require.Nil(t, answer.Get("error"))
		return answer.Obj("result")
	}

	request(1, "initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(input, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	require.Contains(t, request(2, "tools/list", `{}`).Pluck("tools", "name"), "write_blackboard")
	request(3, "tools/call", `{"name":"write_blackboard","arguments":{"key":"k","value":"over MCP"}}`)
	require.Equal(t, "over MCP", team.User.Call("read_blackboard", testbed.Args{"key": "k"}).Str("value"))
	require.NoError(t, input.Close())
	require.NoError(t, bridge.Wait())
}
