//go:build unix

package runner

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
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

type args = testbed.Args

// stage is a machine for runners: a folder, and the address that their puppets call.
type stage struct {
	t       *testing.T
	server  *testbed.Server
	dir     string
	bin     string
	address string
	calls   chan net.Conn
}

func newStage(t *testing.T, server *testbed.Server) *stage {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	s := &stage{t: t, server: server, dir: dir, address: listener.Addr().String(), calls: make(chan net.Conn, 100)}
	s.bin = t.TempDir()
	for _, program := range []string{"sh", "sleep", "head", "cat"} {
		require.NoError(t, os.Symlink(testbed.Need(t, program), filepath.Join(s.bin, program)))
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.calls <- conn
		}
	}()
	return s
}

// usual is a new team on the shared server, and a stage for it.
func usual(t *testing.T) (*stage, *testbed.Team) { return usualWith(t, nil) }

// usualWith takes more arguments for team_create.
func usualWith(t *testing.T, more args) (*stage, *testbed.Team) {
	t.Parallel()
	server := testbed.Shared(t, testbed.SQLite)
	return newStage(t, server), server.NewTeamWith(t, more)
}

type runner struct {
	t      *testing.T
	cmd    *exec.Cmd
	output testbed.Output
	exited chan struct{}
}

// start runs a runner that has the agent "puppet". Settings are more lines of its file.
// Its PATH has no agent program that may be installed on this machine.
func (s *stage) start(as testbed.Caller, settings string, env ...string) *runner {
	self, err := os.Executable()
	require.NoError(s.t, err)
	file := filepath.Join(s.t.TempDir(), "runner.toml")
	profile := fmt.Sprintf("[agents.puppet]\ncommand = [%q, 'from the file']\nenv = { %s = %q }\n", self, puppetVariable, s.address)
	require.NoError(s.t, os.WriteFile(file, []byte(settings+"\n"+profile), 0o600))

	r := &runner{t: s.t, exited: make(chan struct{})}
	r.cmd = testbed.Command(s.t, "runner", "--config", file, "--data", s.dir, "--dir", s.dir)
	r.cmd.Env = slices.Concat(r.cmd.Env, as.Env(), []string{"PATH=" + s.bin}, env)
	r.cmd.Stdout, r.cmd.Stderr = &r.output, &r.output
	require.NoError(s.t, r.cmd.Start())
	go func() {
		_ = r.cmd.Wait() // the status is read from ProcessState
		close(r.exited)
	}()
	s.t.Cleanup(func() {
		_ = r.cmd.Process.Kill()
		<-r.exited
		if s.t.Failed() {
			s.t.Logf("the runner printed:\n%s", &r.output)
		}
	})
	return r
}

func (r *runner) signal(sig syscall.Signal) { require.NoError(r.t, r.cmd.Process.Signal(sig)) }

func (r *runner) awaitExit() int {
	r.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(testbed.Patience):
		r.t.Fatal("the runner is still running")
	}
	return r.cmd.ProcessState.ExitCode()
}

func (r *runner) awaitLine(text string) {
	r.t.Helper()
	testbed.Until(r.t, "the runner prints "+text, func() bool { return strings.Contains(r.output.String(), text) })
}

// next waits for the next agent to start.
func (s *stage) next() *puppet {
	s.t.Helper()
	select {
	case conn := <-s.calls:
		s.t.Cleanup(func() { conn.Close() })
		p := &puppet{t: s.t, conn: conn, replies: bufio.NewReader(conn), born: time.Now()}
		line, err := p.replies.ReadBytes('\n')
		require.NoError(s.t, err)
		require.NoError(s.t, json.Unmarshal(line, &p.birth))
		p.Caller = s.server.Caller(s.t, p.getenv("TEAMBOARD_TOKEN"))
		p.Name, p.Team = p.getenv("TEAMBOARD_MEMBER"), p.getenv("TEAMBOARD_TEAM")
		return p
	case <-time.After(testbed.Patience):
		s.t.Fatal("no agent started")
		return nil
	}
}

// add has the lead add a puppet, which must be the next to start.
func (s *stage) add(team *testbed.Team, name string) *puppet {
	s.t.Helper()
	team.Add(args{"name": name, "agent": "puppet"})
	p := s.next()
	require.Equal(s.t, name, p.Name)
	return p
}

// aBackoff is longer than a runner waits before it starts an agent again for the first time.
const aBackoff = 1500 * time.Millisecond

// nothingStarts is the one wait that no event can end.
func (s *stage) nothingStarts(d time.Duration) {
	s.t.Helper()
	time.Sleep(d)
	if len(s.calls) > 0 {
		s.t.Fatalf("%s was started", s.next().Name)
	}
}

func member(team *testbed.Team, name string) testbed.JSON {
	return team.User.Call("team_status", nil).Find("members", "name", name)
}

// awaitStatus returns the member's note.
func awaitStatus(t *testing.T, team *testbed.Team, name, status string) (note string) {
	t.Helper()
	testbed.Until(t, name+" is "+status, func() bool {
		m := member(team, name)
		note = m.Str("note")
		return m.Str("status") == status
	})
	return note
}

func (p *puppet) awaitRevocation() {
	p.t.Helper()
	testbed.Until(p.t, p.Name+"'s token is revoked", func() bool { return p.Request("GET", "/v1/whoami", "").Status == 401 })
}
