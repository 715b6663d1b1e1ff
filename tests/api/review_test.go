package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// submitted returns a task that ada has done, and that waits for a review.
func (c crew) submitted(review string) string {
	c.lead.t.Helper()
	id := c.lead.newTask("export", args{"review": review})
	c.ada.claim(id)
	has(c.lead.t, c.ada.move(id, "completed"), args{"status": "in_review", "review": review})
	return id
}

func (a agent) judge(id, verdict, note string) obj {
	a.t.Helper()
	return a.Call("task_review", args{"task_id": id, "verdict": verdict, "note": note})
}

func TestReview(t *testing.T) {
	cases{
		"a task in review is not finished": func(t *testing.T, c crew) {
			id := c.lead.newTask("export", args{"review": "bob"})
			next := c.lead.newTask("docs", args{"blocked_by": id})
			c.ada.claim(id)
			text := c.ada.Text("task_update", args{"task_id": id, "status": "completed"})
			require.Contains(t, text, "not completed until bob has reviewed it")
			c.ada.Fail("task_blocked", "task_claim", args{"task_id": next})
			hasReason(t, "timeout", c.user.Call("safe_wait", args{"tasks": id, "timeout": brief}))
			c.ada.setStatus("done")
			has(t, c.lead.task(id), args{"status": "in_review", "owner": "ada", "stage": "review", "round": 1})

			wait := c.user.Go("safe_wait", args{"tasks": id})
			accepted := c.bob.judge(id, "accept", "")
			has(t, accepted, args{"task.status": "completed", "unblocked": []any{next}})
			endsWith(t, "condition", wait)
		},
		"the reviewer is told once": func(t *testing.T, c crew) {
			wait := c.bob.Park("task_claim", args{"watch": true, "task_id": c.lead.newTask("later", args{"blocked_by": c.lead.newTask("x", nil)})})
			id := c.submitted("bob")
			require.Contains(t, endsWith(t, "steer", wait).Str("steers.0.body"), "task_review")
			has(t, c.ada.move(id, "completed"), args{"status": "in_review", "round": 1})
			c.ada.Call("task_update", args{"task_id": id, "technical_note": "one more thing"})
			require.Len(t, c.bob.received("system"), 1)
		},
		"a rejection goes back with its note, and each round stays": func(t *testing.T, c crew) {
			id := c.submitted("lead")
			says(t, c.lead.Fail("invalid_argument", "task_review", args{"task_id": id, "verdict": "reject", "note": " "}), "note")
			wait := c.ada.Park("task_claim", args{"watch": true})
			has(t, c.lead.judge(id, "reject", "quote the commas"), args{"task.status": "in_progress", "task.owner": "ada"})
			require.Contains(t, endsWith(t, "steer", wait).Str("steers.0.body"), "> quote the commas")
			c.ada.move(id, "completed")
			c.user.Fail("version_conflict", "task_review", args{"task_id": id, "verdict": "accept", "round": 1})
			c.user.judge(id, "accept", "good")
			has(t, c.bob.task(id), args{
				"status": "completed", "stage": nil,
				"rounds.0.verdict": "reject", "rounds.0.by": "lead", "rounds.0.note": "quote the commas",
				"rounds.1.verdict": "accept", "rounds.1.by": "user", "rounds.1.owner": "ada",
			})
			c.lead.Fail("invalid_argument", "task_review", args{"task_id": id, "verdict": "accept"})
		},
		"a rejection finds an owner that is done, and the pool if it has gone": func(t *testing.T, c crew) {
			id := c.submitted("lead")
			c.ada.setStatus("done")
			c.lead.judge(id, "reject", "again")
			has(t, c.lead.member("ada"), args{"status": "idle", "task": id})
			c.ada.move(id, "completed")
			c.lead.Call("shutdown_request", args{"member_name": "ada"})
			has(t, c.lead.judge(id, "reject", "use tabs"), args{"task.status": "pending", "task.owner": ""})
			require.Contains(t, c.bob.Text("task_claim", nil), "> use tabs")
		},
		"only the reviewer and the operator judge": func(t *testing.T, c crew) {
			id := c.submitted("bob")
			for _, other := range []agent{c.ada, c.lead, c.viewer()} {
				other.Fail("forbidden", "task_review", args{"task_id": id, "verdict": "accept"})
			}
			c.lead.Fail("forbidden", "task_update", args{"task_id": id, "status": "completed"})
			c.ada.Fail("forbidden", "task_update", args{"task_id": id, "status": "in_progress"})
			c.ada.Fail("forbidden", "task_update", args{"task_id": id, "review": "none"})
			has(t, c.lead.task(id), args{"status": "in_review"})
		},
		"nobody reviews its own work, and a removed reviewer's reviews go to the lead": func(t *testing.T, c crew) {
			own := c.lead.newTask("own", args{"review": "ada"})
			c.ada.claim(own)
			has(t, c.ada.move(own, "completed"), args{"status": "in_review", "review": "lead"})
			leads := c.lead.newTask("the lead's", args{"review": "lead"})
			c.lead.claim(leads)
			has(t, c.lead.move(leads, "completed"), args{"status": "in_review", "review": "user"})
			id := c.submitted("bob")
			removed := c.lead.Call("shutdown_request", args{"member_name": "bob"})
			require.True(t, containsText(removed, "steers", id+` "export" by ada waits for your review`), removed)
			has(t, c.lead.judge(id, "accept", ""), args{"task.status": "completed"})
		},
		"no agent gets round the user's review": func(t *testing.T, c crew) {
			c.user.Call("team_update", args{"review": "user"})
			c.lead.Fail("forbidden", "team_update", args{"review": "none"})
			c.lead.Fail("forbidden", "task_create", args{"subject": "sly", "review": "lead"})
			id := c.lead.newTask("export", nil)
			has(t, c.ada.Call("task_create", args{"subject": "part", "parent_id": id}), args{"task.review": "user"})
			c.lead.Fail("forbidden", "task_update", args{"task_id": id, "review": "none"})
			has(t, c.lead.move(id, "completed"), args{"status": "in_review"})
			c.lead.Fail("forbidden", "task_review", args{"task_id": id, "verdict": "accept"})
			for _, way := range []args{{"status": "cancelled"}, {"status": "pending"}, {"status": "failed"}, {"owner": "bob"}} {
				says(t, c.lead.Fail("forbidden", "task_update", with(way, args{"task_id": id})), "only the user")
			}
			c.lead.Call("task_update", args{"task_id": id, "technical_note": "see the header row"})
			c.user.move(id, "cancelled")
			has(t, c.lead.move(id, "completed"), args{"status": "in_review", "rounds.0.outcome": "withdrawn"})
			require.NotNil(t, c.user.Call("team_status", nil).Find("alerts", "task", id))
			has(t, c.user.Call("task_update", args{"task_id": id, "review": "none"}), args{"task.status": "completed"})
			has(t, c.user.Call("team_status", nil), args{"alerts": nil})
		},
		"a reviewer that has lost its notice finds the task in its briefing": func(t *testing.T, c crew) {
			id := c.submitted("bob")
			c.bob.Call("task_list", nil)
			require.Contains(t, c.bob.Text("briefing", nil), id+" in_review; owner ada; review by bob")
		},
		"the user's review stays when the lead makes the user the owner": func(t *testing.T, c crew) {
			id := c.lead.newTask("export", args{"review": "user"})
			c.ada.claim(id)
			sly := c.lead.Call("task_update", args{"task_id": id, "owner": "user", "status": "completed"})
			has(t, sly, args{"task.status": "in_review", "task.review": "user"})
			has(t, c.user.judge(id, "accept", ""), args{"task.status": "completed"})

			own := c.user.newTask("the user's", args{"review": "user", "owner": "user"})
			has(t, c.user.move(own, "completed"), args{"status": "completed"})
		},
		"a new blocker does not take back the reviewer's notice": func(t *testing.T, c crew) {
			id := c.submitted("bob")
			c.lead.Call("task_update", args{"task_id": id, "blocked_by": c.lead.newTask("first", nil)})
			require.Contains(t, c.bob.Text("task_list", nil), "waits for your review")
			c.bob.Fail("task_blocked", "task_review", args{"task_id": id, "verdict": "accept"})
		},
		"the notice of a task that has no owner names none": func(t *testing.T, c crew) {
			id := c.lead.newTask("export", args{"review": "bob"})
			c.lead.move(id, "completed")
			require.Contains(t, c.bob.Text("task_list", nil), id+` "export" waits for your review`)
		},
		"an input that changes during the review is stale": func(t *testing.T, c crew) {
			c.lead.write("spec", "one")
			id := c.lead.newTask("export", args{"review": "lead", "inputs": "spec"})
			c.ada.claim(id)
			c.ada.move(id, "completed")
			c.lead.write("spec", "two")
			has(t, c.lead.judge(id, "accept", ""), args{"task.stale": []any{"spec"}})
		},
	}.run(t)
}

