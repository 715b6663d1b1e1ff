//go:build agents && linux

package agents

import (
	"errors"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// eventually waits with the patience that a CLI needs.
func eventually(t *testing.T, what string, met func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for !met() {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// commandsOutput shows that a command has run to its end.
const commandsOutput = "Slept well."

// commandsScript sleeps until a minute has passed, or the test has made a file.
const commandsScript = `sleep 60 &
until [ -e "$0.over" ] || ! kill -0 $!; do sleep 0.1; done
kill $!
echo ` + commandsOutput

// command is a `sleep 60` for an agent to run. It holds a lock on a file for as long as it lives,
// which can be seen from outside a sandbox that has process ids of its own.
type command struct {
	t    *testing.T
	line string
	lock *os.File
}

func (r *rig) newCommand() *command {
	lock, err := os.CreateTemp(r.project, "lock-")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { lock.Close() })
	r.save(lock.Name()+".sh", commandsScript)
	return &command{t: r.t, line: "flock " + lock.Name() + " sh " + lock.Name() + ".sh", lock: lock}
}

// finish lets the command end as if its time were over.
func (c *command) finish() {
	require.NoError(c.t, os.WriteFile(c.lock.Name()+".sh.over", nil, 0o644))
}

// startCommand answers a request with a new command, and waits until that runs.
func (r *rig) startCommand(req *request) *command {
	r.t.Helper()
	c := r.newCommand()
	req.shell(c.line)
	c.awaitStart()
	return c
}

func (c *command) runs() bool {
	err := syscall.Flock(int(c.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true
	}
	require.NoError(c.t, err)
	require.NoError(c.t, syscall.Flock(int(c.lock.Fd()), syscall.LOCK_UN))
	return false
}

func (c *command) awaitStart() {
	c.t.Helper()
	eventually(c.t, "the command to start", c.runs)
}

// awaitEnd allows far less than the command would take by itself.
func (c *command) awaitEnd() {
	c.t.Helper()
	require.Eventually(c.t, func() bool { return !c.runs() }, 10*time.Second, 20*time.Millisecond, "the command still runs")
}
