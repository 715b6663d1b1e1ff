package api

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

var appendOnce = args{"key": "log", "value": "line", "mode": "append", "idempotency_key": "once"}

func TestRepeatedCallChangesNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.write("old", "v")
		task := c.lead.newTask("first", nil)
		c.lead.newTask("second", nil)
		c.add(args{"name": "cy"})
		for _, call := range []struct {
			who  agent
			tool string
			args args
		}{
			{c.ada, "write_blackboard", appendOnce},
			{c.lead, "delete_blackboard", args{"key": "old"}},
			{c.ada, "send_message", args{"to": "bob", "body": "hello"}},
			{c.ada, "ask", args{"to": "user", "body": "may I?", "timeout": brief}},
			{c.ada, "set_status", args{"status": "idle"}},
			{c.ada, "task_claim", nil},
			{c.ada, "task_update", args{"task_id": task, "status": "completed"}},
			{c.lead, "task_create", args{"subject": "third"}},
			{c.lead, "task_create_batch", args{"tasks": []args{{"subject": "fourth"}}}},
			{c.ada, "reserve_paths", args{"paths": "src"}},
			{c.ada, "release_paths", args{"paths": "src"}},
			{c.lead, "team_update", args{"prompt": "new"}},
			{c.lead, "shutdown_request", args{"member_name": "cy"}},
			{c.lead, "team_delete", nil},
		} {
			given := with(call.args, args{"idempotency_key": call.tool})
			first := call.who.Call(call.tool, given)
			before := c.user.cursor()
			require.Equal(t, first, call.who.Call(call.tool, given), call.tool)
			require.Equal(t, before, c.user.cursor(), "%s wrote again", call.tool)
		}
	})
}

func TestIdempotencyKeys(t *testing.T) {
	cases{
		"other arguments are refused": func(t *testing.T, c crew) {
			c.ada.Call("write_blackboard", appendOnce)
			says(t, c.ada.Fail("invalid_argument", "write_blackboard", with(appendOnce, args{"value": "other"})), "idempotency_key")
			c.ada.Fail("invalid_argument", "set_status", args{"status": "busy", "idempotency_key": "once"})
			require.Equal(t, "line", c.ada.read("log").Str("value"))
		},
		"each caller has its own": func(t *testing.T, c crew) {
			for i, who := range []agent{c.ada, c.bob, c.user} {
				require.Equal(t, i+1, who.Call("write_blackboard", appendOnce).Int("version"))
			}
		},
		"a refusal does not use one up": func(t *testing.T, c crew) {
			hold := c.lead.hold("ada", "wait")
			c.ada.Fail("steer_pending", "write_blackboard", appendOnce)
			has(t, c.ada.Call("write_blackboard", with(appendOnce, args{"ack": hold})), args{"version": 1})
		},
		"a repeat has today's steers and unread": func(t *testing.T, c crew) {
			old := c.lead.steer("ada", "old")
			c.ada.Call("write_blackboard", appendOnce)
			c.bob.followup("ada", "hello")
			fresh := c.lead.steer("ada", "new")
			repeat := c.ada.Call("write_blackboard", with(appendOnce, args{"ack": old}))
			has(t, repeat, args{"version": 1, "unread": 1})
			require.Equal(t, []string{fresh}, repeat.Pluck("steers", "id"))
		},
		"one holds for 24 hours": func(t *testing.T, c crew) {
			age := func(by time.Duration) int {
				c.sql(fmt.Sprintf("UPDATE replays SET at = at - %d WHERE team_id = (SELECT id FROM teams WHERE name = 'TEAM');", by.Milliseconds()))
				return c.ada.Call("write_blackboard", appendOnce).Int("version")
			}
			require.Equal(t, []int{1, 1, 2}, []int{age(0), age(23 * time.Hour), age(2 * time.Hour)})
		},
		"repeats at the same moment write once": func(t *testing.T, c crew) {
			var calls []*testbed.Pending
			for range 8 {
				calls = append(calls, c.ada.Go("write_blackboard", appendOnce))
			}
			for _, call := range calls {
				has(t, call.Result(), args{"version": 1})
			}
			require.Equal(t, "line", c.ada.read("log").Str("value"))
		},
	}.run(t)
}

func TestRepeatReturnsNewTokens(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, call := range []struct {
			who         agent
			tool, token string
			args        args
		}{
			{c.user.onTeam(""), "team_create", "members.1.token", args{"name": testbed.UniqueName(), "members": []args{{"name": "cy"}}}},
			{c.lead, "team_add_member", "token", args{"name": "cy"}},
			{c.lead, "token_create", "token", args{"kind": "member", "member": "cy"}},
		} {
			given := with(call.args, args{"idempotency_key": c.Name + call.tool})
			first, repeat := call.who.Call(call.tool, given), call.who.Call(call.tool, given)
			require.NotEqual(t, first.Str(call.token), repeat.Str(call.token), call.tool)
			has(t, c.Server.Caller(t, repeat.Str(call.token)).Request("GET", "/v1/whoami", "").JSON(), args{"member": "cy"})
		}
		require.Len(t, c.lead.Call("team_status", nil).List("members"), 4)
	})
}

func TestIdempotencySurvivesKill(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		c.ada.Call("write_blackboard", appendOnce)
		s.Kill(t)
		s.Restart(t)
		has(t, c.ada.Call("write_blackboard", appendOnce), args{"version": 1})
		require.Equal(t, "line", c.ada.read("log").Str("value"))
	})
}
