package api

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestWatchEndsOnAWrite(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		watch := c.lead.watch("list_blackboard", nil)
		c.ada.write("result", "42")
		result := endsWith(t, "condition", watch)
		has(t, result, args{"keys.0.key": "result", "changes.1": nil, "steers": nil})
		has(t, result.Obj("changes.0"), args{"type": "key.written", "by": "ada", "key": "result", "version": 1, "preview": "42"})
		isTime(t, result.Str("changes.0.at"))
	})
}

func TestWatchEndsOnASteer(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "v")
		watch, other := c.lead.watch("list_blackboard", nil), c.bob.watch("list_blackboard", nil)
		body := strings.Repeat("é", 300)
		id := c.user.steer("lead", body)
		has(t, endsWith(t, "steer", watch), args{
			"steer_content": strings.Repeat("é", 200), "keys.0.key": "k", "changes": nil,
			"steers.0.id": id, "steers.0.body": body, "steers.0.from": "user", "steers.0.source": "user", "steers.0.mode": "steer",
		})
		staysParked(t, other)
	})
}

func TestWatchLetsAFollowupQueue(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		watch := c.lead.watch("list_blackboard", nil)
		id := c.user.followup("lead", "no hurry")
		staysParked(t, watch)
		c.ada.write("k", "v")
		has(t, endsWith(t, "condition", watch), args{"unread": 1, "steers": nil})
		require.Equal(t, "queued", c.user.stateOf(id))
	})
}

func TestWatchTimesOut(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.write("k", "v")
		began := time.Now()
		result := hasReason(t, "timeout", c.lead.Call("list_blackboard", args{"watch": true, "timeout": 0.25}))
		require.GreaterOrEqual(t, time.Since(began), 250*time.Millisecond)
		has(t, result, args{"keys.0.key": "k", "changes": nil})
		require.NotEmpty(t, result.Str("cursor"))
	})
}

func TestOverwriteWakes(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "same")
		watch := c.lead.watch("list_blackboard", nil)
		c.ada.write("k", "same")
		has(t, endsWith(t, "condition", watch), args{"changes.0.version": 2, "keys.0.version": 2})
	})
}

func TestWriteBetweenTwoCallsIsSeenOnce(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, key := range []string{"since joining", "since the last answer"} {
			c.ada.write(key, "v")
			result := hasReason(t, "condition", c.lead.Call("list_blackboard", args{"watch": true}))
			require.Equal(t, []string{key}, result.Pluck("changes", "key"))
			hasReason(t, "timeout", c.lead.glance("list_blackboard", nil))
		}
	})
}

func TestStatusWatchShowsTheStateAfterTheChange(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		watch := c.lead.watch("team_status", nil)
		c.ada.Call("set_status", args{"status": "done", "note": "shipped"})
		result := endsWith(t, "condition", watch)
		has(t, result.Find("members", "name", "ada"), args{"status": "done", "note": "shipped"})
		has(t, result.Obj("changes.0"), args{"type": "member.status", "by": "ada", "member": "ada", "status": "done"})
		has(t, result, args{"steers.0.source": "subagent-settled", "members.0.presence": "active"})
	})
}

