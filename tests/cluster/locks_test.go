package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestLateCommitIsNotSkipped(t *testing.T) {
	t.Parallel()
	p := newPair(t, "")
	other, late := p.a.NewTeam(t), connect(t, p.a.DB)
	since := cursor(p.ada)
	late.run("BEGIN")
	late.put(p.Name, "begun first")
	after := p.bob.On(p.b).Go("write_blackboard", args{"key": "begun second", "value": "v"})
	connect(t, p.a.DB).awaitBlocked()
	write(other.Lead, "another team's")

	// A cursor taken while the transaction is open must not pass over it.
	meanwhile := hasReason(t, "timeout", p.ada.Call("list_blackboard", args{"watch": true, "since": since, "timeout": brief})).Str("cursor")
	parked := p.ada.On(p.b).Park("list_blackboard", args{"watch": true, "since": meanwhile})
	late.run("COMMIT")
	after.Result()
	require.Equal(t, "begun first", parked.Result().Str("changes.0.key"))
	sees(t, p.ada.Call("list_blackboard", args{"watch": true, "since": meanwhile}), "begun first", "begun second")
}

func TestLockedTeamHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	database := testbed.NewDatabase(t)
	node := testbed.StartWith(t, testbed.Config{DB: withOption(t, database, "pool_max_conns", "8")})
	locked, free := node.NewTeam(t, "ada"), node.NewTeam(t, "ada")
	holder, other := connect(t, database), connect(t, database)
	hidden, elsewhere := watch(locked.Member("ada")), watch(free.Member("ada"))

	// It takes the lock again before the server can act on its first commit.
	holder.run(`BEGIN; INSERT INTO board (team, key, value) VALUES ('` + locked.Name + `', 'committed', 'v'); COMMIT;
		BEGIN; INSERT INTO board (team, key, value) VALUES ('` + locked.Name + `', 'held', 'v')`)
	var queued []*testbed.Pending
	for range 10 {
		queued = append(queued, locked.Lead.Go("send_message", args{"to": "ada", "body": "news"}), locked.Lead.Go("write_blackboard", args{"key": "k", "value": "v"}))
	}
	other.awaitBlocked()
	sees(t, hidden.Result(), "committed")
	staysParked(t, queued...)

	steered := free.Lead.Park("safe_wait", args{"members": "ada"})
	other.put(free.Name, "by sql")
	sees(t, elsewhere.Result(), "by sql")
	other.run(`UPDATE roster SET status = 'failed' WHERE team = $1 AND member = 'ada'`, free.Name)
	hasReason(t, "condition", steered.Result())
	pair{Team: free, t: t}.toldOnce("subagent-settled")

	// A server gives up on a lock, so had any of this waited for one, these would have failed.
	holder.run("COMMIT")
	for _, call := range queued {
		call.Result()
	}
}

func TestParkedWaitsHoldNoConnection(t *testing.T) {
	t.Parallel()
	database := testbed.NewDatabase(t)
	node := testbed.StartWith(t, testbed.Config{DB: withOption(t, database, "pool_max_conns", "2")})
	team, observer := node.NewTeam(t, "ada"), connect(t, database)
	var waits []*testbed.Pending
	for range 50 {
		waits = append(waits, team.Member("ada").Go("safe_wait", args{"keys": "k", "timeout": 280}))
	}
	testbed.Until(t, "all are parked", func() bool { return observer.count(`SELECT count(*) FROM waits WHERE ended_at = 0`) == len(waits) })
	testbed.Until(t, "no transaction is open", func() bool { return observer.count(`SELECT count(*)`+fromSessions+`AND state <> 'idle'`) == 0 })
	require.LessOrEqual(t, observer.count(`SELECT count(*)`+fromSessions), 3, "the pool and the listener")
	write(team.Lead, "k")
	for _, wait := range waits {
		hasReason(t, "condition", wait.Result())
	}
}
