//go:build unix

// Package ship tests what an operator relies on: installing, TLS, metrics, logs, and names that stay.
package ship

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = testbed.Args

const repository = "../.."

// command is a program that runs in dir, with more settings in its environment.
func command(t *testing.T, dir string, env []string, program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Dir, cmd.Env = dir, testbed.Environ(env...)
	return cmd
}

func succeeds(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", cmd, out)
	return string(out)
}

func fails(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.Error(t, err, "%s\n%s", cmd, out)
	return string(out)
}

// doMainJob has a write wake a watch, and a steer end one.
func doMainJob(t *testing.T, s *testbed.Server) *testbed.Team {
	t.Helper()
	team := s.NewTeam(t, "ada")
	watch := team.Lead.Park("list_blackboard", args{"watch": true})
	team.Member("ada").Call("write_blackboard", args{"key": "schema", "value": "three tables"})
	require.Equal(t, "schema", watch.Result().Str("changes.0.key"))
	watch = team.Lead.Park("list_blackboard", args{"watch": true})
	team.User.Call("send_message", args{"to": "lead", "mode": "steer", "body": "four tables"})
	require.Equal(t, "four tables", watch.Result().Str("steer_content"))
	return team
}
