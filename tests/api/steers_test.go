package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSteerEndsEveryWaitOfItsRecipient(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.bob.Call("reserve_paths", args{"paths": "src"})
		sent := c.ada.followup("bob", "unread")
		c.ada.Call("team_status", nil)
		waits := map[string]*testbed.Pending{}
		for tool, given := range map[string]args{
			"list_blackboard": {"watch": true}, "team_status": {"watch": true}, "read_messages": {"watch": true},
			"task_claim": {"watch": true}, "reserve_paths": {"watch": true, "paths": "src"}, "safe_wait": {"keys": "never"},
			"message_get": {"watch": true, "id": sent}, "ask": {"to": "user", "body": "may I?"},
		} {
			waits[tool] = c.ada.Go(tool, given)
		}
		c.ada.AwaitPresence("waiting")
		other := c.bob.Park("safe_wait", nil)
		staysParked(t, other)

		id := c.lead.steer("ada", "stop")
		for tool, wait := range waits {
			require.Equal(t, []string{id}, endsWith(t, "steer", wait).Pluck("steers", "id"), tool)
		}
		staysParked(t, other)
	})
}

func TestSteerWithNoWaitParkedEndsTheNext(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.steer("ada", "stop")
		require.Equal(t, "queued", c.lead.stateOf(id))
		has(t, c.ada.Call("task_list", nil), args{"steers.0.id": id})
		require.Equal(t, "delivered", c.lead.stateOf(id))
		hasReason(t, "steer", c.ada.Call("safe_wait", args{"timeout": 0.001}))

		acked := c.lead.steer("bob", "stop")
		c.bob.Call("task_list", nil)
		has(t, hasReason(t, "timeout", c.bob.Call("safe_wait", args{"timeout": brief, "ack": acked})), args{"steers": nil})
		receipt := c.lead.Call("message_get", args{"id": acked}).Obj("recipients.0")
		has(t, receipt, args{"member": "bob", "state": "consumed"})
		require.False(t, isTime(t, receipt.Str("consumed_at")).Before(isTime(t, receipt.Str("delivered_at"))))
	})
}

func TestIgnoredSteerIsDueAgainLaterEachTime(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.steer("ada", "stop")
		began := time.Now()
		for _, earliest := range []time.Duration{0, time.Second, 5 * time.Second} {
			has(t, hasReason(t, "steer", c.ada.Call("safe_wait", nil)), args{"steers.0.id": id})
			require.GreaterOrEqual(t, time.Since(began), earliest-10*time.Millisecond)
		}
		has(t, hasReason(t, "timeout", c.ada.Call("safe_wait", args{"timeout": brief})), args{"steers.0.id": id})
	})
}

func TestSteerSurvivesKill(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		shown := c.user.steer("bob", "stop")
		hasReason(t, "steer", c.bob.Call("safe_wait", nil))
		queued := c.user.steer("ada", "stop")
		s.Kill(t)
		s.Restart(t)
		has(t, hasReason(t, "steer", c.ada.Call("safe_wait", nil)), args{"steers.0.id": queued})
		has(t, hasReason(t, "steer", c.bob.Call("safe_wait", nil)), args{"steers.0.id": shown})
	})
}

func TestSteerSurvivesAHangUp(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Park("safe_wait", nil).HangUp()
		c.ada.AwaitPresence("active")
		id := c.user.steer("ada", "stop")
		require.Equal(t, "queued", c.user.stateOf(id))
		has(t, hasReason(t, "steer", c.ada.Call("safe_wait", nil)), args{"steers.0.id": id})

		// Here the server answers, or not, just as the client goes.
		lost := c.bob.Park("safe_wait", nil)
		id = c.user.steer("bob", "stop")
		lost.HangUp()
		has(t, hasReason(t, "steer", c.bob.Call("safe_wait", nil)), args{"steers.0.id": id})
	})
}

func TestReceiptNeverLies(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		unseen, theirs := c.lead.steer("ada", "stop"), c.lead.steer("bob", "stop")
		c.bob.Call("team_status", nil)
		result := c.ada.Call("ack_messages", args{"ids": []string{unseen, theirs, "m999", "nonsense"}})
		for _, id := range []string{unseen, theirs, "m999", "nonsense"} {
			require.True(t, containsText(result, "warnings", id), "a warning names %s in %s", id, result)
		}
		has(t, result, args{"steers.0.id": unseen})
		require.Equal(t, "delivered", c.lead.stateOf(unseen))
		require.Equal(t, "delivered", c.lead.stateOf(theirs))

		for range 2 {
			has(t, c.ada.Call("ack_messages", args{"ids": unseen}), args{"steers": nil, "warnings": nil})
		}
	})
}