func TestAStallNamesAReviewThatNobodyDoes(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"stall_after": 0.1})
		id := c.submitted("bob")
		c.ada.setStatus("idle")
		c.bob.setStatus("idle")
		notice := hasReason(t, "steer", c.lead.Call("safe_wait", args{"tasks": id}))
		require.Contains(t, notice.Str("steers.0.body"), id+" waits for a review by bob")
	})
}

func TestAStallNamesATaskThatNoRunnerChecks(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"merge_queue": true})
		id := c.lead.newTask("export", nil)
		c.route("assign", args{"member": "ada"})
		c.ada.move(id, "completed")
		c.ada.setStatus("idle")
		c.bob.setStatus("idle")
		c.user.Call("team_update", args{"stall_after": 0.01})
		notice := hasReason(t, "steer", c.lead.Call("safe_wait", args{"tasks": id}))
		require.Contains(t, notice.Str("steers.0.body"), id+" waits for the runner to check it")
	})
}

// route is the operator at the routes that a runner uses.
func (c crew) route(name string, given args) testbed.Response {
	c.lead.t.Helper()
	return c.user.Request("POST", "/v1/agent/"+name, obj(with(given, args{"team": c.Name})).String())
}

func (c crew) report(id string, round int, outcome string, more args) obj {
	c.lead.t.Helper()
	response := c.route("evidence", with(args{"task_id": id, "round": round, "outcome": outcome}, more))
	require.Equal(c.lead.t, 200, response.Status, response.Body)
	return response.JSON().Obj("task")
}

