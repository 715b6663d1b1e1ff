//go:build unix

package interrupt

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// runScript starts a script under run, and returns once it has printed "ready".
func runScript(t *testing.T, env []string, script string, flags ...string) (*process, io.WriteCloser) {
	p := prepare(t, env, append(append([]string{"run"}, flags...), "--", "sh", "-c", script)...)
	stdin, err := p.StdinPipe()
	require.NoError(t, err)
	awaitText(t, &p.start().stdout, "ready")
	return p, stdin
}

// outlivesGrace is a command that an undelivered steer would stop.
func outlivesGrace(t *testing.T, env []string, flags ...string) string {
	return prepare(t, env, append(append([]string{"run", "--grace", "0"}, flags...), "sleep", "0.5")...).start().wait()
}

func TestRunEndsOnASteer(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada")
		ada := team.Member("ada")
		p, _ := runScript(t, ada.Env(), "echo ready; sleep 120")
		id := steer(team.Lead, "ada", "wrong branch\x1b[2J")

		require.Equal(t, "exit status 75", p.wait())
		require.Equal(t, "ready\n", p.stdout.String())
		for _, text := range []string{interrupted, "outcome is unknown", id, "wrong branch"} {
			require.Contains(t, p.stderr.String(), text)
		}
		require.NotContains(t, p.stderr.String(), "\x1b")
		require.Equal(t, "delivered", stateOf(team, id))
		require.Equal(t, "exit status 0", outlivesGrace(t, ada.Env()), "a steer that was printed does not stop the next command")
	})
}

func TestRunLeavesNoGrandchild(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	p, _ := runScript(t, ada.Env(), `
		sleep 120 & echo pid=$!
		(sleep 120 & echo pid=$!)
		sh -c 'trap "sleep 3.5; echo tidied; exit" TERM; echo pid=$$; sh -c "echo pid=\$\$; exec sleep 120" & wait' &
		echo ready; wait`)
	testbed.Until(t, "four descendants", func() bool { return len(pidsIn(p.stdout.String())) == 4 })
	steer(team.User, "ada", "stop")

	require.Equal(t, "exit status 75", p.wait())
	require.Contains(t, p.stdout.String(), "tidied")
	for _, pid := range pidsIn(p.stdout.String()) {
		require.Empty(t, stateOfProcess(t, pid))
	}
}

func TestKillingRunKillsTheCommand(t *testing.T) {
	t.Parallel()
	p, _ := runScript(t, testbed.Environ(), `sleep 120 & echo pid=$! pid=$$ ready; wait`)
	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGKILL))
	p.wait()
	for _, pid := range pidsIn(p.stdout.String()) {
		testbed.Until(t, "the command to end", func() bool { return stateOfProcess(t, pid) == "" })
	}
}

func TestRunWaitsForACommandThatIgnoresTheSignal(t *testing.T) {
	for status, state := range map[string]string{"0": "queued", "3": "delivered"} {
		t.Run("exit "+status, func(t *testing.T) {
			t.Parallel()
			team, ada := newTeam(t)
			p, stdin := runScript(t, ada.Env(), `trap 'echo asked' TERM; echo ready; until read status; do :; done; exit $status`)
			id := steer(team.Lead, "ada", "stop")
			awaitText(t, &p.stdout, "asked")
			require.Equal(t, "queued", stateOf(team, id), "nothing has been printed yet")

			_, err := io.WriteString(stdin, status+"\n")
			require.NoError(t, err)
			require.Equal(t, map[string]string{"0": "exit status 0", "3": "exit status 75"}[status], p.wait())
			require.Equal(t, state, stateOf(team, id))
		})
	}
}

func TestKillAfter(t *testing.T) {
	for name, script := range map[string]string{
		"the command":  `trap '' TERM; echo pid=$$ ready; sleep 120`,
		"a grandchild": `sh -c 'trap "" TERM; echo pid=$$ ready; exec sleep 120' & wait`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			team, ada := newTeam(t)
			p, _ := runScript(t, ada.Env(), script, "--kill-after", "0.1")
			steer(team.Lead, "ada", "stop")
			require.Equal(t, "exit status 75", p.wait())
			require.Empty(t, stateOfProcess(t, pidsIn(p.stdout.String())[0]))
		})
	}
}

func TestRunIsStoppedOnlyByItsOwnSteers(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	team.Lead.Call("send_message", testbed.Args{"to": "ada", "body": "a followup"})
	team.Lead.Call("ask", testbed.Args{"to": "ada", "body": "a question", "timeout": 0.001})
	steer(team.Lead, "bob", "another member's")
	require.Equal(t, "exit status 0", outlivesGrace(t, ada.Env()))

	id := steer(team.Member("bob"), "ada", "from a peer")
	require.Equal(t, "exit status 0", outlivesGrace(t, ada.Env(), "--sources", "user, lead"))
	require.Equal(t, "exit status 0", prepare(t, ada.Env(), "run", "--grace", "1m", "sleep", "0.5").start().wait())
	require.Equal(t, "queued", stateOf(team, id))
	require.Equal(t, "exit status 75", prepare(t, ada.Env(), "run", "sleep", "120").start().wait())

	ada.Call("set_status", testbed.Args{"status": "done", "ack": id})
	require.Equal(t, "exit status 0", outlivesGrace(t, team.Lead.Env()))
	require.Equal(t, "exit status 75", prepare(t, team.Lead.Env(), "run", "--sources", "subagent-settled", "sleep", "120").start().wait())
}

