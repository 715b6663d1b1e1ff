//go:build unix

package cluster

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestFailoverToACopyThatIsBehind(t *testing.T) {
	t.Parallel()
	postgres := testbed.NewCluster(t)
	p := newPair(t, postgres.NewDatabase(t))
	failOver := postgres.Copy(t)
	testbed.Until(t, "the node is back", func() bool { return ready(t, p.a) == http.StatusOK })
	for range 20 {
		write(p.Lead, "lost")
	}
	lost := cursor(p.User)
	sleeping := sleep(p.ada)
	another := sleep(p.bob) // With one waiter alone, the hub would wake it on a guess.
	watching := watch(p.Lead)
	stream := p.User.GoRequest(http.MethodGet, "/v1/teams/"+p.Name+"/events?since="+lost, "")
	lostToken := p.a.Caller(t, p.User.Call("token_create", args{"member": "ada"}).Str("token"))
	lostToken.Call("team_status", nil)

	failOver()
	// A waiter looks once as its node reconnects. The steer must come after that.
	p.ada.On(p.b).AwaitPresence("waiting")
	staysParked(t, sleeping, another)
	steer(p.Lead, "ada")
	hasReason(t, "steer", sleeping.Result())
	p.User.Fail("cursor_invalid", "list_blackboard", args{"since": lost})

	// These had got further than the log now goes, and would miss the next changes.
	require.Equal(t, "cursor_invalid", watching.Response().Code())
	stream.Response()
	// The lost token's id is given out again.
	p.User.Call("token_create", args{"member": "bob"})
	lostToken.Fail("unauthenticated", "team_status", nil)
}

func TestHungNodeIsTakenOver(t *testing.T) {
	t.Parallel()
	p := newPair(t, "")
	ada := p.ada.On(p.b)
	parked := sleep(p.ada)
	ada.AwaitPresence("waiting")

	require.NoError(t, p.a.Process().Signal(syscall.SIGSTOP))
	ada.AwaitPresence("active")

	require.NoError(t, p.a.Process().Signal(syscall.SIGCONT))
	ada.AwaitPresence("waiting")
	steer(p.Lead.On(p.b), "ada")
	hasReason(t, "steer", parked.Result())
}

func ready(t *testing.T, node *testbed.Server) int {
	return node.Caller(t, "").Request(http.MethodGet, "/readyz", "").Status
}

func TestCommitIsSynchronousWhateverTheDatabasesDefault(t *testing.T) {
	t.Parallel()
	node := testbed.Start(t, testbed.Postgres)
	team := node.NewTeam(t)
	admin := connect(t, node.DB)
	admin.run(`ALTER DATABASE ` + admin.Config().Database + ` SET synchronous_commit = off`)
	admin.run(`ALTER TABLE entries ADD COLUMN committing TEXT DEFAULT current_setting('synchronous_commit')`)
	node.Restart(t)
	team.Lead.Call("write_blackboard", args{"key": "k", "value": "v"})
	require.Equal(t, 1, admin.count(`SELECT count(*) FROM entries WHERE committing = 'on'`))
}

func TestReadOnlyDatabaseIsNotReady(t *testing.T) {
	t.Parallel()
	node := testbed.Start(t, testbed.Postgres)
	team := node.NewTeam(t)
	admin := connect(t, node.DB)
	setReadOnly := func(value string) {
		admin.run(`ALTER DATABASE ` + admin.Config().Database + ` SET default_transaction_read_only = ` + value)
		admin.run(`SELECT pg_terminate_backend(pid, 30000)` + fromSessions)
	}

	setReadOnly("on")
	require.Contains(t, team.Lead.Fail("unavailable", "task_create", args{"subject": "s"}).Str("message"), "read-only")
	require.Equal(t, http.StatusServiceUnavailable, ready(t, node))

	setReadOnly("off")
	require.Equal(t, http.StatusOK, ready(t, node))
}
