//go:build unix

// Package interrupt tests run, proxy and the stdio bridge as real processes.
package interrupt

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const interrupted = "TOOL_INTERRUPTED_BY_STEERING"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == jobServerArgument {
		serveJobsOnStdio()
		return
	}
	testbed.Main(m)
}

// newTeam returns a team of a lead, ada and bob, and ada.
func newTeam(t *testing.T) (*testbed.Team, testbed.Caller) {
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	return team, team.Member("ada")
}

func steer(from testbed.Caller, to, body string) (id string) {
	return from.Call("send_message", testbed.Args{"to": to, "body": body, "mode": "steer"}).Str("id")
}

func stateOf(team *testbed.Team, id string) string {
	return team.User.Call("message_get", testbed.Args{"id": id}).Str("recipients.0.state")
}

// noServer is the environment of a member whose server has gone.
func noServer(t *testing.T) []string {
	server := testbed.Start(t, testbed.SQLite)
	server.Stop(t)
	return server.Caller(t, "a-token").Env()
}

// process is a running teamboard command.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr testbed.Output
}

func prepare(t *testing.T, env []string, args ...string) *process {
	p := &process{Cmd: testbed.Command(t, args...), t: t}
	p.Env, p.Dir, p.Stdout, p.Stderr = env, t.TempDir(), &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the developer's terminal
	p.WaitDelay = time.Second
	return p
}

func (p *process) start() *process {
	require.NoError(p.t, p.Start())
	return p
}

// wait returns how the process ended, such as "exit status 3" or "signal: terminated".
func (p *process) wait() string {
	defer time.AfterFunc(testbed.Patience, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	return p.ProcessState.String()
}

func awaitText(t *testing.T, output *testbed.Output, text string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("the output was:\n%s", output)
		}
	}()
	testbed.Until(t, strconv.Quote(text), func() bool { return strings.Contains(output.String(), text) })
}

// pidsIn returns each N of "pid=N".
func pidsIn(output string) (pids []int) {
	for _, match := range regexp.MustCompile(`pid=(\d+)`).FindAllStringSubmatch(output, -1) {
		pid, _ := strconv.Atoi(match[1])
		pids = append(pids, pid)
	}
	return pids
}

// stateOfProcess is the first letter that ps shows, or "" for one that has ended.
func stateOfProcess(t *testing.T, pid int) string {
	state, _ := exec.Command(testbed.Need(t, "ps"), "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	if letters := strings.TrimSpace(string(state)); letters != "" && letters[0] != 'Z' {
		return letters[:1]
	}
	return ""
}
