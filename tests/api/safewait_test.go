package api

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSafeWaitConditions(t *testing.T) {
	cases{
		"a key": func(t *testing.T, c crew) {
			wait := c.lead.Park("safe_wait", args{"keys": []string{"schema", "never"}})
			c.ada.write("schema2", "v")
			staysParked(t, wait)
			c.ada.write("schema", "three tables")
			result := endsWith(t, "condition", wait)
			has(t, result, args{"met.0.type": "key", "met.0.name": "schema", "met.0.value": "three tables", "pending.0.type": "key", "pending.0.name": "never"})

			hasReason(t, "condition", c.lead.Call("safe_wait", args{"keys": "schema"}))
			c.lead.Call("delete_blackboard", args{"key": "schema"})
			hasReason(t, "timeout", c.lead.Call("safe_wait", args{"keys": "schema", "timeout": brief}))
		},
		"any key with a prefix": func(t *testing.T, c crew) {
			c.ada.write("results", "v")
			wait := c.lead.Park("safe_wait", args{"keys": "results/*"})
			c.ada.write("results/ada", "42")
			has(t, endsWith(t, "condition", wait), args{"met.0.value": "42", "pending": nil})
		},
		"a task, however it ends": func(t *testing.T, c crew) {
			for _, status := range []string{"completed", "failed", "cancelled"} {
				task := c.lead.newTask("survey", nil)
				wait := c.bob.Park("safe_wait", args{"tasks": task})
				c.ada.claim(task)
				c.lead.Call("task_update", args{"task_id": task, "status": status, "technical_note": "see the log"})
				has(t, endsWith(t, "condition", wait).Obj("met.0"), args{"type": "task", "name": task, "value": status, "note": "see the log"})
			}
		},
		"a member, however it settles": func(t *testing.T, c crew) {
			for _, status := range []string{"done", "failed"} {
				c.ada.setStatus("blocked")
				wait := c.bob.Park("safe_wait", args{"members": "@Ada"})
				c.ada.Call("set_status", args{"status": status, "note": "see the log"})
				has(t, endsWith(t, "condition", wait).Obj("met.0"), args{"type": "member", "name": "ada", "value": status, "note": "see the log"})
			}
			c.ada.setStatus("busy")
			wait := c.bob.Park("safe_wait", args{"members": "ada"})
			c.lead.Call("shutdown_request", args{"member_name": "ada"})
			has(t, endsWith(t, "condition", wait), args{"met.0.value": "removed"})
		},
		"a message, which it delivers": func(t *testing.T, c crew) {
			wait := c.ada.Park("safe_wait", args{"messages": true})
			id := c.bob.followup("ada", "hello")
			has(t, endsWith(t, "condition", wait), args{"met.0.type": "message", "messages.0.id": id, "messages.0.body": "hello", "unread": nil})
			require.Equal(t, "delivered", c.bob.stateOf(id))
			hasReason(t, "timeout", c.ada.Call("safe_wait", args{"messages": true, "timeout": brief}))
		},
		"all of them": func(t *testing.T, c crew) {
			task := c.lead.newTask("survey", nil)
			all := args{"keys": "k", "tasks": task, "members": "ada", "messages": true, "match": "all"}
			c.ada.write("k", "v")
			partly := hasReason(t, "timeout", c.bob.Call("safe_wait", with(all, args{"timeout": brief})))
			require.Equal(t, []string{"key"}, partly.Pluck("met", "type"))
			require.ElementsMatch(t, []string{"task", "member", "message"}, partly.Pluck("pending", "type"))

			wait := c.bob.Park("safe_wait", all)
			c.ada.followup("bob", "nearly")
			c.ada.move(task, "completed")
			testbed.Until(t, "bob waits only for what is left", func() bool { return c.user.member("bob").Str("waiting_for") == "member ada" })
			c.ada.setStatus("done")
			result := endsWith(t, "condition", wait)
			require.Len(t, result.List("met"), 4)
			has(t, result, args{"pending": nil, "messages.0.body": "nearly"})
		},
		"none: a sleep that a steer can end": func(t *testing.T, c crew) {
			hasReason(t, "timeout", c.ada.Call("safe_wait", args{"timeout": brief, "match": "all"}))
			wait := c.ada.Park("safe_wait", args{"note": "letting the build finish"})
			require.Contains(t, c.bob.member("ada").Str("waiting_for"), "letting the build finish")
			c.lead.steer("ada", "wake up")
			endsWith(t, "steer", wait)
		},
		"a task or member that does not exist is an error at once": func(t *testing.T, c crew) {
			c.ada.write("k", "v")
			says(t, c.lead.Fail("not_found", "safe_wait", args{"keys": "k", "tasks": "t9"}), "t9")
			says(t, c.lead.Fail("not_found", "safe_wait", args{"keys": "k", "members": "adda"}), "adda", "ada")
			says(t, c.lead.Fail("invalid_argument", "safe_wait", args{"match": "most"}), "any", "all")
		},
	}.run(t)
}

func TestDoneNoticeWaitsForTheOutcomeButAFailureDoesNot(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		wait := c.lead.Park("safe_wait", args{"keys": "never"})
		c.ada.setStatus("done")
		staysParked(t, wait)
		c.bob.setStatus("failed")
		require.Equal(t, []string{"subagent-settled", "subagent-settled"}, endsWith(t, "steer", wait).Pluck("steers", "source"))

		sleep := c.lead.Park("safe_wait", nil)
		c.bob.setStatus("done")
		endsWith(t, "steer", sleep)
	})
}

func TestLeadOfEightWakesOnce(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		names := numbered("worker%d", 8)
		team := s.NewTeam(t, names...)
		wait := team.Lead.Park("safe_wait", args{"members": names, "match": "all", "timeout": 280})
		for _, name := range names {
			require.False(t, wait.Done())
			worker := agent{team.Member(name), t}
			worker.setStatus("busy")
			for i := range 20 {
				worker.write(fmt.Sprintf("%s/%d", name, i), "v")
			}
			worker.setStatus("done")
		}
		result := endsWith(t, "condition", wait)
		require.Equal(t, names, result.Pluck("met", "name"))
		require.Len(t, result.List("steers"), 8, "the notices come with the result")
		hasReason(t, "timeout", team.Lead.Call("safe_wait", args{"timeout": brief}))
	})
}
