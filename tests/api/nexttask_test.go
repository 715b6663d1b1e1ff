package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const adviceToStop = `set_status(status: "done")`

func endAndClaim(id string, more args) args {
	return with(args{"task_id": id, "status": "completed", "claim_next": true}, more)
}

func TestNobodyIsSentAwayFromWorkThatItHas(t *testing.T) {
	cameBack := func(more args) func(t *testing.T, c crew) {
		return func(t *testing.T, c crew) {
			first := c.submitted("lead")
			second := c.lead.newTask("two", nil)
			c.lead.newTask("three", nil)
			c.ada.claim(second)
			c.lead.judge(first, "reject", "use tabs")
			c.ada.Call("task_list", nil)
			text := c.ada.Text("task_update", endAndClaim(second, more))
			require.Contains(t, text, "Your next task is back from review:\nTask "+first)
			require.Contains(t, text, "> use tabs")
		}
	}
	cases{
		"the next task is one that came back from review": cameBack(nil),
		"also with watch": cameBack(args{"watch": true}),
		"the last task comes back during the wait": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", args{"review": "lead"})
			c.ada.claim(id)
			wait := c.ada.Park("task_update", endAndClaim(id, args{"watch": true}), "Accept", "text/plain")
			c.lead.judge(id, "reject", "use tabs")
			text := wait.Response().Body
			require.NotContains(t, text, adviceToStop)
			require.Equal(t, 1, strings.Count(text, "use tabs"), text)
		},
		"a task in progress": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", nil)
			c.ada.claim(id)
			has(t, c.ada.Call("task_claim", nil), args{"task": nil, "unfinished": id})
			text := c.ada.Text("task_claim", nil)
			require.Contains(t, text, "You still have "+id)
			require.NotContains(t, text, adviceToStop)
		},
		"a task in progress that others wait for": func(t *testing.T, c crew) {
			first := c.lead.newTask("one", nil)
			second := c.lead.newTask("two", nil)
			c.lead.newTask("three", args{"blocked_by": second})
			c.ada.claim(first)
			c.ada.claim(second)
			result := c.ada.Call("task_update", endAndClaim(first, args{"watch": true}))
			has(t, result, args{"reason": "condition", "unfinished": second})
		},
		"a review that is still to come": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", args{"review": "bob"})
			c.ada.claim(id)
			wait := c.bob.Park("task_update", endAndClaim(c.lead.newTask("two", nil), args{"watch": true}))
			c.ada.move(id, "completed")
			require.Contains(t, endsWith(t, "steer", wait).Str("steers.0.body"), "task_review")
		},
		"the lead has yet to finish": func(t *testing.T, c crew) {
			text := c.lead.Text("task_update", endAndClaim(c.lead.newTask("one", nil), nil))
			require.Contains(t, text, "team_finish")
			require.NotContains(t, text, adviceToStop)
		},
	}.run(t)
}

func TestAnInterruptedWaitForTheNextTaskSaysHowToGoOn(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		first := c.lead.newTask("one", nil)
		c.lead.newTask("later", args{"blocked_by": c.lead.newTask("bob's", args{"owner": "bob"})})
		c.lead.steer("ada", "use tabs")
		require.Contains(t, c.ada.Text("task_update", endAndClaim(first, args{"watch": true})), "task_claim(watch: true)")
	})
}

func TestARepeatedCompletionClaimsNothingMore(t *testing.T) {
	once := args{"watch": true, "idempotency_key": "k"}
	cases{
		"after the first found that none can come": func(t *testing.T, c crew) {
			call := endAndClaim(c.lead.newTask("one", nil), once)
			has(t, c.ada.Call("task_update", call), args{"reason": "condition", "more_to_come": false})
			c.lead.newTask("two", nil)
			has(t, c.ada.Call("task_update", call), args{"reason": "condition", "more_to_come": false, "next": nil})
		},
		"while the first still waits": func(t *testing.T, c crew) {
			call := endAndClaim(c.lead.newTask("one", nil), once)
			bobs := c.lead.newTask("bob's", args{"owner": "bob"})
			next := c.lead.newTask("two", args{"blocked_by": bobs})
			other := c.lead.newTask("three", args{"blocked_by": bobs})
			first := c.ada.Park("task_update", call)
			repeat := c.ada.Go("task_update", call)
			staysParked(t, first, repeat)
			c.bob.move(bobs, "completed")
			has(t, first.Result(), args{"next.id": next})
			has(t, repeat.Result(), args{"next.id": next})
			has(t, c.lead.task(other), args{"status": "pending"})
		},
	}.run(t)
}

func TestATaskInReviewKeepsItsPathsWhenItsOwnerIsDone(t *testing.T) {
	onCrew(t, func(_ *testing.T, c crew) {
		first := c.lead.newTask("one", args{"paths": "a.go", "review": "lead"})
		second := c.lead.newTask("two", args{"paths": "a.go"})
		c.ada.claim(first)
		c.ada.move(first, "completed")
		c.ada.setStatus("done")
		c.bob.Fail("reserved", "task_claim", args{"task_id": second})
		c.lead.judge(first, "accept", "")
		c.bob.claim(second)
	})
}

func TestATaskKeepsItsPathsWhenItsOwnerReleasesTheOthers(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.claim(c.lead.newTask("one", args{"paths": "a.go"}))
		c.ada.Call("reserve_paths", args{"paths": "go.mod"})
		has(t, c.ada.Call("release_paths", nil), args{"paths": []any{"go.mod"}})
		c.bob.Fail("reserved", "reserve_paths", args{"paths": "a.go"})
		c.ada.Call("release_paths", args{"paths": "a.go"})
		c.bob.Call("reserve_paths", args{"paths": "a.go"})
	})
}

func TestAStallNamesThePathThatHoldsATaskUp(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"stall_after": 0.1})
		c.ada.Call("reserve_paths", args{"paths": "a.go"})
		free := c.lead.newTask("one", args{"paths": "a.go"})
		bobs := c.lead.newTask("two", args{"paths": "a.go", "owner": "bob"})
		c.ada.setStatus("idle")
		c.bob.setStatus("idle")
		why := hasReason(t, "steer", c.lead.Call("safe_wait", args{"tasks": free})).Str("steers.0.body")
		require.Contains(t, why, free+" waits for a.go, which ada has reserved")
		require.Contains(t, why, bobs+" waits for a.go, which ada has reserved")
		require.NotContains(t, why, "ready")
	})
}
