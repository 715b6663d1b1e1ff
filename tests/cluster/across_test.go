package cluster

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// TestTwoNodesActAsOne begins each thing at one node and ends it at the other.
func TestTwoNodesActAsOne(t *testing.T) {
	t.Parallel()
	actAsOne(t, newPair(t, ""))
}

func TestTwoNodesActAsOneBehindPgBouncer(t *testing.T) {
	t.Parallel()
	direct := testbed.NewDatabase(t)
	a := testbed.StartWith(t, testbed.Config{DB: testbed.NewPgBouncer(t, direct), Args: []string{"--db-direct", direct}})
	b := a.AddNode(t)
	a.DB = direct // for the tests' own SQL
	actAsOne(t, pairOf(t, a, b, nil))
}

func actAsOne(t *testing.T, nodes pair) {
	for name, test := range map[string]func(*testing.T, pair){
		"cursors": cursors, "what was shown": whatWasShown, "steers": steersAndReceipts, "redelivery": redelivery, "holds": holds,
		"followups": followups, "presence": presence, "idempotency": idempotency, "claims": claims,
		"revocation": revocation, "closing": closing, "psql": psql,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, pairOf(t, nodes.a, nodes.b, nil))
		})
	}
}

func cursors(t *testing.T, p pair) {
	since := cursor(p.ada)
	parked := p.ada.On(p.b).Park("list_blackboard", args{"watch": true, "since": since})
	write(p.bob, "k")
	first := parked.Result()
	sees(t, first, "k")
	require.Equal(t, first.Get("changes"), p.ada.Call("list_blackboard", args{"watch": true, "since": since}).Get("changes"))
	hasReason(t, "timeout", p.ada.Call("list_blackboard", args{"watch": true, "since": first.Str("cursor"), "timeout": brief}))
}

func whatWasShown(t *testing.T, p pair) {
	here, there := p.ada, p.ada.On(p.b)
	for i := range 5 {
		key := fmt.Sprint("k", i)
		write(p.bob, key)
		sees(t, here.Call("list_blackboard", args{"watch": true}), key)
		hasReason(t, "timeout", there.Call("list_blackboard", args{"watch": true, "timeout": brief}))
		here, there = there, here
	}
}

func steersAndReceipts(t *testing.T, p pair) {
	here, there, bystander := sleep(p.ada), p.ada.On(p.b).Go("safe_wait", nil), sleep(p.bob.On(p.b))
	parked := connect(t, p.a.DB)
	testbed.Until(t, "both waits are parked", func() bool {
		return parked.count(`SELECT count(*) FROM waits w JOIN teams t ON t.id = w.team_id WHERE t.name = $1 AND ended_at = 0`, p.Name) == 3
	})
	id := steer(p.Lead, "ada")
	require.Equal(t, id, hasReason(t, "steer", here.Result()).Str("steers.0.id"))
	require.Equal(t, id, hasReason(t, "steer", there.Result()).Str("steers.0.id"))
	require.Equal(t, "delivered", p.Lead.On(p.b).Call("message_get", args{"id": id}).Str("recipients.0.state"))

	receipt := p.Lead.Park("message_get", args{"id": id, "watch": true})
	require.Nil(t, p.ada.On(p.b).Call("ack_messages", args{"ids": id}).Get("warnings"))
	require.Equal(t, "consumed", hasReason(t, "condition", receipt.Result()).Str("recipients.0.state"))
	require.Nil(t, p.ada.Call("task_list", nil).Get("steers"))
	staysParked(t, bystander)
}

func redelivery(t *testing.T, p pair) {
	id := steer(p.Lead, "ada")
	began := time.Now()
	hasReason(t, "steer", p.ada.Call("safe_wait", nil))
	again := hasReason(t, "steer", p.ada.On(p.b).Call("safe_wait", nil))
	require.Equal(t, id, again.Str("steers.0.id"))
	require.Greater(t, time.Since(began), 990*time.Millisecond, "the other node did not know that the steer had ended a wait")
}

