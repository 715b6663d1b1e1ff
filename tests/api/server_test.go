package api

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestDataFolderIsPrivateAndKeepsItsToken(t *testing.T) {
	t.Parallel()
	s := testbed.StartWith(t, testbed.Config{DataDir: filepath.Join(t.TempDir(), "my team's données #1?") + "/"})
	for name, mode := range map[string]os.FileMode{".": 0o700, "operator.token": 0o600} {
		info, err := os.Stat(filepath.Join(s.DataDir, name))
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode().Perm(), name)
	}
	require.FileExists(t, filepath.Join(s.DataDir, "teamboard.db"))
	require.DirExists(t, filepath.Join(s.DataDir, "drop"))

	first := operator(t, s)
	s.Restart(t)
	require.Equal(t, first.Token, s.OperatorToken)
	first.Call("team_list", nil)
}

func TestOperatorTokenFromTheEnvironmentReplacesTheFile(t *testing.T) {
	t.Parallel()
	first := testbed.Start(t, testbed.SQLite)
	first.Stop(t)
	second := testbed.StartWith(t, testbed.Config{DataDir: first.DataDir, OperatorToken: "a-token-of-the-operators-own-choosing"})
	second.Operator(t).Call("team_list", nil)
	second.Caller(t, first.OperatorToken).Fail("unauthenticated", "team_list", nil)
}

func TestServeReadsItsFlagsFromTheEnvironment(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for name, c := range map[string]struct{ env, database string }{
		"a folder":    {"TEAMBOARD_DATA=" + home + "/named", home + "/named/teamboard.db"},
		"the default": {"XDG_CONFIG_HOME=" + home + "/config", home + "/config/teamboard/teamboard.db"},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout testbed.Output
			serve := testbed.Command(t, "serve")
			serve.Env = testbed.Environ("TEAMBOARD_LISTEN=127.0.0.1:0", "HOME="+home, c.env)
			serve.Stdout = &stdout
			require.NoError(t, serve.Start())
			t.Cleanup(func() { _ = serve.Wait() })
			testbed.Until(t, "it listens", func() bool { return strings.Contains(stdout.String(), "\n") })
			require.Regexp(t, `^listening on http://127\.0\.0\.1:[1-9]\d*\n`, stdout.String())
			require.NotContains(t, stdout.String(), ":7700")
			require.FileExists(t, c.database)
		})
	}
}

func TestSignalEndsParkedWaitsWithShutdown(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGINT} {
			waits := []*testbed.Pending{
				c.lead.watch("list_blackboard", nil),
				c.ada.Park("safe_wait", nil),
				c.bob.Park("task_claim", args{"watch": true}),
			}
			events := c.user.events("")
			began := time.Now()
			require.Zero(t, s.StopWith(t, signal))
			require.Less(t, time.Since(began), 5*time.Second)
			for _, wait := range waits {
				endsWith(t, "shutdown", wait)
			}
			events.ends()
			s.Restart(t)
		}
	})
}

func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		task := c.lead.newTask("survey", nil)
		c.ada.claim(task)
		followup := c.lead.followup("bob", "when you have time")
		c.ada.write("result", "42")
		s.Kill(t)
		s.Restart(t)

		has(t, c.bob.read("result"), args{"value": "42", "version": 1, "written_by": "ada"})
		has(t, c.bob.task(task), args{"status": "in_progress", "owner": "ada"})
		require.Equal(t, []string{followup}, c.bob.Call("read_messages", nil).Pluck("messages", "id"))
	})
}

func TestSecondServerOnOneFolderIsRefused(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	c := newCrew(t, s, nil)
	watch := c.lead.watch("list_blackboard", nil)

	out, err := testbed.Command(t, "serve", "--listen", "127.0.0.1:0", "--data", s.DataDir).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), s.DataDir)
	require.Contains(t, string(out), "--data", "it names the fix")

	require.Equal(t, "waiting", c.lead.Presence())
	c.ada.write("k", "v")
	endsWith(t, "condition", watch)
}

func TestPortInUseIsNamed(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()

	out, err := testbed.Command(t, "serve", "--listen", taken.Addr().String(), "--data", t.TempDir()).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), taken.Addr().String())
	require.Contains(t, string(out), "in use")
	require.Contains(t, string(out), "--listen", "it names the fix")
}

func TestHealthNeedsNoToken(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		for _, path := range []string{"/healthz", "/readyz"} {
			require.Equal(t, http.StatusOK, s.Caller(t, "").Request("GET", path, "").Status, path)
		}
	})
}
