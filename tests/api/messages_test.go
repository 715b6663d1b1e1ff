package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFollowupIsQueuedThenDelivered(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		sent := c.ada.Call("send_message", args{"to": "bob", "body": "hello", "message_type": "greeting"})
		id := sent.Str("id")
		require.Regexp(t, `^m\d+$`, id)
		has(t, sent, args{"recipients.0.member": "bob", "recipients.0.state": "queued", "recipients.0.presence": "active"})
		receipt := c.ada.Park("message_get", args{"id": id, "watch": true})

		inbox := c.bob.Call("read_messages", nil)
		has(t, inbox.Obj("messages.0"), args{"id": id, "from": "ada", "source": "agent-message", "mode": "followup", "body": "hello", "message_type": "greeting"})
		has(t, inbox, args{"unread": nil})
		isTime(t, inbox.Str("messages.0.sent_at"))
		got := endsWith(t, "condition", receipt)
		has(t, got, args{"id": id, "body": "hello", "recipients.0.state": "delivered", "recipients.0.consumed_at": nil})
		isTime(t, got.Str("recipients.0.delivered_at"))
		has(t, c.bob.Call("read_messages", nil), args{"messages": nil})
	})
}

func TestReadMessagesShows(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		shown := func(show string) []string {
			return c.ada.Call("read_messages", args{"show": show}).Pluck("messages", "id")
		}
		c.lead.followup("bob", "not for ada")
		acked, open := c.lead.steer("ada", "one"), c.lead.steer("ada", "two")
		require.Equal(t, []string{acked, open}, shown("new"))
		c.ada.Call("ack_messages", args{"ids": acked})
		require.Equal(t, []string{open}, shown("unacked"))
		sent := c.ada.followup("bob", "three")
		require.Equal(t, []string{sent, open, acked}, shown("all"))
		require.Empty(t, shown("new"))
	})
}

func TestMessageWatchFiresOnAnUndeliveredOne(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		watch := c.ada.watch("read_messages", nil)
		c.lead.followup("bob", "not for ada")
		staysParked(t, watch)
		c.lead.followup("ada", "hello")
		has(t, endsWith(t, "condition", watch), args{"messages.0.body": "hello"})
		hasReason(t, "timeout", c.ada.glance("read_messages", nil))

		inbox := c.user.Go("read_messages", args{"watch": true})
		c.ada.followup("user", "we are done")
		has(t, endsWith(t, "condition", inbox), args{"messages.0.body": "we are done"})
	})
}

func TestBroadcast(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Fail("forbidden", "send_message", args{"to": "*", "body": "hello"})
		c.add(args{"name": "cy"})
		c.lead.Call("shutdown_request", args{"member_name": "cy"})
		require.ElementsMatch(t, []string{"lead", "ada", "bob"}, c.user.Call("send_message", args{"to": "*", "body": "hello"}).Pluck("recipients", "member"))

		sent := c.lead.Call("send_message", args{"to": "*", "body": "stop", "mode": "steer"})
		require.ElementsMatch(t, []string{"ada", "bob"}, sent.Pluck("recipients", "member"))
		receipt := c.lead.Park("message_get", args{"id": sent.Str("id"), "watch": true})
		for _, member := range []agent{c.ada, c.bob} {
			member.Call("team_status", nil)
			staysParked(t, receipt)
			member.Call("team_status", args{"ack": sent.Str("id")})
		}
		require.Equal(t, []string{"consumed", "consumed"}, endsWith(t, "condition", receipt).Pluck("recipients", "state"))
	})
}

func TestWhoMayGetAMessage(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.ada.followup("bob", "between us")
		for _, who := range []agent{c.ada, c.lead, c.user, c.viewer()} {
			has(t, who.Call("message_get", args{"id": id}), args{"body": "between us", "recipients.0.state": "queued"})
		}
		refused := c.add(args{"name": "cy"}).Go("message_get", args{"id": id}).Response()
		require.Contains(t, []string{"forbidden", "not_found"}, refused.Code())
		c.bob.Call("message_get", args{"id": id})
		require.Equal(t, "delivered", c.ada.stateOf(id), "its text was handed over")
		c.ada.Fail("not_found", "message_get", args{"id": "m999"})
	})
}

