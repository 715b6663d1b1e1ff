package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTaskCreateAndGet(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		first := c.lead.newTask("design", nil)
		require.Regexp(t, `^t\d+$`, first)
		created := c.lead.Call("task_create", args{
			"subject": "build", "description": "all of it", "owner": "@Ada", "blocked_by": first, "inputs": "spec", "progress_total": 4,
		}).Obj("task")
		has(t, created, args{
			"subject": "build", "description": "all of it", "status": "pending", "owner": "ada", "blocked_by": []any{first},
			"inputs": []any{"spec"}, "progress_total": 4, "progress_current": nil, "parent_id": nil, "stale": nil,
		})
		require.Equal(t, created, c.bob.task(created.Str("id")))

		says(t, c.ada.Fail("forbidden", "task_create", args{"subject": "my own"}), "parent_id")
		has(t, c.ada.task(c.ada.newTask("part", args{"parent_id": first})), args{"parent_id": first})
		says(t, c.ada.Fail("not_found", "task_get", args{"task_id": "t99"}), "t99")
	})
}

func TestTaskListFilters(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		top, other := c.lead.newTask("top", args{"owner": "ada"}), c.lead.newTask("other", nil)
		child := c.lead.newTask("child", args{"parent_id": top, "owner": "ada"})
		grandchild := c.lead.newTask("grandchild", args{"parent_id": child})
		c.bob.claim(other)
		for _, filter := range []struct {
			args args
			want []string
		}{
			{args{"include_children": true}, []string{top, other, child, grandchild}},
			{args{"parent_id": top}, []string{child}},
			{args{"parent_id": top, "include_children": true}, []string{child, grandchild}},
			{args{"mine_only": true}, []string{top, child}},
			{args{"status": "in_progress"}, []string{other}},
			{args{"status": "in_progress", "mine_only": true}, nil},
		} {
			require.Equal(t, filter.want, c.ada.Call("task_list", filter.args).Pluck("tasks", "id"), "%v", filter.args)
		}
		require.NotContains(t, c.ada.Call("task_get", args{"task_id": top}).String(), `"child"`)
		require.Contains(t, c.ada.Call("task_get", args{"task_id": top, "include_children": true}).String(), `"child"`)
	})
}

func TestBatchRefersToItsOwnEntries(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		earlier := c.lead.newTask("earlier", nil)
		batch := c.lead.Call("task_create_batch", args{"tasks": []args{
			{"subject": "ship", "blocked_by": []string{"#1", "tests", earlier}},
			{"subject": "build"},
			{"subject": "test", "id": "tests", "parent_id": "#1"},
			{"subject": "fuzz", "parent_id": "tests"},
		}})
		ids := batch.Pluck("tasks", "id")
		require.Equal(t, []string{"ship", "build", "test", "fuzz"}, batch.Pluck("tasks", "subject"))
		require.ElementsMatch(t, []string{ids[1], ids[2], earlier}, batch.Strings("tasks.0.blocked_by"))
		has(t, batch, args{"tasks.2.parent_id": ids[1], "tasks.3.parent_id": ids[2]})
	})
}

func TestBadTasksNameTheEntryAndWriteNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		first := c.lead.newTask("first", args{"progress_total": 3})
		second := c.lead.newTask("second", args{"blocked_by": first})
		before := c.user.cursor()
		batch := func(entries ...args) args { return args{"tasks": append([]args{{"subject": "fine"}}, entries...)} }
		for _, bad := range []struct {
			code, tool string
			args       args
			names      []string
		}{
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "blocked_by": "#2"}, args{"subject": "b", "blocked_by": "#1"}), []string{"cycle", "#1", "#2"}},
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "blocked_by": "#1"}), []string{"#1"}},
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "parent_id": "#2"}, args{"subject": "b", "parent_id": "#1"}), []string{"#1", "#2"}},
			{"invalid_argument", "task_create_batch", batch(args{"description": "no subject"}), []string{"1", "subject"}},
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "blockd_by": "#0"}), []string{"blocked_by"}},
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "id": "twin"}, args{"subject": "b", "id": "twin"}), []string{"twin"}},
			{"invalid_argument", "task_create_batch", batch(args{"subject": "a", "blocked_by": "#7"}), []string{"#1", "#7"}},
			{"not_found", "task_create_batch", batch(args{"subject": "a", "blocked_by": "t99"}), []string{"#1", "t99"}},
			{"not_found", "task_create_batch", batch(args{"subject": "a", "owner": "adda"}), []string{"#1", "ada"}},
			{"not_found", "task_create", args{"subject": "a", "blocked_by": "t99"}, []string{"t99"}},
			{"not_found", "task_create", args{"subject": "a", "parent_id": "t99"}, []string{"t99"}},
			{"invalid_argument", "task_create", args{"subject": "a", "progress_total": -1}, []string{"progress_total"}},
			{"invalid_argument", "task_update", args{"task_id": first, "subject": "new", "blocked_by": second}, []string{"cycle", first, second}},
			{"invalid_argument", "task_update", args{"task_id": first, "subject": "new", "progress_current": 4}, []string{"progress_current", "3"}},
			{"invalid_argument", "task_update", args{"task_id": first, "status": "nearly"}, []string{"completed"}},
		} {
			says(t, c.lead.Fail(bad.code, bad.tool, bad.args), bad.names...)
		}
		require.Equal(t, before, c.user.cursor())
		require.Equal(t, []string{"first", "second"}, c.lead.Call("task_list", nil).Pluck("tasks", "subject"))
	})
}

func TestWhoUpdatesATask(t *testing.T) {
	cases{
		"a member its own or an unowned one": func(t *testing.T, c crew) {
			task := c.lead.newTask("survey", args{"progress_total": 5})
			has(t, c.ada.move(task, "in_progress"), args{"owner": "ada"})
			has(t, c.bob.member("ada"), args{"status": "busy"})
			says(t, c.bob.Fail("task_taken", "task_update", args{"task_id": task, "technical_note": "mine"}), "ada")
			updated := c.ada.Call("task_update", args{"task_id": task, "progress_current": 2, "technical_note": "two done"})
			has(t, updated.Obj("task"), args{"status": "in_progress", "progress_current": 2, "technical_note": "two done"})
			has(t, c.ada.move(task, "completed"), args{"progress_current": 5, "technical_note": "two done"})
		},
		"only the lead cancels, reopens and rewrites": func(t *testing.T, c crew) {
			blocker, task := c.lead.newTask("blocker", nil), c.lead.newTask("survey", args{"owner": "ada"})
			changes := args{"subject": "new", "description": "newer", "blocked_by": []any{blocker}, "inputs": []any{"spec"}, "status": "cancelled"}
			for field, value := range changes {
				c.ada.Fail("forbidden", "task_update", args{"task_id": task, field: value})
			}
			has(t, c.lead.Call("task_update", with(changes, args{"task_id": task})).Obj("task"), changes)
			c.ada.Fail("forbidden", "task_update", args{"task_id": task, "status": "pending"})
			reopened := c.lead.Call("task_update", args{"task_id": task, "status": "pending", "blocked_by": []string{}})
			has(t, reopened.Obj("task"), args{"status": "pending", "blocked_by": nil})
		},
		"nobody unassigns": func(t *testing.T, c crew) {
			task := c.lead.newTask("survey", nil)
			c.ada.claim(task)
			has(t, c.ada.Call("task_update", args{"task_id": task, "owner": "nobody"}).Obj("task"), args{"owner": nil, "status": "pending"})
			has(t, c.bob.claim(""), args{"id": task})
		},
		"a handoff makes it pending for the new owner": func(t *testing.T, c crew) {
			task := c.lead.newTask("survey", nil)
			c.ada.claim(task)
			c.ada.write("notes/survey", "half done")
			handed := c.ada.Call("task_update", args{"task_id": task, "handoff_to": "bob", "handoff_context_keys": "notes/survey"})
			has(t, handed.Obj("task"), args{"owner": "bob", "status": "pending"})
			told := c.bob.Call("read_messages", nil).Obj("messages.0")
			has(t, told, args{"mode": "followup"})
			require.Regexp(t, `(?s)`+task+`.*notes/survey`, told.Str("body"))
		},
	}.run(t)
}

