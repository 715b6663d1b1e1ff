//go:build linux

// Package limits shows that no client, however greedy or slow, can exhaust the server or hold up others.
package limits

import (
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = testbed.Args

const (
	kib = 1 << 10
	mib = 1 << 20

	// headroom is how much more memory than at its start the kernel lets a server map. One that wants more dies.
	headroom = 512 * mib
)

func startCapped(t *testing.T) *testbed.Server {
	t.Helper()
	// The cap counts the stacks of threads, whose number goes with that of the cores. The collector keeps the server's own settings.
	s := testbed.StartWith(t, testbed.Config{Env: []string{"GOMAXPROCS=2", "GOGC=", "GOMEMLIMIT="}})
	most := uint64(memory(t, s, "VmData") + headroom)
	require.NoError(t, unix.Prlimit(s.Process().Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: most, Max: most}, nil))
	t.Cleanup(func() {
		if !t.Failed() {
			t.Logf("peak resident memory: %d MiB", memory(t, s, "VmHWM")/mib)
		}
	})
	return s
}

func memory(t *testing.T, s *testbed.Server, field string) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process().Pid))
	require.NoError(t, err)
	found := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	require.NotNil(t, found, "the server has died")
	size, err := strconv.Atoi(string(found[1]))
	require.NoError(t, err)
	return size * kib
}

// stillSteers is the main job: a write wakes a watch, and a steer ends one.
func stillSteers(t *testing.T, s *testbed.Server) {
	t.Helper()
	team := s.NewTeam(t, "ada")
	watch := team.Lead.Park("list_blackboard", args{"watch": true})
	team.Member("ada").Call("write_blackboard", args{"key": "k", "value": "v"})
	require.Equal(t, "condition", watch.Result().Str("reason"))
	watch = team.Lead.Park("list_blackboard", args{"watch": true})
	team.User.Call("send_message", args{"to": "lead", "mode": "steer", "body": strings.Repeat("x", 64*kib)})
	require.Equal(t, "steer", watch.Result().Str("reason"))
}

// awaitHeld waits until large requests hold exactly this many bytes.
func awaitHeld(t *testing.T, s *testbed.Server, what string, size float64) {
	t.Helper()
	testbed.Until(t, what, func() bool { return s.Metrics(t)[`teamboard_held_bytes{stage="request"}`] == size })
}

// stall sends some bytes on a connection of their own, and then neither sends nor reads.
func stall(t *testing.T, s *testbed.Server, text string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.Address())
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = conn.(*net.TCPConn).SetLinger(0)
		conn.Close()
	})
	require.NoError(t, conn.SetDeadline(time.Now().Add(2*testbed.Patience)))
	_, err = io.WriteString(conn, text)
	require.NoError(t, err)
	return conn
}

// head is a request up to its body.
func head(route, token string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n", route, token, length)
}

func overMCP(tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
}

func numbered(format string, n int) []string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf(format, i)
	}
	return list
}