func TestASteerThatRunCouldNotPrintStaysQueued(t *testing.T) {
	t.Parallel()
	team, ada := newTeam(t)
	id := steer(team.Lead, "ada", "stop")
	r, w, err := os.Pipe()
	require.NoError(t, err)
	r.Close()
	defer w.Close()
	p := prepare(t, ada.Env(), "run", "sleep", "120")
	p.Stderr = w
	require.Equal(t, "exit status 75", p.start().wait())
	require.Equal(t, "queued", stateOf(team, id))
}

func TestRunRidesOutARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada")
	p, _ := runScript(t, team.Member("ada").Env(), "echo ready; sleep 120")
	server.Kill(t)
	awaitText(t, &p.stderr, "warning")
	server.Restart(t)
	server.Restart(t)
	id := steer(team.Lead, "ada", "after the restart")

	require.Equal(t, "exit status 75", p.wait())
	require.Contains(t, p.stderr.String(), "after the restart")
	require.Equal(t, 1, strings.Count(p.stderr.String(), "warning"))
	require.Equal(t, "delivered", stateOf(team, id))
}

func TestRunWithoutAServerWarnsOnce(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{
		"no server":     noServer(t),
		"no token":      testbed.Environ("HOME="+t.TempDir(), "XDG_CONFIG_HOME="),
		"a wrong token": testbed.Shared(t, testbed.SQLite).Caller(t, "wrong").Env(),
		"a bad URL":     testbed.Environ("TEAMBOARD_URL=ftp://", "TEAMBOARD_TOKEN=x"),
	} {
		p := prepare(t, env, "run", "--", "sh", "-c", "sleep 0.3; echo out; exit 3").start()
		require.Equal(t, "exit status 3", p.wait(), name)
		require.Equal(t, "out\n", p.stdout.String(), name)
		require.Regexp(t, "^teamboard: warning: .*\n$", p.stderr.String(), name)
	}
}

func TestRunPassesBytesThrough(t *testing.T) {
	t.Parallel()
	_, ada := newTeam(t)
	input := strings.Repeat("\x00\xff\r\n\x1b", 100_000)
	p := prepare(t, ada.Env(), "run", "sh", "-c", `cat; printf '%s|' "$@" >&2`, "sh", "--grace", "a b", "")
	p.Stdin = strings.NewReader(input)
	require.Equal(t, "exit status 0", p.start().wait())
	require.Equal(t, input, p.stdout.String())
	require.Equal(t, "--grace|a b||", p.stderr.String())
}

func TestRunExitsAsTimeoutDoes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	plain := filepath.Join(dir, "not executable")
	require.NoError(t, os.WriteFile(plain, []byte("exit 9\n"), 0o644))
	for _, tc := range []struct {
		args       []string
		end, error string
	}{
		{[]string{"sh", "-c", "exit 42"}, "exit status 42", ""},
		{[]string{"sh", "-c", "kill -USR1 $$"}, "signal: user defined signal 1", ""},
		{[]string{"sh", "-c", "kill -KILL $$"}, "signal: killed", ""},
		{[]string{"no-such-program"}, "exit status 127", `cannot run "no-such-program"`},
		{[]string{"./no-such-file"}, "exit status 127", "no such file"},
		{[]string{plain}, "exit status 126", "permission denied"},
		{[]string{dir}, "exit status 126", "is a directory"},
		{nil, "exit status 125", "name a command"},
		{[]string{"--grace", "soon", "true"}, "exit status 125", "a duration (250ms"},
		{[]string{"--sources", "boss", "true"}, "exit status 125", "choose from user, lead"},
	} {
		p := prepare(t, testbed.Environ(), append([]string{"run"}, tc.args...)...).start()
		require.Equal(t, tc.end, p.wait(), tc.args)
		require.Contains(t, p.stderr.String(), tc.error)
	}
}

func TestRunPassesSignalsOn(t *testing.T) {
	t.Parallel()
	p, _ := runScript(t, testbed.Environ(), `for s in HUP INT QUIT USR1; do trap "echo got $s" $s; done; echo ready; while :; do read line; done`)
	for name, sig := range map[string]syscall.Signal{"HUP": syscall.SIGHUP, "INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "USR1": syscall.SIGUSR1} {
		require.NoError(t, p.Process.Signal(sig))
		awaitText(t, &p.stdout, "got "+name)
	}
	require.NoError(t, p.Process.Signal(syscall.SIGTERM))
	require.Equal(t, "signal: terminated", p.wait())
}

func TestRunInAPipeAndUnderNohup(t *testing.T) {
	t.Parallel()
	_, ada := newTeam(t)
	p := prepare(t, ada.Env(), "run", "bash", "-c", `
		"$0" run yes | head -n 1; echo "${PIPESTATUS[0]}"
		trap '' HUP; "$0" run sh -c 'kill -HUP $$; echo survived'
		"$0" run sh -c 'echo inherited >&3' 3>&1
		echo 'echo "no shebang $1"' > script; chmod +x script; "$0" run ./script here`, testbed.Binary(t)).start()
	require.Equal(t, "exit status 0", p.wait())
	require.Equal(t, "y\n141\nsurvived\ninherited\nno shebang here\n", p.stdout.String())
	require.Empty(t, p.stderr.String())
}
