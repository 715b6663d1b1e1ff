//go:build unix

package robustness

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/testbed"
)

// These jobs each have a team to themselves, so each knows what it must find, and checks that as it goes.

// as runs part of a job with another caller.
func (c *client) as(caller testbed.Caller, part func()) {
	own := c.caller
	c.caller = caller
	part()
	c.caller = own
}

// reviewTask takes a task through a rejection to its acceptance. However often a call is repeated, that is two rounds.
func reviewTask(team *testbed.Team) job {
	return func(c *client) bool {
		created, _, _ := c.write("task_create", args{"subject": c.unique(), "owner": "ada", "review": "lead"})
		id := created.Str("task.id")
		for _, verdict := range []string{"reject", "accept"} {
			c.as(team.Member("ada"), func() {
				c.write("task_update", args{"task_id": id, "status": "in_progress"})
				answer, _, _ := c.write("task_update", args{"task_id": id, "status": "completed"})
				if answer.Str("task.status") != "in_review" {
					c.fail("a task went past its review: %s", answer)
				}
			})
			c.write("task_review", args{"task_id": id, "verdict": verdict, "note": "a note"})
		}
		answer, _, _ := c.call("task_get", args{"task_id": id})
		verdicts := answer.Pluck("task.rounds", "verdict")
		if answer.Str("task.status") != "completed" || !slices.Equal(verdicts, []string{"reject", "accept"}) {
			c.fail("a round or a verdict was lost or doubled: %s", answer)
		}
		return !c.closing.Load()
	}
}

// reportUsage raises a running total. The team's must follow it exactly, though reports are repeated.
func reportUsage(team *testbed.Team) job {
	total := 0
	return func(c *client) bool {
		total += 1 + c.random.IntN(100)
		c.call("/v1/agent/report", args{"usage": args{"session": "only", "input_tokens": total}})
		c.as(team.User, func() {
			status, _, _ := c.call("team_status", args{})
			if got := status.Int("usage.input_tokens"); got != total {
				c.fail("the team has used %d tokens, and its member has reported %d", got, total)
			}
		})
		return !c.closing.Load()
	}
}

// askTheUser raises an alert, which must stand once until the answer, and not after it.
func askTheUser(team *testbed.Team) job {
	return func(c *client) bool {
		question, _, _ := c.write("ask", args{"to": "user", "body": c.unique(), "wait": false})
		id := question.Str("id")
		expectAlerts := func(want ...string) {
			status, _, _ := c.call("team_status", args{})
			if got := status.Pluck("alerts", "message"); !slices.Equal(got, want) {
				c.fail("the alerts are %s, and should be about %s", fmt.Sprint(status.Get("alerts")), want)
			}
		}
		c.as(team.User, func() {
			expectAlerts(id)
			c.write("send_message", args{"reply_to": id, "body": "yes"})
			expectAlerts()
		})
		return !c.closing.Load()
	}
}