func TestNoAgentGetsRoundAReview(t *testing.T) {
	cases{
		"by cancelling what the user has rejected": func(t *testing.T, c crew) {
			id := c.submitted("user")
			next := c.lead.newTask("deploy", args{"blocked_by": id})
			c.user.judge(id, "reject", "unsafe")
			c.lead.Fail("forbidden", "task_update", args{"task_id": next, "blocked_by": []string{}})
			says(t, c.lead.Fail("forbidden", "task_update", args{"task_id": id, "status": "cancelled"}), "only the user")
			c.user.move(id, "cancelled")
		},
		"by unblocking what waits for it": func(_ *testing.T, c crew) {
			next := c.lead.newTask("deploy", args{"blocked_by": c.submitted("user")})
			unblock := args{"task_id": next, "blocked_by": []string{}}
			c.lead.Fail("forbidden", "task_update", unblock)
			c.user.Call("task_update", unblock)
		},
		"by closing the team": func(t *testing.T, c crew) {
			id := c.submitted("user")
			says(t, c.lead.Fail("forbidden", "team_delete", nil), id)
			c.user.judge(id, "accept", "")
			c.lead.Call("team_delete", nil)
		},
		"by submitting its own work under another's name": func(t *testing.T, c crew) {
			id := c.lead.newTask("own", args{"review": "ada"})
			c.ada.claim(id)
			c.ada.Fail("forbidden", "task_update", args{"task_id": id, "owner": "bob", "status": "completed"})
			has(t, c.ada.move(id, "completed"), args{"review": "lead"})
		},
	}.run(t)
}

func TestAFailureInAMergeQueueCallsTheLeadBack(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"merge_queue": true})
		id := c.lead.newTask("export", nil)
		c.lead.setStatus("done")
		c.route("assign", args{"member": "ada"})
		c.ada.move(id, "failed")
		has(t, c.user.member("lead"), args{"status": "idle"})
		require.Contains(t, c.lead.Text("task_list", nil), "has failed. task_get has the details")
	})
}