func TestReplacedSteerIsNotShownAgain(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		replace := func(old string) args { return args{"to": "ada", "body": "use v3", "mode": "steer", "replaces": old} }
		old := c.lead.hold("ada", "use v2")
		c.ada.Call("team_status", nil)
		c.bob.Go("send_message", replace(old)).Response()
		require.Equal(t, "delivered", c.lead.stateOf(old), "only its sender replaces a message")

		fresh := c.lead.Call("send_message", replace(old)).Str("id")
		require.Equal(t, "replaced", c.lead.stateOf(old))
		shown := c.ada.Call("write_blackboard", args{"key": "k", "value": "v"}).Pluck("steers", "id")
		require.Contains(t, shown, fresh)
		require.NotContains(t, shown, old)

		c.ada.Call("ack_messages", args{"ids": fresh})
		c.lead.Call("send_message", replace(fresh))
		require.Equal(t, "consumed", c.lead.stateOf(fresh))
	})
}

func TestSteerFromAnUnlistedSourceBecomesAFollowup(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"steer_sources": []string{"user"}})
		wait := c.lead.Park("safe_wait", nil)
		sent := c.ada.Call("send_message", args{"to": "lead", "body": "stop", "mode": "steer"})
		require.Contains(t, sent.Str("warnings.0"), "followup")
		c.bob.setStatus("failed")
		staysParked(t, wait)
		c.user.steer("lead", "stop")
		has(t, endsWith(t, "steer", wait), args{"unread": 2, "steers.0.source": "user", "steers.1": nil})
		require.Equal(t, []string{"followup", "followup"}, c.lead.Call("read_messages", nil).Pluck("messages", "mode"))
	})
}

func TestNoticeIsConsumedByDelivery(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Call("set_status", args{"status": "failed", "note": "no disk"})
		notice := c.lead.Call("task_list", nil).Obj("steers.0")
		has(t, notice, args{"source": "subagent-settled", "mode": "steer"})
		require.Regexp(t, `(?s)ada.*failed.*no disk`, notice.Str("body"))
		require.Equal(t, "consumed", c.user.stateOf(notice.Str("id")))
		has(t, hasReason(t, "timeout", c.lead.Call("safe_wait", args{"timeout": brief})), args{"steers": nil})
		require.Empty(t, c.bob.received("subagent-settled"), "only the lead is told")
	})
}

func TestHoldStopsWritesUntilConsumed(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.bob.Fail("forbidden", "send_message", args{"to": "ada", "body": "stop", "hold": true})
		task := c.lead.newTask("survey", nil)
		id := c.user.hold("ada", "do not touch the schema")

		// An ack of a hold that it has not seen gets the agent nowhere.
		refusal := c.ada.Fail("steer_pending", "write_blackboard", args{"key": "k", "value": "v", "ack": id})
		require.Contains(t, refusal.String(), "do not touch the schema")
		has(t, c.user.Call("message_get", args{"id": id}), args{"mode": "steer", "hold": true, "recipients.0.state": "delivered"})
		for tool, given := range writesBesidesTalk(task) {
			c.ada.Fail("steer_pending", tool, given)
		}
		require.Empty(t, c.ada.keys())
		c.ada.followup("lead", "why?")
		c.ada.setStatus("blocked")
		c.bob.write("other", "v")

		has(t, c.ada.Call("write_blackboard", args{"key": "k", "value": "v", "ack": id}), args{"version": 1, "steers": nil})

		c.user.hold("lead", "wait")
		for tool, given := range map[string]args{
			"team_add_member": {"name": "cy"}, "shutdown_request": {"member_name": "bob"}, "team_update": {"prompt": "new"},
			"delete_blackboard": {"key": "k"}, "team_delete": nil, "token_create": {"kind": "member", "member": "bob"},
		} {
			c.lead.Fail("steer_pending", tool, given)
		}
	})
}

// writesBesidesTalk are a member's writes that a hold or a pause stops.
func writesBesidesTalk(task string) map[string]args {
	return map[string]args{
		"write_blackboard": {"key": "k", "value": "v"},
		"send_message":     {"to": "bob", "body": "v", "persist_to_blackboard": "k"},
		"task_create":      {"subject": "part", "parent_id": task},
		"task_claim":       {"task_id": task},
		"task_update":      {"task_id": task, "status": "completed"},
		"reserve_paths":    {"paths": "src"},
	}
}

func TestQuestionSentAsAFollowupStillAwaitsItsAnswer(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"steer_sources": "user"})
		id := c.ada.Call("ask", args{"to": "bob", "body": "which port?", "timeout": brief}).Str("id")
		require.Contains(t, c.bob.Text("read_messages", nil), "reply_to")
		wait := c.ada.Park("message_get", args{"id": id, "watch": true})
		c.bob.Call("send_message", args{"reply_to": id, "body": "7700"})
		has(t, endsWith(t, "condition", wait), args{"mode": "followup", "reply.body": "7700"})
	})
}
