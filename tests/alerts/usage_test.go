package alerts

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// spend reports a session's totals. A cost of nil is unknown.
func spend(t *testing.T, member testbed.Caller, session string, input, output int, cost any) {
	t.Helper()
	usage := args{"session": session, "input_tokens": input, "output_tokens": output, "cost_usd": cost}
	report(t, member, args{"usage": usage})
}

func used(input, output float64, cost any) testbed.JSON {
	usage := testbed.JSON{"input_tokens": input, "output_tokens": output}
	if cost != nil {
		usage["cost_usd"] = cost
	}
	return usage
}

func TestUsageCountsEachSessionOnce(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		require.Equal(t, used(0, 0, nil), c.User.Call("team_status", nil).Obj("usage"))
		spend(t, c.ada, "first", 100, 10, 0.1)
		spend(t, c.ada, "first", 100, 10, 0.1)
		spend(t, c.ada, "first", 50, 20, 0.05)
		spend(t, c.ada, "first", 100, 20, nil)
		spend(t, c.ada, "second", 1, 2, 0.2)
		require.Equal(t, used(101, 22, 0.3), c.User.Call("team_status", nil).Obj("usage"))

		spend(t, c.bob, "first", 7, 0, nil)
		status := c.bob.Call("team_status", nil)
		require.Equal(t, used(101, 22, 0.3), status.Find("members", "name", "ada").Obj("usage"))
		require.Equal(t, used(7, 0, nil), status.Find("members", "name", "bob").Obj("usage"))
		require.Equal(t, used(0, 0, nil), status.Find("members", "name", "lead").Obj("usage"))
		require.True(t, status.Bool("usage.cost_partial"))
		require.Contains(t, c.Lead.Text("team_status", nil), "Used: 130 tokens, cost $0.30 + unknown.")

		spend(t, c.bob, "first", 7, 0, 0)
		c.Lead.Call("shutdown_request", args{"member_name": "ada"})
		c.Add(args{"name": "ada"})
		status = c.User.Call("team_status", args{"member": "ada"})
		require.Equal(t, used(108, 22, 0.3), status.Obj("usage"))
		require.Equal(t, used(0, 0, nil), status.Obj("members.0.usage"))
	})
}

func TestATaskHasWhatWasUsedOnIt(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		c.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "one"}, {"subject": "two"}, {"subject": "three"}}})
		spend(t, c.ada, "s", 10, 0, 1)
		c.ada.Call("task_claim", nil)
		spend(t, c.ada, "s", 30, 0, 3)
		c.ada.Call("task_update", args{"task_id": "t1", "status": "completed"})
		c.ada.Call("task_claim", nil)
		spend(t, c.ada, "s", 70, 0, 7)
		c.ada.Call("task_update", args{"task_id": "t2", "status": "completed"})
		// The turn that completed the task ends, and then comes one that has no task.
		spend(t, c.ada, "s", 150, 0, 15)
		spend(t, c.ada, "s", 310, 0, 31)

		require.Equal(t, used(20, 0, 2.0), c.bob.Call("task_get", args{"task_id": "t1"}).Obj("task.usage"))
		tasks := c.bob.Call("task_list", nil)
		require.Equal(t, used(120, 0, 12.0), tasks.Obj("tasks.1.usage"))
		require.Nil(t, tasks.Get("tasks.2.usage"))
	})
}