func TestWhatFiresAWatch(t *testing.T) {
	type filter struct {
		tool string
		args args
	}
	filters := map[string]filter{
		"keys":       {"list_blackboard", nil},
		"docs":       {"list_blackboard", args{"prefix": "docs/"}},
		"docs, t1":   {"list_blackboard", args{"prefix": "docs/", "watch_task_ids": "t1"}},
		"status":     {"team_status", nil},
		"status, t1": {"team_status", args{"watch_task_ids": "t1"}},
	}
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.newTasks([]string{"watched", "other"}, nil)
		c.ada.setStatus("busy")
		for _, step := range []struct {
			who   agent
			tool  string
			args  args
			fires []string
		}{
			{c.ada, "write_blackboard", args{"key": "docs/a", "value": "v"}, []string{"keys", "docs", "docs, t1"}},
			{c.ada, "write_blackboard", args{"key": "docs", "value": "v"}, []string{"keys"}},
			{c.lead, "delete_blackboard", args{"key": "docs/a"}, []string{"keys", "docs", "docs, t1"}},
			{c.lead, "team_add_member", args{"name": "cy"}, []string{"status", "status, t1"}},
			{c.lead, "shutdown_request", args{"member_name": "cy"}, []string{"status", "status, t1"}},
			{c.ada, "set_status", args{"status": "busy", "note": "parsing"}, []string{"status", "status, t1"}},
			{c.ada, "task_claim", args{"task_id": "t1"}, []string{"docs, t1", "status", "status, t1"}},
			{c.ada, "task_update", args{"task_id": "t1", "technical_note": "half"}, []string{"docs, t1", "status, t1"}},
			{c.lead, "task_update", args{"task_id": "t2", "owner": "ada"}, []string{"status"}},
			{c.ada, "task_update", args{"task_id": "t2", "technical_note": "soon"}, nil},
			{c.ada, "task_update", args{"task_id": "t2", "status": "completed"}, []string{"status"}},

			{c.ada, "set_status", args{"status": "busy", "note": "parsing"}, nil},
			{c.ada, "safe_wait", args{"timeout": 0.01}, nil},
			{c.ada, "send_message", args{"to": "lead", "body": "hello"}, nil},
			{c.ada, "reserve_paths", args{"paths": "src"}, nil},
			{c.bob, "write_blackboard", args{"key": "docs/own", "value": "v"}, nil},
			{c.bob, "set_status", args{"status": "blocked"}, nil},
		} {
			since := c.bob.cursor()
			step.who.Call(step.tool, step.args)
			var fired []string
			for name, f := range filters {
				result := c.bob.Call(f.tool, with(f.args, args{"since": since, "watch": true, "timeout": 0.001}))
				require.Equal(t, result.Str("reason") == "condition", len(result.List("changes")) > 0, "%s", result)
				if result.Str("reason") == "condition" {
					fired = append(fired, name)
				}
			}
			require.ElementsMatch(t, step.fires, fired, "%s by %s: %v", step.tool, step.who.Name, step.args)
		}
		says(t, c.bob.Fail("not_found", "team_status", args{"watch": true, "watch_task_ids": "t9"}), "t9")
	})
}

func TestTaskWatchWakesAParkedListing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", args{"progress_total": 3})
		c.ada.claim(task)
		listing, status := c.lead.watch("list_blackboard", args{"watch_task_ids": task}), c.bob.watch("team_status", args{"watch_task_ids": task})
		c.ada.Call("task_update", args{"task_id": task, "progress_current": 1})
		want := args{"changes.0.type": "task.updated", "changes.0.task": task, "changes.0.status": "in_progress"}
		has(t, endsWith(t, "condition", listing), want)
		has(t, endsWith(t, "condition", status), want)
	})
}

func TestReasonsComeInOrder(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "v")
		id := c.bob.steer("lead", "mind the gap")
		has(t, hasReason(t, "steer", c.lead.glance("list_blackboard", nil)), args{"changes.0.key": "k"})

		c.ada.write("k", "v")
		c.ada.setStatus("failed")
		has(t, hasReason(t, "condition", c.lead.glance("list_blackboard", args{"ack": id})), args{"steers.0.source": "subagent-settled"})

		c.bob.setStatus("done")
		has(t, hasReason(t, "steer", c.lead.glance("list_blackboard", nil)), args{"steers.0.source": "subagent-settled"})
		hasReason(t, "timeout", c.lead.glance("list_blackboard", nil))

		c.user.steer("lead", "too late")
		c.user.Call("team_delete", nil)
		hasReason(t, "closed", c.lead.glance("list_blackboard", nil))
	})
}

// Nobody can wait for these to run out, so the test reads the deadline that the server has stored.
func TestTimeoutIs50AndAtMost280(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, timeout := range []any{nil, 279.5, 281, 1e300, 0, -1} {
			c.ada.Go("safe_wait", args{"timeout": timeout, "note": c.Name})
		}
		var stored []string
		testbed.Until(t, "all are parked", func() bool {
			stored = strings.Fields(c.sql(`SELECT expires_at - began_at FROM waits WHERE awaited LIKE '%"TEAM"%' ORDER BY 1;`))
			return len(stored) == 6
		})
		require.Equal(t, []string{"50000", "279500", "280000", "280000", "280000", "280000"}, stored)
	})
}

func TestPlainListingUsesUpNoChangeToAWatchedTask(t *testing.T) {
	for _, tool := range []string{"list_blackboard", "team_status"} {
		t.Run(tool, func(t *testing.T) {
			onCrew(t, func(t *testing.T, c crew) {
				task := c.lead.newTask("survey", nil)
				c.bob.claim(task)
				watching := args{"watch_task_ids": []string{task}}
				c.ada.Call(tool, watching)
				hasReason(t, "timeout", c.ada.glance(tool, watching))

				// Neither tool shows this change unless it is asked to.
				c.bob.Call("task_update", args{"task_id": task, "technical_note": "half done"})
				c.ada.Call(tool, nil)
				has(t, hasReason(t, "condition", c.ada.glance(tool, watching)), args{"changes.0.task": task})
				hasReason(t, "timeout", c.ada.glance(tool, watching))
			})
		})
	}
}
