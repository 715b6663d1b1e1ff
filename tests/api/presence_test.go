package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// vanish lets one of ada and bob go offline, and nobody else: the others keep a call parked meanwhile.
// The lead's is one that no notice ends, so what it is told stays queued.
func (c crew) vanish(who agent) {
	who.t.Helper()
	for _, other := range []agent{c.lead, c.ada, c.bob} {
		if other.Name != who.Name {
			defer other.stayPresent()()
		}
	}
	c.user.Call("team_update", args{"offline_after": 0.1})
	who.AwaitPresence("offline")
	c.user.Call("team_update", args{"offline_after": 600})
}

// stayPresent parks a peek, which delivers nothing, and returns the function that hangs it up.
func (a agent) stayPresent() (hangUp func()) {
	a.t.Helper()
	peek := a.GoRequest("POST", "/v1/agent/peek", `{"watch":true,"modes":["question"]}`)
	a.AwaitPresence("waiting")
	return func() {
		peek.HangUp()
		a.AwaitPresence("active")
	}
}

func TestParkedMemberShowsWhatItWaitsFor(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		wait := c.ada.Park("safe_wait", args{"keys": "schema"})
		parked := c.bob.member("ada")
		require.Contains(t, parked.Str("waiting_for"), "schema")
		isTime(t, parked.Str("waiting_since"))

		c.bob.write("schema", "v")
		endsWith(t, "condition", wait)
		c.ada.AwaitPresence("active")
		has(t, c.bob.member("ada"), args{"waiting_for": nil, "waiting_since": nil})

		c.ada.Park("safe_wait", nil).HangUp()
		c.ada.AwaitPresence("active")
	})
}

func TestSilentMemberGoesOffline(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		taken, left := c.lead.newTask("taken", nil), c.lead.newTask("left", nil)
		c.ada.claim(taken)
		c.ada.claim(left)
		c.ada.Call("task_update", args{"task_id": taken, "technical_note": "half done"})
		before := c.user.cursor()
		c.vanish(c.ada)

		told := hasReason(t, "steer", c.lead.Call("safe_wait", nil))
		has(t, told, args{"steers.0.source": "subagent-settled"})
		require.Regexp(t, `ada.*offline`, told.Str("steers.0.body"))
		has(t, c.user.glance("team_status", args{"since": before}).Find("changes", "type", "member.presence"), args{"member": "ada"})
		hasReason(t, "condition", c.bob.Call("safe_wait", args{"members": "ada"}))
		has(t, c.bob.task(taken), args{"status": "pending", "owner": nil, "technical_note": "half done"})
		c.bob.claim(taken)

		back := c.lead.watch("team_status", nil)
		c.ada.Fail("task_taken", "task_update", args{"task_id": taken, "status": "completed"})
		has(t, endsWith(t, "condition", back), args{"changes.0.type": "member.presence", "members.1.presence": "active"})
		require.Contains(t, c.ada.received("system")[0].Str("body"), left, "ada is told what it lost")
		has(t, c.ada.move(left, "completed"), args{"status": "completed", "owner": "ada"})
	})
}

func TestSettledMemberGoesQuietUnremarked(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.setStatus("done")
		before := c.user.cursor()
		c.vanish(c.bob)
		for _, change := range c.user.glance("team_status", args{"since": before}).List("changes") {
			has(t, change, args{"member": "bob"})
		}

		before = c.user.cursor()
		defer c.lead.stayPresent()()
		c.user.Call("team_update", args{"offline_after": 0.05})
		time.Sleep(2 * quiet)
		c.user.Call("team_update", args{"offline_after": 600})
		hasReason(t, "timeout", c.user.glance("team_status", args{"since": before}))
		has(t, c.user.member("lead"), args{"unread": 2})
	})
}

func TestLongParkedWaitTakesNobodyOffline(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", nil)
		c.ada.claim(task)
		wait := c.ada.Park("safe_wait", args{"keys": "go"})
		c.user.Call("team_update", args{"offline_after": 1})
		c.bob.AwaitPresence("offline")
		staysParked(t, wait)

		// The clock starts when the wait ends, not when it began.
		woken := time.Now()
		c.user.write("go", "now")
		endsWith(t, "condition", wait)
		c.ada.AwaitPresence("offline")
		require.GreaterOrEqual(t, time.Since(woken), time.Second)
	})
}

// outage is longer than the time that outageDoesNotCount lets a member be silent.
const outage = 3 * time.Second

func outageDoesNotCount(t *testing.T, suffer func(t *testing.T, s *testbed.Server)) {
	const offlineAfter = 1500 * time.Millisecond
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		began := time.Now()
		c.bob.setStatus("busy")
		c.user.Call("team_update", args{"offline_after": offlineAfter.Seconds()})
		suffer(t, s)
		c.bob.AwaitPresence("offline")
		require.Greater(t, time.Since(began)-outage, offlineAfter*2/3, "bob has its time while the server is up")
	})
}

func TestRestartTakesNobodyOffline(t *testing.T) {
	outageDoesNotCount(t, func(t *testing.T, s *testbed.Server) {
		s.Kill(t)
		time.Sleep(outage)
		s.Restart(t)
	})
}

func TestKilledServerLeavesNobodyWaiting(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	c := newCrew(t, s, nil)
	c.ada.Park("safe_wait", nil)
	s.Kill(t)
	s.Restart(t)
	require.Equal(t, "active", c.ada.Presence())
}
