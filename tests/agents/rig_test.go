//go:build agents && linux

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// rig is a user's machine in small: a server, a model, an empty home and a new project.
type rig struct {
	t             *testing.T
	server        *testbed.Server
	model         *model
	home, project string
	env           []string // all that a process inherits; it has no TEAMBOARD_ variable
}

// busyRigs bounds the tests that keep a CLI at work, since a CLI takes a whole core while it starts.
var busyRigs = make(chan struct{}, 3)

// newRig waits until few enough other tests have one.
func newRig(t *testing.T) *rig {
	busyRigs <- struct{}{}
	t.Cleanup(func() { <-busyRigs })
	return newIdleRig(t)
}

// newIdleRig is for a test that mostly waits. It starts at once, so that its wait passes while the others work.
func newIdleRig(t *testing.T) *rig {
	// Not t.TempDir, whose removal fails the test if a CLI's helper is still writing.
	dir, err := os.MkdirTemp("", "rig-")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	r := &rig{
		t: t, server: testbed.Shared(t, testbed.SQLite), model: newModel(t),
		home: filepath.Join(dir, "home"), project: filepath.Join(dir, "project"),
	}
	path := strings.Join([]string{filepath.Dir(testbed.Binary(t)), installed(), "/usr/bin", "/bin"}, ":")
	r.env = append(modelEnv(r.model.url), "HOME="+r.home, "PATH="+path)
	for name, content := range modelFiles(r.model.url) {
		r.save(filepath.Join(r.home, name), content)
	}
	r.save(r.path("README.md"), "A project.\n")
	r.run("git", "init", "--quiet")
	return r
}

func (r *rig) path(name string) string { return filepath.Join(r.project, name) }

func (r *rig) save(path, content string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o644))
}

func (r *rig) run(program string, arguments ...string) {
	r.t.Helper()
	cmd := exec.Command(program, arguments...)
	cmd.Dir, cmd.Env = r.project, r.env
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
}

// setup runs `teamboard setup` as the operator.
func (r *rig) setup(c *cli, more ...string) {
	r.t.Helper()
	need(r.t, c.name)
	r.run(testbed.Binary(r.t), append([]string{"setup", c.name, "--url", r.server.URL, "--operator", "--data", r.server.DataDir}, more...)...)
}

// envOf is what makes a process act as this caller.
func envOf(c testbed.Caller) []string {
	return []string{"TEAMBOARD_URL=" + c.Server.URL, "TEAMBOARD_TOKEN=" + c.Token}
}

// process is a program that runs in the project until it exits or the test ends.
type process struct {
	t      *testing.T
	pid    int
	output testbed.Output
	exited chan struct{}
	err    error
}

// spawn starts a program with the rig's environment and more. Its output is shown if the test fails.
func (r *rig) spawn(env []string, program string, arguments ...string) *process {
	r.t.Helper()
	for _, setting := range env { // Caller.Env, for one, holds the developer's home and keys
		name, value, _ := strings.Cut(setting, "=")
		require.True(r.t, strings.HasPrefix(name, "TEAMBOARD_") || name == "GITHUB_SHA" || value == "", "%s must not reach an agent CLI", name)
	}
	p := &process{t: r.t, exited: make(chan struct{})}
	cmd := exec.CommandContext(r.t.Context(), program, arguments...)
	cmd.Dir, cmd.Env = r.project, slices.Concat(r.env, env)
	cmd.Stdout, cmd.Stderr = &p.output, &p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	require.NoError(r.t, cmd.Start())
	p.pid = cmd.Process.Pid
	go func() {
		p.err = cmd.Wait()
		close(p.exited)
	}()
	r.t.Cleanup(func() {
		<-p.exited
		if r.t.Failed() {
			r.t.Logf("%s printed:\n%s", filepath.Base(program), &p.output)
		}
	})
	return p
}

// wait returns once the process has exited with success.
func (p *process) wait() {
	p.t.Helper()
	select {
	case <-p.exited:
		require.NoError(p.t, p.err)
	case <-time.After(patience):
		p.t.Fatalf("the process still runs after %s", patience)
	}
}

// agent is a running CLI.
type agent struct {
	*process
	cli   *cli
	model *model
}

// start runs a CLI headless, with more NAME=value settings.
func (r *rig) start(c *cli, env ...string) *agent {
	r.t.Helper()
	return &agent{r.spawn(env, need(r.t, c.name), append(slices.Clip(c.headless), "Do your work.")...), c, r.model}
}

// next waits for the agent's next request to its model.
func (a *agent) next() *request {
	a.t.Helper()
	return a.model.nextUnless(a.cli, a.exited)
}