func TestABudgetWarnsAndThenPauses(t *testing.T) {
	onCrew(t, args{"budget_usd": 10}, func(t *testing.T, c crew) {
		spend(t, c.ada, "s", 1, 1, 7.99)
		require.Empty(t, c.alerts())
		spend(t, c.bob, "s", 1, 1, 0.01)
		warning := c.onlyAlert("budget")
		require.Contains(t, warning.Str("text"), "80% of the budget is spent ($8.00 of $10.00)")
		spend(t, c.bob, "s", 1, 1, 1)
		require.Equal(t, warning.Str("id"), c.onlyAlert("budget").Str("id"))

		wait := c.bob.Park("safe_wait", nil)
		spend(t, c.ada, "s", 1, 1, 9)
		require.Contains(t, wait.Result().Str("steer_content"), "budget")
		reached := c.onlyAlert("budget")
		require.NotEqual(t, warning.Str("id"), reached.Str("id"))
		c.ada.Fail("team_paused", "write_blackboard", args{"key": "k", "value": "v"})

		spend(t, c.ada, "s", 1, 1, 10)
		require.Equal(t, reached.Str("id"), c.onlyAlert("budget").Str("id"))
		refusal := c.User.Fail("team_paused", "team_update", args{"paused": false})
		require.Contains(t, refusal.Str("message"), "$11.00 of $10.00")
		c.User.Fail("team_paused", "team_update", args{"paused": false, "budget_usd": 11})

		require.Equal(t, "paused", c.User.Call("team_update", args{"budget_usd": 20}).Str("state"))
		require.Empty(t, c.alerts())
		require.Equal(t, "open", c.User.Call("team_update", args{"paused": false}).Str("state"))
		c.ada.Call("write_blackboard", args{"key": "k", "value": "v"})
		require.Equal(t, []string{"resume"}, c.ada.Call("team_status", nil).Pluck("steers", "message_type"))

		require.Equal(t, "paused", c.User.Call("team_update", args{"budget_usd": 5}).Str("state"))
		require.Equal(t, "open", c.User.Call("team_update", args{"budget_usd": 0, "paused": false}).Str("state"))
		require.Empty(t, c.alerts())
	})
}

func TestABudgetOfTokensBindsAMemberThatReportsNoCost(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		spend(t, c.ada, "s", 500, 0, nil)
		require.Empty(t, c.alerts())
		const cannotBind = "The program of ada reports no cost, so budget_usd cannot bind it. Set budget_tokens too."
		require.Equal(t, []string{cannotBind}, c.User.Call("team_update", args{"budget_usd": 10}).Strings("warnings"))
		require.Equal(t, cannotBind, c.onlyAlert("budget").Str("text"))
		spend(t, c.bob, "s", 100, 0, nil)
		require.Equal(t, []string{"budget", "budget"}, c.kinds())

		c.User.Call("team_update", args{"budget_tokens": 1000})
		require.Empty(t, c.alerts())
		spend(t, c.ada, "s", 500, 400, nil)
		require.Equal(t, "paused", c.User.Call("team_status", nil).Str("state"))
		require.Contains(t, c.onlyAlert("budget").Str("text"), "(1000 of 1000 tokens)")
	})
}

func TestOnlyTheOperatorSetsLimits(t *testing.T) {
	onCrew(t, args{"budget_usd": 10, "budget_tokens": 1000, "loop_brake": true}, func(t *testing.T, c crew) {
		before := c.User.Call("team_status", nil).Obj("settings")
		require.Equal(t, 10, before.Int("budget_usd"))
		token := c.server.Operator(t).Call("token_create", args{"kind": "harness"}).Str("token")
		for setting, off := range (args{"budget_usd": 0, "budget_tokens": 0, "loop_brake": false}) {
			c.Lead.Fail("forbidden", "team_update", args{setting: off})
			c.server.Caller(t, token).Fail("forbidden", "team_create", args{"name": testbed.UniqueName(), setting: off})
			require.NotContains(t, c.Lead.Request("GET", "/v1/tools", "").JSON().String(), setting)
		}
		c.Lead.Call("team_update", args{"prompt": "Spend freely."})
		c.User.Fail("invalid_argument", "team_update", args{"budget_usd": -1})
		c.User.Fail("invalid_argument", "team_update", args{"budget_tokens": -1})
		c.User.Fail("invalid_argument", "team_update", args{"budget_usd": "NaN"})
		require.Equal(t, before, c.User.Call("team_status", nil).Obj("settings"))
	})
}