func TestOnlyTheRunnerStartsATaskAndItsLooksReadNothingForTheOwner(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"merge_queue": true})
		c.lead.write("spec", "commas")
		id := c.lead.newTask("export", args{"inputs": "spec", "owner": "ada"})
		given := c.lead.Call("task_update", args{"task_id": id, "status": "in_progress"})
		has(t, given, args{"task.status": "pending", "task.owner": "ada"})

		has(t, c.route("assign", args{"member": "ada"}).JSON(), args{"claimed": true})
		c.lead.write("spec", "tabs")
		has(t, c.route("assign", args{"member": "ada"}).JSON(), args{"task.id": id})
		require.Equal(t, []string{"spec"}, c.lead.task(id).Strings("stale"))
		require.Contains(t, c.ada.Text("task_list", nil), "An input of your task")
	})
}

func TestTheMergeQueue(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"merge_queue": true})
		c.lead.Fail("forbidden", "team_update", args{"merge_queue": false})
		c.lead.write("spec", "commas")
		id := c.lead.newTask("export", args{"review": "lead", "inputs": "spec"})
		other := c.lead.newTask("import", nil)

		has(t, c.ada.Call("task_claim", args{"watch": true}), args{"task": nil, "from_runner": true})
		c.ada.Fail("forbidden", "task_update", args{"task_id": id, "status": "in_progress"})
		c.lead.Fail("forbidden", "task_update", args{"task_id": id, "status": "completed"})
		has(t, c.route("assign", args{"member": "lead"}).JSON(), args{"task": nil})
		for range 2 {
			assigned := c.route("assign", args{"member": "ada"}).JSON()
			has(t, assigned, args{"task.id": id, "task.owner": "ada"})
			require.Contains(t, assigned.Str("text"), "> commas")
		}

		has(t, c.ada.move(id, "completed"), args{"status": "in_review", "stage": "check"})
		has(t, c.route("assign", args{"member": "ada"}).JSON(), args{"task": nil})
		c.lead.Fail("invalid_argument", "task_review", args{"task_id": id, "verdict": "accept"})
		for _, agent := range []agent{c.ada, c.lead} {
			forged := agent.Request("POST", "/v1/agent/evidence", `{"task_id": "t1", "round": 1, "outcome": "passed"}`)
			require.Equal(t, "forbidden", forged.Code())
		}

		proof := args{"diff": "+a,b", "evidence": args{"branch": "b", "commit": "c1", "files": []string{"a.go"}, "check": args{"ok": true, "output": "ok"}}}
		for range 2 {
			has(t, c.report(id, 1, "passed", proof), args{"stage": "review", "evidence.check.ok": true})
		}
		require.Len(t, c.lead.received("system"), 1)
		require.Contains(t, c.lead.Text("task_get", args{"task_id": id, "diff": true}), "> +a,b")
		has(t, c.lead.judge(id, "accept", ""), args{"task.status": "in_review", "task.stage": "merge"})
		c.lead.Fail("forbidden", "task_update", args{"task_id": id, "status": "cancelled"})
		require.Equal(t, "version_conflict", c.route("evidence", args{"task_id": id, "round": 2, "outcome": "merged"}).Code())
		tooLarge := args{"task_id": id, "round": 1, "outcome": "merged", "diff": strings.Repeat("x", 512*kib+1)}
		require.Equal(t, "too_large", c.route("evidence", tooLarge).Code())
		has(t, c.report(id, 1, "merged", nil), args{"status": "completed", "evidence.commit": "c1", "rounds.0.verdict": "accept"})

		c.route("assign", args{"member": "ada"})
		for round, outcome := range []string{"failed", "conflict"} {
			c.ada.move(other, "completed")
			has(t, c.report(other, round+1, outcome, args{"note": "see a.go"}), args{"status": "in_progress", "owner": "ada"})
			require.Contains(t, c.ada.Text("task_list", nil), "> see a.go")
		}
		require.Len(t, c.lead.received("system"), 1, "a setback costs the lead no turn")
		c.ada.move(other, "completed")
		has(t, c.report(other, 3, "failed", nil), args{"status": "failed"})
		require.Contains(t, c.lead.received("system")[0].Str("body"), "third")
	})
}

