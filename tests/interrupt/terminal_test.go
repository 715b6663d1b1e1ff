//go:build unix

package interrupt

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// console is a person's shell on a terminal.
type console struct {
	t      *testing.T
	keys   io.Writer
	screen testbed.Output
}

// The terminal echoes what is typed, so the tests look for text that only
// running a command can produce.
var consoleScripts = map[string]string{
	"ask":     `echo "asking pid=$$ ok"; read name; echo "hello $name"; read name; echo "bye $name"`,
	"nap":     `echo "napping pid=$$ ok"; exec sleep 120`,
	"asks":    `teamboard run sh ask; read name; echo "script read $name"`,
	"naps":    `teamboard run sh nap; echo "script went on"`,
	"pager":   `head -n 1; read key </dev/tty; echo "pager read $key"`,
	"quietly": `stty -echo; echo "echo is off"; read secret; stty echo; echo "secret has ${#secret} letters"`,
}

func openConsole(t *testing.T, env []string) *console {
	t.Parallel()
	shell := exec.Command(testbed.Need(t, "bash"), "--norc", "--noediting", "-i")
	shell.Dir = t.TempDir()
	require.NoError(t, os.Symlink(testbed.Binary(t), filepath.Join(shell.Dir, "teamboard")))
	for name, script := range consoleScripts {
		require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, name), []byte(script+"\n"), 0o644))
	}
	shell.Env = append(shell.Env, env...)
	shell.Env = append(shell.Env, "PATH="+shell.Dir+":"+os.Getenv("PATH"), "HISTFILE=/dev/null", "PS1=[status $?] ", "PROMPT_COMMAND=", "LC_ALL=C")
	terminal, err := pty.Start(shell)
	require.NoError(t, err)
	t.Cleanup(func() {
		terminal.Close()
		_ = shell.Process.Kill()
		_ = shell.Wait()
	})
	c := &console{t: t, keys: terminal}
	go func() { _, _ = io.Copy(&c.screen, terminal) }()
	awaitText(t, &c.screen, "[status 0]")
	return c
}

// press types keys, and waits for the screen to show text.
func (c *console) press(keys, text string) {
	c.t.Helper()
	_, err := io.WriteString(c.keys, keys)
	require.NoError(c.t, err)
	awaitText(c.t, &c.screen, text)
}

func (c *console) awaitCommand(state string) {
	c.t.Helper()
	pid := pidsIn(c.screen.String())[0]
	testbed.Until(c.t, "the command's state to be "+state, func() bool { return stateOfProcess(c.t, pid) == state })
}

const ctrlC, ctrlZ = "\x03", "\x1a"

var waysToAsk = map[string]string{
	"at the prompt": "teamboard run sh ask\n",
	"in a pipe":     "teamboard run sh ask | cat\n",
	"in a script":   "bash asks\n",
}

func TestTerminalCtrlZAndFg(t *testing.T) {
	for name, line := range waysToAsk {
		t.Run(name, func(t *testing.T) {
			c := openConsole(t, testbed.Environ())
			c.press(line, " ok")
			c.press("ada\n", "hello ada")
			c.press(ctrlZ, "Stopped")
			c.awaitCommand("T")
			c.press("fg\n", "")
			c.awaitCommand("S")
			c.press("bob\n", "bye bob")
		})
	}
}

func TestTerminalCtrlC(t *testing.T) {
	for name, line := range waysToAsk {
		t.Run(name, func(t *testing.T) {
			c := openConsole(t, testbed.Environ())
			c.press(line, " ok")
			c.press("ada\n", "hello ada")
			c.press(ctrlC, "[status 130]")
			c.awaitCommand("")
		})
	}
}

func TestTerminalKeysReachACommandThatNeverReads(t *testing.T) {
	c := openConsole(t, testbed.Environ())
	c.press("bash naps\n", " ok")
	c.press(ctrlZ, "Stopped")
	c.awaitCommand("T")
	c.press("fg\n", "")
	c.awaitCommand("S")
	c.press(ctrlC, "[status 130]")
	c.awaitCommand("")
	require.NotContains(t, c.screen.String(), "script went on")
}

func TestTerminalReturnsToTheScript(t *testing.T) {
	c := openConsole(t, testbed.Environ())
	c.press("bash asks\n", " ok")
	c.press("ada\nbob\n", "bye bob")
	c.press("cy\n", "script read cy")
}

func TestTerminalCanBeReadInsideASubstitution(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells which signals a process ignores")
	}
	c := openConsole(t, testbed.Environ())
	c.press("echo \"got $(teamboard run head -n 1)\"\n", "warning")
	c.press("ada\n", "got ada")
}

func TestTerminalStaysWithAPager(t *testing.T) {
	c := openConsole(t, testbed.Environ())
	c.press("teamboard run sh nap | sh pager\n", " ok")
	c.press("q\n", "pager read q")
}

func TestTerminalModesCanBeSetFromAPipe(t *testing.T) {
	c := openConsole(t, testbed.Environ())
	c.press("teamboard run sh quietly | cat\n", "echo is off")
	c.press("hunter2\n", "secret has 7 letters")
	require.NotContains(t, c.screen.String(), "hunter2")
}

func TestTerminalIsNotTakenByABackgroundJob(t *testing.T) {
	c := openConsole(t, testbed.Environ())
	c.press("set -b; teamboard run sh ask &\n", "Stopped")
	c.press("echo shell has $((6*7))\n", "shell has 42")
	c.press("fg\n", "")
	c.awaitCommand("S")
	c.press("ada\n", "hello ada")
}

func TestTerminalShowsASteer(t *testing.T) {
	team, ada := newTeam(t)
	c := openConsole(t, ada.Env())
	c.press("teamboard run sh ask\n", " ok")
	steer(team.User, "ada", "wrong branch")
	c.press("", "[status 75]")
	require.Contains(t, c.screen.String(), "wrong branch")
}
