package api

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestTeamCreate(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		user, name := operator(t, s), testbed.UniqueName()
		for code, bad := range map[string]args{
			"already_exists":   {"members": []args{{"name": "ada"}, {"name": "ADA"}}},
			"invalid_argument": {"members": []args{{"name": "ada"}, {"name": "a/b"}}},
			"too_many":         {"members": []args{{"name": "ada"}, {"name": "bob"}}, "max_members": 2},
		} {
			user.Fail(code, "team_create", with(bad, args{"name": name}))
			user.Fail("not_found", "team_status", args{"team": name})
		}

		created := user.Call("team_create", args{
			"name": name, "prompt": "reach the moon",
			"members": []args{{"name": "ada", "agent": "codex", "instructions": "test it", "skills": []string{"go"}}},
		})
		has(t, created, args{"team": name, "members.0.name": "lead", "members.0.role": "lead", "members.1.name": "ada", "members.1.role": "member"})
		user.Fail("already_exists", "team_create", args{"name": name})

		status := user.withToken(created.Str("members.0.token")).Call("team_status", nil)
		has(t, status, args{
			"team": name, "state": "open", "prompt": "reach the moon", "stall": nil, "needs_user": nil,
			"members.1.name": "ada", "members.1.role": "member", "members.1.status": "starting", "members.1.agent": "codex",
			"settings.write_policy": "open", "settings.max_members": 1000, "settings.offline_after": 600, "settings.stall_after": 30,
		})
		require.ElementsMatch(t, []string{"user", "lead", "agent-message", "subagent-settled", "system"}, status.Strings("settings.steer_sources"))
	})
}

func TestTeamGrows(t *testing.T) {
	cases{
		"a new member gets its prompt, and the others the news": func(t *testing.T, c crew) {
			added := c.lead.Call("team_add_member", args{"name": "cy", "prompt": "start with the parser", "notify": "cy has joined"})
			has(t, added, args{"name": "cy", "role": "member"})
			inbox := c.ada.withToken(added.Str("token")).Call("read_messages", nil)
			require.Equal(t, []string{"start with the parser"}, inbox.Pluck("messages", "body"))
			for _, other := range []agent{c.ada, c.bob} {
				has(t, other.Call("read_messages", nil), args{"messages.0.body": "cy has joined", "messages.0.mode": "followup"})
			}
			c.lead.Fail("already_exists", "team_add_member", args{"name": "cy"})
		},
		"an ephemeral member is removed once done": func(t *testing.T, c crew) {
			cy := c.add(args{"name": "cy", "lifecycle": "ephemeral"})
			cy.setStatus("busy")
			cy.setStatus("done")
			has(t, c.user.member("cy"), args{"status": "removed"})
			cy.Fail("unauthenticated", "team_status", nil)
			require.Len(t, c.lead.received("subagent-settled"), 1)

			c.ada.setStatus("done")
			has(t, c.ada.member("ada"), args{"status": "done"})
		},
		"up to max_members, which the removed do not count against": func(t *testing.T, c crew) {
			c.lead.Call("team_update", args{"max_members": 4})
			c.add(args{"name": "cy"})
			says(t, c.lead.Fail("too_many", "team_add_member", args{"name": "di"}), "max_members")
			c.lead.Call("shutdown_request", args{"member_name": "cy"})
			c.add(args{"name": "di"})
		},
	}.run(t)
}

func TestRemovedMemberLosesEverything(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", nil)
		c.ada.claim(task)
		c.ada.Call("reserve_paths", args{"paths": "src"})
		unread := c.lead.followup("ada", "no hurry")
		wait, events := c.ada.Park("safe_wait", nil), c.ada.events("")

		c.lead.Call("shutdown_request", args{"member_name": "ada"})
		endsWith(t, "closed", wait)
		events.ends()
		c.ada.Fail("unauthenticated", "team_status", nil)
		has(t, c.lead.member("ada"), args{"status": "removed"})
		has(t, c.lead.task(task), args{"status": "pending", "owner": nil})
		c.bob.Call("reserve_paths", args{"paths": "src"})
		require.Equal(t, "undeliverable", c.lead.stateOf(unread))
		require.NotEmpty(t, c.lead.Go("shutdown_request", args{"member_name": "lead"}).Response().Code(), "a team keeps its lead")
	})
}

