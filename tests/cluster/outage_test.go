package cluster

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestNodeKilledMidWatchLosesNothing(t *testing.T) {
	t.Parallel()
	p := newPair(t, "")
	ada, bob := p.ada.On(p.b), p.bob.On(p.b)
	since := cursor(p.ada)
	write(p.User, "acknowledged")
	id := steer(p.Lead, "bob")
	doomed := p.ada.Park("list_blackboard", args{"watch": true, "prefix": "later"})
	ada.AwaitPresence("waiting")
	p.a.Kill(t)
	_, err := doomed.Wait()
	require.Error(t, err)

	write(p.User.On(p.b), "later")
	ada.AwaitPresence("active") // A dead node leaves nobody waiting.
	sees(t, ada.Call("list_blackboard", args{"watch": true, "prefix": "later"}), "later")
	sees(t, ada.Call("list_blackboard", args{"watch": true, "since": since}), "acknowledged", "later")
	require.Equal(t, id, hasReason(t, "steer", bob.Call("safe_wait", nil)).Str("steers.0.id"))
}

func TestCommitThatNobodyAnnouncedIsFound(t *testing.T) {
	t.Parallel()
	team := testbed.Start(t, testbed.Postgres).NewTeam(t, "ada")
	parked := watch(team.Member("ada"))
	// This is what a node leaves that dies between its commit and its NOTIFY.
	connect(t, team.Server.DB).run(`INSERT INTO entries (team_id, key, version, actor, written_by, written_at, value) SELECT id, 'k', 1, 0, 'x', 1, 'v' FROM teams`)
	sees(t, parked.Result(), "k")
}

func TestCutListenerLosesNothing(t *testing.T) {
	t.Parallel()
	admin := testbed.NewDatabase(t)
	p := newPair(t, "")
	foreign, gate := connect(t, p.a.DB), connect(t, admin)
	allowConnections := func(allow string) {
		gate.run(`ALTER DATABASE ` + foreign.Config().Database + ` ALLOW_CONNECTIONS ` + allow)
	}
	watching, sleeping := watch(p.ada.On(p.b)), sleep(p.bob.On(p.b))
	settled := p.Lead.On(p.b).Park("safe_wait", args{"keys": "never", "timeout": 280})
	p.Add(args{"name": "cy"})

	allowConnections("false")
	const listeners = fromSessions + `AND application_name LIKE '%listener'`
	require.Equal(t, 2, foreign.count(`SELECT count(pg_terminate_backend(pid, 30000))`+listeners))
	foreign.put(p.Name, "unheard")
	foreign.run(`UPDATE roster SET status = 'failed' WHERE member = 'cy'`)
	testbed.Until(t, "a steer gets through a pooled connection", func() bool {
		return p.User.Go("send_message", args{"to": "bob", "body": "stop", "mode": "steer"}).Response().Status == http.StatusOK
	})
	require.Zero(t, foreign.count(`SELECT count(*)`+listeners))

	allowConnections("true")
	sees(t, watching.Result(), "unheard")
	hasReason(t, "steer", sleeping.Result())
	require.Contains(t, hasReason(t, "steer", settled.Result()).Str("steer_content"), "failed")
}

func TestNodeTakenForDeadShowsItsWaitsAgain(t *testing.T) {
	t.Parallel()
	p := newPair(t, "")
	sleep(p.ada)
	p.ada.On(p.b).AwaitPresence("waiting")
	// Another node does this if it looks while this one has no listener.
	connect(t, p.a.DB).run(`UPDATE waits SET ended_at = began_at + 1`)
	p.ada.On(p.b).AwaitPresence("waiting")
}

func TestPostgresRestartLosesNothing(t *testing.T) {
	t.Parallel()
	postgres := testbed.NewCluster(t)
	p := newPair(t, postgres.NewDatabase(t))
	ready := func(node *testbed.Server) int {
		return node.Caller(t, "").Request(http.MethodGet, "/readyz", "").Status
	}
	for _, stop := range []func(testing.TB){postgres.Stop, postgres.Crash} {
		since := cursor(p.User)
		write(p.Lead, "before")
		watching, sleeping := watch(p.ada), sleep(p.bob.On(p.b))
		stop(t)
		for _, node := range []*testbed.Server{p.a, p.b} {
			p.Lead.On(node).Fail("unavailable", "task_list", nil)
			p.User.On(node).Fail("unavailable", "write_blackboard", args{"key": "refused", "value": "v"})
			require.Equal(t, http.StatusServiceUnavailable, ready(node))
			require.Equal(t, http.StatusOK, node.Caller(t, "").Request(http.MethodGet, "/healthz", "").Status)
		}
		staysParked(t, watching, sleeping)

		postgres.Start(t)
		connect(t, p.a.DB).put(p.Name, "after") // most likely before the nodes listen again
		require.Equal(t, []int{http.StatusOK, http.StatusOK}, []int{ready(p.a), ready(p.b)})
		sees(t, watching.Result(), "after")
		p.bob.AwaitPresence("waiting")
		id := steer(p.Lead, "bob")
		hasReason(t, "steer", sleeping.Result())
		p.bob.Call("ack_messages", args{"ids": id})
		sees(t, p.User.On(p.b).Call("list_blackboard", args{"watch": true, "since": since}), "before", "after")
	}

	parked := sleep(p.ada)
	postgres.Stop(t)
	require.Zero(t, p.a.Stop(t), "a node stops cleanly without its database")
	require.Equal(t, "unavailable", parked.Response().Code())
}

func TestOutageTakesNobodyOffline(t *testing.T) {
	t.Parallel()
	const offlineAfter = 2 * time.Second
	admin := connect(t, testbed.NewDatabase(t))
	node := testbed.Start(t, testbed.Postgres)
	team, foreign := node.NewTeam(t, "ada"), connect(t, node.DB)
	allowConnections := func(allow string) {
		admin.run(`ALTER DATABASE ` + foreign.Config().Database + ` ALLOW_CONNECTIONS ` + allow)
	}

	// The worst moment of a restart, drawn out: queries work again, but the node does not listen yet.
	allowConnections("false")
	foreign.run(`SELECT pg_terminate_backend(pid, 30000)` + fromSessions + `AND application_name LIKE '%listener'`)
	testbed.Until(t, "a call gets through a pooled connection", func() bool {
		return team.User.Go("team_update", args{"offline_after": offlineAfter.Seconds()}).Response().Status == http.StatusOK
	})
	time.Sleep(offlineAfter + 2*time.Second)
	require.Zero(t, foreign.count(`SELECT count(*) FROM members WHERE offline`))

	allowConnections("true")
	team.Member("ada").AwaitPresence("offline")
}