func holds(_ *testing.T, p pair) {
	id := p.Lead.Call("send_message", args{"to": "ada", "body": "stop", "hold": true}).Str("id")
	p.ada.On(p.b).Fail("steer_pending", "write_blackboard", args{"key": "k", "value": "v"})
	p.ada.Call("write_blackboard", args{"key": "k", "value": "v", "ack": id})
}

// race makes the same call at both nodes at once.
func race(p pair, here, there testbed.Caller, tool string, given args) (obj, obj) {
	first, second := here.Go(tool, given), there.On(p.b).Go(tool, given)
	return first.Response().JSON(), second.Response().JSON()
}

func followups(t *testing.T, p pair) {
	for range 10 {
		id := p.bob.Call("send_message", args{"to": "ada", "body": "news"}).Str("id")
		here, there := race(p, p.ada, p.ada, "read_messages", nil)
		require.Equal(t, []string{id}, append(here.Pluck("messages", "id"), there.Pluck("messages", "id")...))
	}
}

func presence(t *testing.T, p pair) {
	adaAt := func(node *testbed.Server) obj {
		ada := p.User.On(node).Call("team_status", nil).Find("members", "name", "ada")
		delete(ada, "last_seen") // stored lazily, so another node's may be older
		return ada
	}
	parked := p.ada.Park("safe_wait", args{"keys": "plan"})
	p.ada.On(p.b).AwaitPresence("waiting")
	require.Contains(t, adaAt(p.b).Str("waiting_for"), "plan")
	require.Equal(t, adaAt(p.a), adaAt(p.b))
	write(p.bob.On(p.b), "plan")
	hasReason(t, "condition", parked.Result())
	require.Equal(t, "active", adaAt(p.b).Str("presence"))

	parked = sleep(p.ada)
	p.ada.On(p.b).AwaitPresence("waiting")
	parked.HangUp()
	p.ada.On(p.b).AwaitPresence("active")
}

func idempotency(t *testing.T, p pair) {
	for i := 1; i <= 10; i++ {
		here, there := race(p, p.ada, p.ada, "write_blackboard", args{"key": "k", "value": "line", "mode": "append", "idempotency_key": fmt.Sprint(i)})
		require.Equal(t, i, here.Int("version"))
		require.Equal(t, i, there.Int("version"))
	}
	p.ada.On(p.b).Fail("invalid_argument", "write_blackboard", args{"key": "other", "value": "v", "idempotency_key": "1"})

	name, operator := testbed.UniqueName(), p.a.Operator(t)
	here, there := race(p, operator, operator, "team_create", args{"name": name, "idempotency_key": name})
	require.Equal(t, []string{name, name}, []string{here.Str("team"), there.Str("team")})
}

func claims(t *testing.T, p pair) {
	for range 10 {
		id := p.Lead.Call("task_create", args{"subject": "s"}).Str("task.id")
		here, there := race(p, p.ada, p.bob, "task_claim", args{"task_id": id})
		require.ElementsMatch(t, []string{"", "task_taken"}, []string{here.Str("error.code"), there.Str("error.code")})
	}
}

func revocation(t *testing.T, p pair) {
	for _, kind := range []args{{"kind": "member", "member": "ada"}, {"kind": "viewer"}, {"kind": "viewer", "team": "*"}} {
		token := p.User.Call("token_create", kind)
		holder := p.User.On(p.b)
		holder.Token = token.Str("token")
		stream, err := holder.Open(t.Context(), http.MethodGet, "/v1/teams/"+p.Name+"/events", "")
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, stream.StatusCode)
		parked := holder.Go("safe_wait", args{"keys": "never", "timeout": 280})
		staysParked(t, parked)

		p.User.Call("token_revoke", args{"id": token.Str("id")})
		holder.Fail("unauthenticated", "task_list", nil)
		require.Equal(t, "unauthenticated", parked.Response().Code())
		giveUp := time.AfterFunc(testbed.Patience, func() { stream.Body.Close() })
		_, err = io.ReadAll(stream.Body)
		giveUp.Stop()
		require.NoError(t, err, "the stream did not end")
	}
}

