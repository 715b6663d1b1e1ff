//go:build linux

package limits

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// This test lasts as long as the server's patience, 15 s, and sleeps through it.
func TestStalledSendersHoldUpNobodyAndAreDropped(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	team := s.NewTeam(t, "stuck")
	stuck := team.Member("stuck").Token
	idle := team.Lead.Park("safe_wait", args{"keys": "late", "timeout": 280})
	var stalled []net.Conn
	for range 50 {
		for _, text := range []string{
			"",
			"POST /v1/tools/team_status HTTP/1.1\r\nHost: loc",
			head("POST /v1/tools/team_status", stuck, 100) + "{",
			head("POST /v1/tools/team_status", "wrong", 100) + "{",
			head("POST /v1/tools/team_status", stuck, 8*mib) + "{",
			head("POST /mcp", stuck, 8*mib) + "{",
			head("POST /signin", "", 100) + "t",
		} {
			stalled = append(stalled, stall(t, s, text))
		}
	}
	awaitHeld(t, s, "the stalled token has all of its share", 8*mib)
	stillSteers(t, s)
	team.Lead.Call("write_blackboard", args{"key": "large", "value": strings.Repeat("x", mib)})
	team.Member("stuck").Call("set_status", args{"status": "busy"})

	for i, conn := range stalled {
		_, err := io.Copy(io.Discard, conn)
		require.NoError(t, err, "the server keeps connection %d open", i)
	}
	require.Positive(t, s.Metrics(t)[`teamboard_slow_clients_dropped_total{direction="request"}`])
	team.User.Call("write_blackboard", args{"key": "late", "value": "v"})
	require.Equal(t, "condition", idle.Result().Str("reason"), "a parked wait is no stalled client")
}

// Many clients, Python's among them, read nothing until they have sent all.
func TestASenderOfALargeBodyCanFinishAndReadItsRefusal(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	const route = "POST /v1/tools/team_status"
	lead := s.NewTeam(t).Lead.Token
	refusal := func(route, token string, length int) string {
		sent := stall(t, s, head(route, token, length)+strings.Repeat(" ", length))
		response, err := http.ReadResponse(bufio.NewReader(sent), nil)
		require.NoError(t, err)
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(answer)
	}
	require.Contains(t, refusal(route, lead, 9*mib), "too_large")
	require.Contains(t, refusal("POST /mcp", lead, 9*mib), "too_large")
	require.Contains(t, refusal(route, "wrong", 8*mib), "unauthenticated")
	require.Contains(t, refusal("POST /v1/tool/team_status", lead, 8*mib), "not_found")

	stall(t, s, head(route, lead, 8*mib)+strings.Repeat(" ", 4*mib))
	awaitHeld(t, s, "the token has all of its share", 8*mib)
	require.Contains(t, refusal(route, lead, 8*mib), "Too many large requests")
}

func TestUnreadAnswersPinLittleMemory(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	team := s.NewTeam(t, "deaf")
	// JSON spends six bytes on each of these, which is more than the kernel buffers.
	value := strings.Repeat("\x01", mib)
	team.Lead.Call("write_blackboard", args{"key": "k", "value": value})
	const read, readers = `{"key":"k"}`, headroom / (6 * mib) * 5 / 4
	for range readers {
		stall(t, s, head("POST /v1/tools/read_blackboard", team.Member("deaf").Token, len(read))+read)
	}
	stillSteers(t, s)
	testbed.Until(t, "all but a few are dropped", func() bool {
		m := s.Metrics(t)
		require.LessOrEqual(t, m[`teamboard_held_bytes{stage="answer"}`], float64(64*mib))
		dropped := m[`teamboard_slow_clients_dropped_total{direction="answer"}`]
		queuedTooLong := m[`teamboard_calls_total{code="unavailable",tool="read_blackboard"}`]
		return dropped > 0 && dropped+queuedTooLong >= readers-64/6
	})
	require.True(t, team.Lead.Call("read_blackboard", args{"key": "k"}).Str("value") == value)
	require.Zero(t, s.Metrics(t)[`teamboard_held_bytes{stage="result"}`])
}

// Each of these clients asks for more than the kernel buffers, a little at a time, and reads nothing.
func TestUnreadStreamsHoldUpNobodyAndAreDropped(t *testing.T) {
	t.Parallel()
	s := startCapped(t)
	team := s.NewTeam(t, "deaf")
	token, since := team.Member("deaf").Token, team.User.Call("team_status", nil).Str("cursor")
	_, err := s.SQL(t, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000)
		INSERT INTO board (team, key, value, written_by) SELECT '`+team.Name+`', hex(zeroblob(250)) || i, hex(zeroblob(100)), 'ci' FROM n;`)
	require.NoError(t, err)
	const list = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	stall(t, s, head("GET /v1/teams/"+team.Name+"/events?since="+since, token, 0))
	stall(t, s, strings.Repeat(head("POST /mcp", team.Lead.Token, len(list))+list, 400))
	stillSteers(t, s)
	team.Lead.Call("write_blackboard", args{"key": "k", "value": "v"})

	team.Lead.Call("safe_wait", args{"timeout": 15}) // the server's patience
	testbed.Until(t, "both are dropped", func() bool { return s.Metrics(t)[`teamboard_slow_clients_dropped_total{direction="answer"}`] >= 2 })
	testbed.Until(t, "the stream has ended", func() bool { return s.Metrics(t)["teamboard_streams_open"] == 0 })
}