func TestOwnerIsTold(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		told := func(mode, task string) {
			t.Helper()
			messages := c.ada.Call("read_messages", nil)
			require.Equal(t, []string{mode}, messages.Pluck("messages", "mode"), "%s", messages)
			require.Contains(t, messages.Str("messages.0.body"), task)
		}
		c.ada.setStatus("done")
		blocker := c.lead.newTask("blocker", nil)
		task := c.lead.newTask("assigned", args{"owner": "ada", "blocked_by": blocker})
		told("followup", task)
		has(t, c.user.member("ada"), args{"status": "idle"})
		c.bob.move(blocker, "completed")
		told("followup", task)

		for _, change := range []args{{"status": "cancelled"}, {"description": "rewritten"}, {"owner": "bob"}, {"owner": "nobody"}} {
			task := c.lead.newTask("in progress", nil)
			c.ada.claim(task)
			c.lead.Call("task_update", with(change, args{"task_id": task}))
			told("steer", task)
		}

		own := c.ada.newTask("own", args{"parent_id": blocker, "owner": "ada"})
		c.ada.newTask("own too", args{"parent_id": blocker, "owner": "ada", "blocked_by": own})
		c.ada.move(own, "completed")
		has(t, c.ada.Call("read_messages", nil), args{"messages": nil})
	})
}

func TestSettledOwnersTasksReturnToThePool(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for status, owner := range map[string]agent{"done": c.ada, "failed": c.bob} {
			tasks := c.lead.newTasks([]string{"finished", "started", "waiting"}, args{"owner": owner.Name})
			owner.move(tasks[0], "completed")
			owner.Call("task_update", args{"task_id": tasks[1], "status": "in_progress", "technical_note": "half done"})
			owner.setStatus(status)

			has(t, c.user.task(tasks[0]), args{"status": "completed", "owner": owner.Name})
			has(t, c.user.task(tasks[1]), args{"status": "pending", "owner": nil, "technical_note": "half done"})
			has(t, c.user.task(tasks[2]), args{"status": "pending", "owner": nil})
			require.Contains(t, owner.received("system")[0].Str("body"), tasks[1])
			has(t, owner.claim(tasks[1]), args{"owner": owner.Name})
		}
	})
}

