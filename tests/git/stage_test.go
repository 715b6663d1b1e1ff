//go:build unix

// Package git tests the runner's [git] and `teamboard up`, on real repositories, with shell scripts as agents.
package git

import (
	"fmt"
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
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	args  = testbed.Args
	files = gitbed.Files
)

// agentScript keeps its prompt, runs the script that the test has left for its task or else for itself,
// and calls its task complete. In a script, `once WORD` is true only the first time.
const agentScript = `#!/bin/sh
set -e
name=${TEAMBOARD_TASK:-$TEAMBOARD_MEMBER}
prompt=$(cat)
printf '%s\n' "$prompt" >>"$STAGE/prompts/$name"
once() { mkdir "$STAGE/once/$name-$1" 2>/dev/null; }
[ ! -f "$STAGE/scripts/$name" ] || . "$STAGE/scripts/$name"
[ -z "$TEAMBOARD_TASK" ] || teamboard call task_update "task_id=$TEAMBOARD_TASK" status=completed
`

// stage is a user's machine: a repository, and a folder for all else.
type stage struct {
	t    *testing.T
	user gitbed.Repo
	home gitbed.Repo // no repository, only its files
	env  []string
}

// newStage has a runner's file with these settings, and the agent "script".
func newStage(t *testing.T, content files, settings string) *stage {
	s := &stage{t: t, user: gitbed.New(t, content), home: gitbed.Repo{T: t, Dir: gitbed.TempDir(t)}}
	s.home.Write(files{
		"agent.sh":      agentScript,
		"runner.toml":   settings + "\n[agents.script]\ncommand = ['./agent.sh']\n",
		"prompts/.keep": "",
		"once/.keep":    "",
		"bin/.keep":     "",
	})
	// A PATH of our own keeps any real agent that the developer has installed from being found.
	require.NoError(t, os.Symlink(testbed.Binary(t), s.path("bin/teamboard")))
	for _, program := range []string{"git", "sh", "cat", "mkdir", "grep", "sleep", "sort", "mv", "rm"} {
		require.NoError(t, os.Symlink(testbed.Need(t, program), s.path("bin/"+program)))
	}
	s.env = append([]string{"PATH=" + s.path("bin"), "HOME=" + s.home.Dir, "STAGE=" + s.home.Dir}, gitbed.Isolated...)
	return s
}

func (s *stage) path(name string) string { return filepath.Join(s.home.Dir, name) }

func (s *stage) script(name, text string) { s.home.Write(files{"scripts/" + name: text + "\n"}) }

// prompts is all that agents have been told for a task, or as a member with none.
func (s *stage) prompts(name string) string { return s.home.Read("prompts/" + name) }

// awaitFile returns the first line of a file that some script writes.
func (s *stage) awaitFile(name string) (line string) {
	s.t.Helper()
	testbed.Until(s.t, name+" is written", func() (whole bool) {
		text, _ := os.ReadFile(s.path(name))
		line, _, whole = strings.Cut(string(text), "\n")
		return whole
	})
	return line
}

func (s *stage) command(arguments ...string) *exec.Cmd {
	cmd := exec.Command(testbed.Binary(s.t), arguments...)
	cmd.Dir = s.user.Dir
	cmd.Env = slices.Clone(s.env)
	return cmd
}

type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output testbed.Output
	exited chan struct{}
}

// start runs a command until the test ends, and shows its output if the test fails.
func (s *stage) start(cmd *exec.Cmd) *process {
	p := &process{t: s.t, cmd: cmd, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.output
		cmd.Stderr = &p.output
	}
	require.NoError(s.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is read from ProcessState
		close(p.exited)
	}()
	s.t.Cleanup(func() {
		// It is asked to end, so that nothing of its still writes while the test's folders are removed.
		_ = cmd.Process.Signal(syscall.SIGTERM)
		p.wait()
		if s.t.Failed() {
			s.t.Logf("%s printed:\n%s", cmd.Args[1], &p.output)
		}
	})
	return p
}

func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(2 * testbed.Patience):
		_ = p.cmd.Process.Kill()
		p.t.Fatalf("%s still runs. It printed:\n%s", p.cmd.Args[1], &p.output)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) end(signal syscall.Signal) int {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	return p.wait()
}

func (p *process) await(text string) {
	p.t.Helper()
	testbed.Until(p.t, "it prints "+text, func() bool { return strings.Contains(p.output.String(), text) })
}

// crew is a team whose members are scripts, and whose lead is the test.
type crew struct {
	*stage
	*testbed.Team
	server *testbed.Server
	tasks  int
}

func (s *stage) newCrew(server *testbed.Server, members ...string) *crew {
	c := &crew{stage: s, server: server, Team: server.NewTeam(s.t)}
	for _, name := range members {
		c.Add(args{"name": name, "agent": "script"})
	}
	return c
}

func (c *crew) runner() *process {
	cmd := c.command("runner", "--config", c.path("runner.toml"), "--data", c.path("data"), "--team", c.Name)
	cmd.Env = append(cmd.Env, "TEAMBOARD_URL="+c.server.URL, "TEAMBOARD_TOKEN="+c.server.OperatorToken)
	return c.start(cmd)
}

// task creates a task that a script does.
func (c *crew) task(script string, more args) string {
	c.tasks++
	id := fmt.Sprint("t", c.tasks)
	c.script(id, script)
	create := args{"subject": "Do " + id}
	for name, value := range more {
		create[name] = value
	}
	require.Equal(c.t, id, c.User.Call("task_create", create).Str("task.id"))
	return id
}

func (c *crew) get(task string) testbed.JSON {
	return c.User.Call("task_get", args{"task_id": task}).Obj("task")
}

// await returns a task once it has a status, or is at a stage of its review.
func (c *crew) await(task, state string) (found testbed.JSON) {
	c.t.Helper()
	testbed.Until(c.t, task+" is "+state, func() bool {
		found = c.get(task)
		return found.Str("status") == state || found.Str("stage") == state
	})
	return found
}

func (c *crew) branch() string { return "teamboard/" + c.Name }

func (c *crew) merged(file string) string { return c.user.Git("show", c.branch()+":"+file) }

// history has the subject of each commit that the team has added, oldest first.
func (c *crew) history() []string {
	return c.user.Lines("log", "--reverse", "--format=%s", "HEAD.."+c.branch())
}