func closing(t *testing.T, p pair) {
	ada, bob := sleep(p.ada.On(p.b)), sleep(p.bob.On(p.b))
	p.Lead.Call("shutdown_request", args{"member_name": "ada"})
	hasReason(t, "closed", ada.Result())
	p.Lead.Call("team_delete", nil)
	hasReason(t, "closed", bob.Result())
	p.bob.On(p.b).Fail("team_closed", "write_blackboard", args{"key": "k", "value": "v"})
}

func psql(t *testing.T, p pair) {
	run := func(statement string) string {
		out, err := p.a.SQL(t, fmt.Sprintf(statement, p.Name))
		require.NoError(t, err, out)
		return out
	}
	here, there := watch(p.ada), watch(p.bob.On(p.b))
	run(`INSERT INTO board (team, key, value, written_by) VALUES ('%s', 'ci/status', 'green', 'ci');`)
	sees(t, here.Result(), "ci/status")
	sees(t, there.Result(), "ci/status")
	require.Equal(t, "green|1|ci", run(`SELECT value, version, written_by FROM board WHERE team = '%s';`))

	// Each node hears of this commit, and one acts on it.
	settled := p.Lead.On(p.b).Park("safe_wait", args{"members": "ada"})
	run(`UPDATE roster SET status = 'done', note = 'shipped' WHERE team = '%s' AND member = 'ada';`)
	require.Equal(t, "shipped", hasReason(t, "condition", settled.Result()).Str("met.0.note"))
	p.toldOnce("subagent-settled")
}

// toldOnce waits for the lead's notice from a source, and checks that no second follows.
func (p pair) toldOnce(source string) {
	p.t.Helper()
	viewer := p.Viewer()
	notices := func() (n int) {
		for _, message := range viewer.Call("read_messages", args{"show": "all"}).List("messages") {
			if message.Str("source") == source && message.Str("to") == "lead" {
				n++
			}
		}
		return n
	}
	testbed.Until(p.t, "the lead has a notice from "+source, func() bool { return notices() > 0 })
	time.Sleep(quiet)
	require.Equal(p.t, 1, notices())
}

func TestWatcherThatChangesNodeSeesEachWriteOnce(t *testing.T) {
	t.Parallel()
	const writers, each = 8, 250
	p := newPair(t, "")
	nodes := []*testbed.Server{p.a, p.b, p.a.AddNode(t)}
	since := cursor(p.User)
	var writing sync.WaitGroup
	defer writing.Wait()
	for w := range writers {
		writing.Go(func() {
			for i := range each {
				response, err := p.Lead.On(nodes[(w+i)%len(nodes)]).Try(t.Context(), "write_blackboard", args{"key": fmt.Sprint(w, "/", i), "value": "v"})
				if err != nil || response.Status != http.StatusOK {
					t.Errorf("a write failed: %v %s", err, response.Body)
					return
				}
			}
		})
	}

	// ada passes her cursor on. bob passes none: the nodes must know what he has been shown.
	var byAda, byBob []string
	for call := 0; len(byAda) < writers*each || len(byBob) < writers*each; call++ {
		node := nodes[call%len(nodes)]
		if len(byAda) < writers*each {
			result := p.ada.On(node).Call("list_blackboard", args{"watch": true, "since": since})
			since, byAda = result.Str("cursor"), append(byAda, result.Pluck("changes", "key")...)
		}
		if len(byBob) < writers*each {
			byBob = append(byBob, p.bob.On(node).Call("list_blackboard", args{"watch": true}).Pluck("changes", "key")...)
		}
	}
	require.Equal(t, byAda, byBob)
	require.Len(t, byAda, writers*each)
	next := make([]int, writers)
	for _, key := range byAda {
		var w, i int
		_, err := fmt.Sscanf(key, "%d/%d", &w, &i)
		require.NoError(t, err)
		require.Equal(t, next[w], i, "in the writes of writer %d", w)
		next[w]++
	}
}