func TestChangedInputStopsCompletion(t *testing.T) {
	complete := func(task string) args { return args{"task_id": task, "status": "completed"} }
	start := func(c crew) string {
		c.lead.write("spec", "v1")
		task := c.lead.newTask("build", args{"inputs": []string{"spec"}})
		c.lead.write("spec", "v2")
		c.ada.claim(task)
		return task
	}
	cases{
		"until the owner reads it again": func(t *testing.T, c crew) {
			task := start(c)
			wait := c.ada.Park("safe_wait", nil)
			c.bob.write("spec", "v3")
			notice := endsWith(t, "steer", wait).Obj("steers.0")
			has(t, notice, args{"source": "system"})
			require.Contains(t, notice.Str("body"), "spec")

			c.bob.read("spec")
			c.ada.keys()
			c.ada.Call("read_blackboard", args{"key": "spec", "version": 2})
			says(t, c.ada.Fail("stale_input", "task_update", complete(task)), "spec")
			c.ada.read("spec")
			c.bob.write("spec", "v4")
			c.ada.Fail("stale_input", "task_update", complete(task))
			succeeds(t, c.ada.raw("GET", "spec", ""))
			has(t, c.ada.move(task, "completed"), args{"stale": nil})
		},
		"a deleted one too": func(_ *testing.T, c crew) {
			task := start(c)
			c.lead.Call("delete_blackboard", args{"key": "spec"})
			c.ada.Fail("stale_input", "task_update", complete(task))
			c.ada.Fail("not_found", "read_blackboard", args{"key": "spec"})
			c.ada.Call("task_update", complete(task))
		},
		"even if the owner was offline since": func(t *testing.T, c crew) {
			task := start(c)
			c.bob.write("spec", "v3")
			c.vanish(c.ada)
			c.ada.Fail("stale_input", "task_update", complete(task))
			c.ada.read("spec")
			has(t, c.ada.move(task, "completed"), args{"stale": nil})
		},
		"but not for a new owner": func(t *testing.T, c crew) {
			task := start(c)
			c.lead.write("spec", "v3")
			c.ada.setStatus("failed")
			c.bob.claim(task)
			has(t, c.bob.move(task, "completed"), args{"stale": nil})
		},
		"one changed by SQL too": func(t *testing.T, c crew) {
			task := start(c)
			wait := c.ada.Park("safe_wait", nil)
			c.sql(insertKey(c.Name, "spec"))
			endsWith(t, "steer", wait)
			c.ada.Fail("stale_input", "task_update", complete(task))
		},
		"but not the owner's own change, and a later one is only listed": func(t *testing.T, c crew) {
			task := start(c)
			c.ada.write("spec", "v3")
			has(t, c.ada.Call("task_update", complete(task)), args{"task.stale": nil, "steers": nil})
			c.bob.write("spec", "v4")
			has(t, c.lead.task(task), args{"status": "completed", "stale": []any{"spec"}})
		},
	}.run(t)
}

func TestReopenedTaskOfAnOwnerThatHasGoneIsFreeToClaim(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.newTask("weigh the fuel", nil)
		c.ada.move(id, "failed")
		c.lead.Call("shutdown_request", args{"member_name": "ada"})
		has(t, c.lead.move(id, "pending"), args{"status": "pending", "owner": nil})
		has(t, c.bob.claim(""), args{"id": id})

		c.bob.move(id, "completed")
		c.bob.setStatus("done")
		has(t, c.lead.move(id, "pending"), args{"owner": "bob"})
		has(t, c.lead.member("bob"), args{"status": "idle"})
	})
}

func TestMemberMaySendBackTheLeadsFieldsUnchanged(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		id := c.lead.newTask("weigh the fuel", args{"inputs": []string{"a", "b"}})
		c.ada.claim(id)
		same := args{"task_id": id, "status": "completed", "subject": "weigh the fuel", "blocked_by": []string{}, "inputs": []string{"b", "a"}}
		c.ada.Fail("forbidden", "task_update", with(same, args{"inputs": []string{}}))
		has(t, c.ada.Call("task_update", same), args{"task.status": "completed"})
	})
}

func TestEveryWayToGiveATaskWarnsOfAnOwnerThatHasFailed(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.setStatus("failed")
		c.bob.setStatus("done")
		task := c.lead.newTask("survey", nil)
		forAda := args{"subject": "more", "owner": "ada"}
		for _, call := range []struct {
			tool  string
			given args
		}{
			{"task_create", forAda},
			{"task_create_batch", args{"tasks": []args{forAda, {"subject": "free"}, forAda}}},
			{"task_update", args{"task_id": task, "owner": "ada"}},
			{"task_update", args{"task_id": task, "handoff_to": "ada"}},
		} {
			warnings := c.lead.Call(call.tool, call.given).Strings("warnings")
			require.Len(t, warnings, 1, call.tool)
			require.Contains(t, warnings[0], "ada, is failed")
		}
		// One that is only done is called back.
		has(t, c.lead.Call("task_create", args{"subject": "more", "owner": "bob"}), args{"warnings": nil})
	})
}
