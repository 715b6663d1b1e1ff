// Package cluster tests several real servers on one PostgreSQL.
package cluster

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	args = testbed.Args
	obj  = testbed.JSON
)

const (
	// brief is the timeout, in seconds, of a wait that should run out.
	brief = 0.05
	// quiet is how long a test looks for something that must not happen.
	quiet = 200 * time.Millisecond
)

// pair is two nodes and a team, whose callers call the node a.
type pair struct {
	*testbed.Team
	t        *testing.T
	a, b     *testbed.Server
	ada, bob testbed.Caller
}

// newPair starts the nodes on a database, or with "" on a new one.
func newPair(t *testing.T, database string) pair {
	t.Helper()
	a := testbed.StartWith(t, testbed.Config{Engine: testbed.Postgres, DB: database})
	return pairOf(t, a, a.AddNode(t), nil)
}

func pairOf(t *testing.T, a, b *testbed.Server, settings args) pair {
	t.Helper()
	team := a.NewTeamWith(t, settings, "ada", "bob")
	return pair{team, t, a, b, team.Member("ada"), team.Member("bob")}
}

func write(caller testbed.Caller, key string) {
	caller.Call("write_blackboard", args{"key": key, "value": "v"})
}

func steer(from testbed.Caller, to string) string {
	return from.Call("send_message", args{"to": to, "body": "stop", "mode": "steer"}).Str("id")
}

func cursor(caller testbed.Caller) string { return caller.Call("list_blackboard", nil).Str("cursor") }

func watch(caller testbed.Caller) *testbed.Pending {
	return caller.Park("list_blackboard", args{"watch": true, "since": cursor(caller), "timeout": 280})
}

func sleep(caller testbed.Caller) *testbed.Pending {
	return caller.Park("safe_wait", args{"timeout": 280})
}

func hasReason(t *testing.T, reason string, result obj) obj {
	t.Helper()
	require.Equal(t, reason, result.Str("reason"), "in %s", result)
	return result
}

// sees checks that a watch fired on these keys.
func sees(t *testing.T, result obj, keys ...string) {
	t.Helper()
	require.Equal(t, keys, hasReason(t, "condition", result).Pluck("changes", "key"))
}

func staysParked(t *testing.T, waits ...*testbed.Pending) {
	t.Helper()
	time.Sleep(quiet)
	for _, wait := range waits {
		if wait.Done() {
			t.Fatalf("the wait ended: %s", wait.Response().Body)
		}
	}
}

// session is another program's connection.
type session struct {
	t *testing.T
	*pgx.Conn
}

func connect(t *testing.T, database string) session {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return session{t, conn}
}

func (s session) run(statement string, values ...any) {
	s.t.Helper()
	_, err := s.Exec(s.t.Context(), statement, values...)
	require.NoError(s.t, err)
}

func (s session) count(query string, values ...any) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.QueryRow(s.t.Context(), query, values...).Scan(&n))
	return n
}

func (s session) put(team, key string) {
	s.t.Helper()
	s.run(`INSERT INTO board (team, key, value) VALUES ($1, $2, 'v')`, team, key)
}

const fromSessions = ` FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'teamboard%' `

// awaitBlocked returns once a server's transaction waits for a lock.
func (s session) awaitBlocked() {
	s.t.Helper()
	testbed.Until(s.t, "a server waits for a lock", func() bool { return s.count(`SELECT count(*)`+fromSessions+`AND wait_event_type = 'Lock'`) > 0 })
}
