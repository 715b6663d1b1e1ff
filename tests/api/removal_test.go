package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// replaceAda removes ada, and returns a new member of that name.
func (c crew) replaceAda() agent {
	c.lead.Call("shutdown_request", args{"member_name": "ada"})
	return c.add(args{"name": "ada"})
}

func TestMemberAddedUnderARemovedNameIsNew(t *testing.T) {
	cases{
		"it has none of the old one's messages": func(t *testing.T, c crew) {
			steer := c.user.steer("ada", "never touch the parser")
			sent := c.ada.followup("bob", "between us")
			c.ada.Call("ack_messages", args{"ids": steer})
			c.user.hold("ada", "stop")

			ada := c.replaceAda()
			has(t, ada.Call("briefing", nil), args{"past_steers": nil, "messages": nil, "steers": nil, "status": "starting"})
			has(t, ada.Call("read_messages", args{"show": "all"}), args{"messages": nil})
			ada.Fail("not_found", "message_get", args{"id": steer})
			ada.Fail("not_found", "send_message", args{"replaces": sent, "body": "I take it back"})
			ada.write("k", "v")
			has(t, c.user.Call("message_get", args{"id": steer}), args{"recipients.0.member": "ada"})
		},
		"it gets no reply or correction that was meant for the old one": func(t *testing.T, c crew) {
			question := c.ada.askUser("may I deploy?")
			order := c.lead.followup("ada", "deploy")
			ada := c.replaceAda()
			says(t, c.user.Fail("not_found", "send_message", args{"reply_to": question, "body": "yes"}), "removed")
			says(t, c.lead.Fail("not_found", "send_message", args{"replaces": order, "body": "do not"}), "removed")
			has(t, ada.Call("read_messages", nil), args{"messages": nil})
			has(t, c.user.Call("team_status", nil), args{"needs_user": nil})
		},
		"it has none of the old one's tasks": func(t *testing.T, c crew) {
			task := c.lead.newTask("survey", nil)
			c.ada.claim(task)
			c.ada.move(task, "completed")

			ada := c.replaceAda()
			has(t, ada.Call("task_list", args{"mine_only": true}), args{"tasks": nil})
			ada.Fail("task_taken", "task_update", args{"task_id": task, "technical_note": "mine now"})
			has(t, c.lead.task(task), args{"owner": "ada"})
			has(t, c.lead.move(task, "pending"), args{"owner": nil})
		},
		"it has none of the old one's tokens, idempotency keys or unseen changes": func(t *testing.T, c crew) {
			write := args{"key": "k", "value": "v", "idempotency_key": "first"}
			c.ada.Call("write_blackboard", write)
			c.ada.Call("list_blackboard", nil)
			c.bob.write("before", "v")

			ada := c.replaceAda()
			c.ada.Fail("unauthenticated", "team_status", nil)
			hasReason(t, "timeout", ada.glance("list_blackboard", nil))
			has(t, ada.Call("write_blackboard", write), args{"version": 2})
		},
		"lists and the roster view have the name once": func(t *testing.T, c crew) {
			c.replaceAda()
			ada := c.replaceAda()
			require.ElementsMatch(t, []string{"lead", "ada", "bob"}, ada.Call("team_status", nil).Pluck("members", "name"))

			where := " WHERE team = '" + c.Name + "' AND member = 'ada';"
			rows, err := c.Server.SQL(t, "UPDATE roster SET status = 'busy'"+where+"SELECT status FROM roster"+where)
			require.NoError(t, err, rows)
			require.Equal(t, "busy", rows)
			sent := c.lead.Call("send_message", args{"to": "*", "body": "hello"})
			require.ElementsMatch(t, []string{"ada", "bob"}, sent.Pluck("recipients", "member"))
		},
	}.run(t)
}

func TestRemovedMembersQuestionsAreGoneEverywhere(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		const question = "may I deploy"
		toUser := c.ada.askUser(question)
		c.ada.Call("ask", args{"to": "bob", "body": question, "timeout": 0.001})
		c.ada.followup("user", "my findings")
		c.lead.Call("shutdown_request", args{"member_name": "ada"})

		has(t, c.user.Call("team_status", nil), args{"needs_user": nil})
		unacked := c.user.Call("read_messages", args{"show": "unacked"})
		require.Equal(t, []string{"my findings"}, unacked.Pluck("messages", "body"))
		require.Equal(t, "replaced", c.user.stateOf(toUser))
		has(t, c.bob.Call("briefing", nil), args{"steers": nil, "messages": nil})
		require.NotContains(t, c.user.Request("GET", "/teams/"+c.Name, "").Body, `name="reply_to" value="`+toUser+`"`)
	})
}