func TestTasksGoOnWhenTheMergeQueueIsTurnedOff(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"merge_queue": true})
		id := c.lead.newTask("export", nil)
		c.route("assign", args{"member": "ada"})
		c.ada.move(id, "completed")
		c.user.Call("team_update", args{"merge_queue": false})
		has(t, c.lead.task(id), args{"status": "completed"})
	})
}

func TestFinish(t *testing.T) {
	finish := args{"summary": "CSV export works."}
	cases{
		"open tasks refuse it by name": func(t *testing.T, c crew) {
			id := c.submitted("lead")
			says(t, c.lead.Fail("task_blocked", "team_finish", finish), id)
			c.ada.Fail("forbidden", "team_finish", finish)
			has(t, c.user.Call("team_status", nil), args{"finished": nil})
		},
		"a message from the user that the lead has not read refuses it": func(t *testing.T, c crew) {
			c.user.steer("lead", "add a header row")
			has(t, c.lead.Fail("steer_pending", "team_finish", finish), args{"steers.0.body": "add a header row"})
			followup := c.user.followup("lead", "and quote the commas")
			says(t, c.lead.Fail("steer_pending", "team_finish", finish), followup, "read_messages")
			has(t, c.user.Call("team_status", nil), args{"finished": nil})

			c.lead.Call("read_messages", nil)
			c.ada.steer("lead", "a member's word is no obstacle")
			c.lead.Call("team_finish", finish)
		},
		"it stops those at work or waiting, and tells the user": func(t *testing.T, c crew) {
			resting := c.add(args{"name": "cy"})
			resting.setStatus("idle")
			c.bob.setStatus("busy")
			wait := c.ada.Park("task_claim", args{"watch": true})
			c.lead.Call("team_status", nil)
			cursor := c.user.Call("team_status", nil).Str("cursor")
			c.lead.Call("team_finish", finish)
			require.Contains(t, endsWith(t, "steer", wait).Str("steers.0.body"), "end your turn")
			require.Len(t, c.bob.received("system"), 1)
			require.Empty(t, resting.received("system"))

			status := hasReason(t, "condition", c.user.Call("team_status", args{"watch": true, "since": cursor}))
			has(t, status, args{"state": "open", "finished.summary": "CSV export works.", "alerts.0.kind": "finished"})
			isTime(t, status.Str("finished.at"))
			require.Contains(t, status.Str("alerts.0.text"), "CSV export works.")
		},
		"a new task or the user's message undoes it": func(t *testing.T, c crew) {
			c.bob.setStatus("busy")
			c.lead.Call("team_finish", finish)
			c.lead.followup("ada", "thanks")
			require.NotNil(t, c.user.Call("team_status", nil).Get("finished"))
			c.user.followup("lead", "add a header row")
			has(t, c.user.Call("team_status", nil), args{"finished": nil, "alerts": nil})
			has(t, c.bob.Call("task_list", nil), args{"steers": nil})
			c.lead.Call("read_messages", nil)
			c.lead.Call("team_finish", finish)
			c.lead.newTask("header", nil)
			has(t, c.user.Call("team_status", nil), args{"finished": nil})
		},
	}.run(t)
}

func TestAFinishedTeamNeitherStallsNorGoesOffline(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		c.ada.setStatus("idle")
		c.bob.setStatus("idle")
		c.lead.Call("team_finish", args{"summary": "done"})
		c.lead.setStatus("idle")
		c.user.Call("team_update", args{"stall_after": 0.05, "offline_after": 0.1})
		status := hasReason(t, "timeout", c.user.Call("team_status", args{"watch": true, "timeout": 0.6}))
		has(t, status, args{"stall": nil, "members.1.presence": "active"})

		c.user.followup("lead", "one more thing")
		hasReason(t, "condition", c.user.Call("safe_wait", args{"members": "ada"}))
	})
}