func TestClosedTeamStaysReadable(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "old team")
		task := c.lead.newTask("survey", nil)
		waits := []*testbed.Pending{c.ada.watch("list_blackboard", nil), c.bob.Park("safe_wait", nil)}
		c.lead.Call("team_delete", nil)
		for _, wait := range waits {
			endsWith(t, "closed", wait)
		}
		hasReason(t, "closed", c.ada.Call("safe_wait", args{"keys": "k"}))
		for tool, given := range map[string]args{
			"write_blackboard": {"key": "k", "value": "v"}, "delete_blackboard": {"key": "k"}, "set_status": {"status": "busy"},
			"send_message": {"to": "bob", "body": "hello"}, "team_add_member": {"name": "cy"}, "team_update": {"prompt": "again"},
			"task_create": {"subject": "more"}, "task_claim": {"task_id": task}, "reserve_paths": {"paths": "src"},
		} {
			c.lead.Fail("team_closed", tool, given)
		}
		has(t, c.user.read("k"), args{"value": "old team"})
		has(t, c.user.Call("team_status", nil), args{"state": "closed"})
	})
}

func TestClosedTeamGivesUpItsName(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		harness, name := newHarness(t, s), testbed.UniqueName()
		lead := harness.onTeam(name).as("lead")
		for _, value := range []string{"first", "second", "third"} {
			harness.Call("team_create", args{"name": name})
			require.Empty(t, lead.keys())
			lead.write("k", value)
			lead.Call("team_delete", nil)
			has(t, lead.read("k"), args{"value": value})
		}
		listed := harness.Call("team_list", nil).List("teams")
		harness.Call("team_create", args{"name": name})
		var values []string
		for _, team := range listed {
			has(t, team, args{"state": "closed"})
			values = append(values, lead.onTeam(team.Str("name")).read("k").Str("value"))
		}
		require.ElementsMatch(t, []string{"first", "second", "third"}, values)
	})
}

func TestTeamUpdate(t *testing.T) {
	cases{
		"changes only what it names": func(t *testing.T, c crew) {
			c.lead.Call("team_update", args{"prompt": "reach the moon", "offline_after": 90.5})
			c.lead.Call("team_update", args{"max_members": 9})
			has(t, c.ada.Call("team_status", nil), args{"prompt": "reach the moon", "settings.offline_after": 90.5, "settings.max_members": 9})
		},
		"refuses a bad setting whole": func(t *testing.T, c crew) {
			for name, value := range (args{"write_policy": "anarchy", "steer_sources": "gossip", "offline_after": -1, "stall_after": -1, "max_members": -1}) {
				says(t, c.lead.Fail("invalid_argument", "team_update", args{"prompt": "new", name: value}), name)
			}
			has(t, c.ada.Call("team_status", nil), args{"prompt": nil})
		},
		"lead_only keeps members from writing keys": func(t *testing.T, c crew) {
			c.lead.Call("team_update", args{"write_policy": "lead_only"})
			c.ada.Fail("forbidden", "write_blackboard", args{"key": "k", "value": "v"})
			c.ada.Fail("forbidden", "send_message", args{"to": "bob", "body": "v", "persist_to_blackboard": "k"})
			require.Empty(t, c.bob.Call("read_messages", nil).List("messages"))
			require.Equal(t, []int{1, 2}, []int{c.lead.write("k", "v"), c.user.write("k", "v")})
		},
	}.run(t)
}

func TestTeamStatusShowsMembersAndCountsTasks(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, status := range []string{"idle", "busy", "done", "failed", "blocked"} {
			c.ada.Call("set_status", args{"status": status, "note": "now " + status})
			has(t, c.bob.member("ada"), args{"status": status, "note": "now " + status, "presence": "active"})
		}
		c.ada.Fail("invalid_argument", "set_status", args{"status": "removed"})
		isTime(t, c.bob.member("ada").Str("last_seen"))

		tasks := c.lead.newTasks(numbered("task %d", 4), nil)
		c.bob.claim(tasks[0])
		c.lead.move(tasks[1], "cancelled")
		has(t, c.bob.Call("team_status", nil).Obj("tasks"), args{"pending": 2, "in_progress": 1, "cancelled": 1, "completed": nil})
	})
}
