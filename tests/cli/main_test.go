// Package cli_test runs the commands for people, and the Go client, against the real server.
package cli_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// The documented exit statuses.
const (
	exitError   = 1
	exitGone    = 69
	exitSteer   = 75
	exitTimeout = 124
)

func newTeam(t *testing.T, members ...string) *testbed.Team {
	t.Parallel()
	return testbed.Shared(t, testbed.SQLite).NewTeam(t, members...)
}

// shell runs commands in one environment, without a terminal.
type shell struct {
	t     *testing.T
	env   []string
	stdin string
}

func as(t *testing.T, caller testbed.Caller) shell {
	return shell{t: t, env: append(caller.Env(), "TEAMBOARD_DATA="+t.TempDir())}
}

func (s shell) with(env ...string) shell {
	s.env = append(append([]string{}, s.env...), env...)
	return s
}

func (s shell) piping(stdin string) shell {
	s.stdin = stdin
	return s
}

// job is a command that may still be running.
type job struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr testbed.Output
}

func (s shell) start(args ...string) *job {
	s.t.Helper()
	return s.startCommand(testbed.Command(s.t, args...))
}

func (s shell) startCommand(cmd *exec.Cmd) *job {
	s.t.Helper()
	j := &job{t: s.t, cmd: cmd}
	cmd.Env = testbed.Environ(s.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.stdin), &j.stdout, &j.stderr
	require.NoError(s.t, cmd.Start())
	return j
}

// exits waits for the job to end with this status, and returns its stdout.
func (j *job) exits(status int) string {
	j.t.Helper()
	overdue := time.AfterFunc(testbed.Patience, func() { _ = j.cmd.Process.Kill() })
	defer overdue.Stop()
	_ = j.cmd.Wait() // the status is checked below
	require.Equal(j.t, status, j.cmd.ProcessState.ExitCode(), "%q\nstdout: %s\nstderr: %s", j.cmd.Args[1:], &j.stdout, &j.stderr)
	return j.stdout.String()
}

// prints waits until the job has printed text, on either output.
func (j *job) prints(text string) {
	j.t.Helper()
	testbed.Until(j.t, "the command prints "+text, func() bool { return strings.Contains(j.stdout.String()+j.stderr.String(), text) })
}

func (s shell) ok(args ...string) string {
	s.t.Helper()
	return s.start(args...).exits(0)
}

// fails returns the stderr of a command that must fail.
func (s shell) fails(args ...string) string {
	s.t.Helper()
	j := s.start(args...)
	j.exits(exitError)
	return j.stderr.String()
}

func (s shell) json(args ...string) testbed.JSON {
	s.t.Helper()
	return parse(s.t, s.ok(append(args, "--json")...))
}

func parse(t *testing.T, text string) testbed.JSON {
	t.Helper()
	var result testbed.JSON
	require.NoError(t, json.Unmarshal([]byte(text), &result), text)
	return result
}