func TestMessageIsPersistedToTheBlackboard(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Fail("invalid_argument", "send_message", args{"to": "bob", "body": "lost", "persist_to_blackboard": "../k"})
		c.ada.Call("send_message", args{"to": "bob", "body": "use UTC", "persist_to_blackboard": "decisions/time"})
		has(t, c.lead.read("decisions/time"), args{"value": "use UTC", "written_by": "ada"})
		require.Equal(t, []string{"use UTC"}, c.bob.Call("read_messages", nil).Pluck("messages", "body"))
	})
}

func TestAsk(t *testing.T) {
	cases{
		"waits for the reply that names it": func(t *testing.T, c crew) {
			sleep := c.bob.Park("safe_wait", nil)
			ask := c.ada.Park("ask", args{"to": "bob", "body": "which port?"})
			question := endsWith(t, "steer", sleep).Obj("steers.0")
			has(t, question, args{"mode": "question", "body": "which port?", "from": "ada"})
			c.bob.followup("ada", "by the way")
			staysParked(t, ask)

			reply := c.bob.Call("send_message", args{"to": "ada", "body": "7700", "reply_to": question.Str("id")})
			has(t, reply, args{"steers": nil})
			has(t, endsWith(t, "condition", ask), args{"id": question.Str("id"), "reply.body": "7700", "reply.from": "bob", "unread": 1})
			require.Equal(t, "consumed", c.ada.stateOf(question.Str("id")))
			require.Equal(t, "delivered", c.bob.stateOf(reply.Str("id")))
		},
		"takes the message that replaces an answer": func(t *testing.T, c crew) {
			id := c.ada.Call("ask", args{"to": "bob", "body": "which port?", "timeout": brief}).Str("id")
			wrong := c.bob.Call("send_message", args{"body": "7070", "reply_to": id}).Str("id")
			c.bob.Call("send_message", args{"body": "7700", "replaces": wrong})
			has(t, c.ada.Call("message_get", args{"id": id}), args{"reply.body": "7700"})
		},
		"goes on in message_get after a timeout": func(t *testing.T, c crew) {
			id := hasReason(t, "timeout", c.ada.Call("ask", args{"to": "bob", "body": "which port?", "timeout": brief})).Str("id")
			wait := c.ada.Park("message_get", args{"id": id, "watch": true})
			c.bob.Call("team_status", nil)
			c.bob.Call("ack_messages", args{"ids": id})
			staysParked(t, wait)
			c.bob.Call("send_message", args{"to": "ada", "body": "7700", "reply_to": id})
			has(t, endsWith(t, "condition", wait), args{"reply.body": "7700"})
		},
		"is ended by a steer": func(t *testing.T, c crew) {
			ask := c.ada.Park("ask", args{"to": "bob", "body": "which port?"})
			c.lead.steer("ada", "never mind")
			result := endsWith(t, "steer", ask)
			has(t, result, args{"reply": nil})
			has(t, c.ada.Call("message_get", args{"id": result.Str("id")}), args{"body": "which port?"})
		},
		"shows an open question to the user": func(t *testing.T, c crew) {
			c.lead.Call("team_update", args{"steer_sources": "user"})
			ask := c.ada.Park("ask", args{"to": "user", "body": "may I deploy?"})
			c.bob.followup("user", "no question")
			c.user.Call("read_messages", nil)
			open := c.lead.Call("team_status", nil)
			require.Equal(t, []string{"may I deploy?"}, open.Pluck("needs_user", "body"))
			c.user.Call("send_message", args{"to": "ada", "body": "yes", "reply_to": open.Str("needs_user.0.id")})
			has(t, endsWith(t, "condition", ask), args{"reply.body": "yes", "reply.source": "user"})
			has(t, c.lead.Call("team_status", nil), args{"needs_user": nil})
		},
		"but not once its asker is removed": func(t *testing.T, c crew) {
			ask := c.ada.Park("ask", args{"to": "user", "body": "may I deploy?"})
			c.lead.Call("shutdown_request", args{"member_name": "ada"})
			endsWith(t, "closed", ask)
			has(t, c.lead.Call("team_status", nil), args{"needs_user": nil})
		},
		"takes one recipient": func(_ *testing.T, c crew) {
			c.lead.Fail("invalid_argument", "ask", args{"to": "*", "body": "anyone?"})
			c.lead.Fail("not_found", "send_message", args{"to": "ada", "body": "yes", "reply_to": "m999"})
		},
	}.run(t)
}
