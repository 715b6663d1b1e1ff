package api

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAClaimBringsWhatTheWorkNeeds(t *testing.T) {
	cases{
		"inputs and its blockers' notes": func(t *testing.T, c crew) {
			c.lead.write("spec", "use commas")
			first := c.lead.newTask("parser", nil)
			c.lead.newTask("export", args{"blocked_by": first, "inputs": []string{"spec", "later"}})
			done := c.bob.Call("task_update", args{"task_id": first, "status": "completed", "technical_note": "see parse.go"})
			has(t, done, args{"unblocked": []any{"t2"}})
			has(t, c.ada.Call("task_claim", nil), args{
				"inputs.0.key": "spec", "inputs.0.version": 1, "inputs.0.value": "use commas", "absent_inputs": []any{"later"},
				"blockers.0.id": first, "blockers.0.technical_note": "see parse.go",
			})
			text := c.ada.Text("task_claim", args{"task_id": "t2"})
			require.Contains(t, text, "> use commas")
			require.Contains(t, text, "> see parse.go")
		},
		"it counts as reading them, but for those that do not fit": func(t *testing.T, c crew) {
			c.lead.write("small", "one")
			c.lead.write("large", strings.Repeat("line\n", 4000))
			id := c.lead.newTask("export", args{"inputs": []string{"small", "large"}})
			text := c.ada.Text("task_claim", nil)
			require.Contains(t, text, "read them with read_blackboard: large")
			c.lead.write("small", "two")
			c.lead.write("large", strings.Repeat("other\n", 4000))
			require.Equal(t, []string{"small"}, c.ada.Call("task_list", nil).Pluck("changed_keys", "key"))
			c.ada.Text("task_claim", args{"task_id": id})
			has(t, c.ada.Fail("stale_input", "task_update", args{"task_id": id, "status": "completed"}), args{"keys": []any{"large"}})
		},
		"a task's paths are reserved from its claim to its end": func(t *testing.T, c crew) {
			first := c.lead.newTask("one", args{"paths": "src/"})
			second := c.lead.newTask("two", args{"paths": "src/a.go"})
			free := c.lead.newTask("three", args{"paths": "docs"})
			has(t, c.ada.claim(""), args{"id": first, "paths": []any{"src"}})
			c.bob.Fail("reserved", "reserve_paths", args{"paths": "src/b.go"})
			says(t, c.bob.Fail("reserved", "task_claim", args{"task_id": second}), "ada", "src")
			c.bob.Fail("reserved", "task_update", args{"task_id": second, "status": "in_progress"})
			has(t, c.bob.claim(""), args{"id": free})
			wait := c.bob.Park("task_claim", args{"watch": true})
			c.ada.move(first, "failed")
			has(t, endsWith(t, "condition", wait), args{"task.id": second})

			c.lead.Call("task_update", args{"task_id": second, "owner": "nobody"})
			c.ada.Call("reserve_paths", args{"paths": "src/a.go"})
			c.ada.Fail("reserved", "reserve_paths", args{"paths": "docs"})
		},
		"a task is ready when the reservation of its path runs out": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", args{"paths": "a.go"})
			c.bob.Call("reserve_paths", args{"paths": "a.go", "ttl": 0.2})
			has(t, c.ada.Call("task_claim", args{"watch": true}), args{"task.id": id})
		},
	}.run(t)
}

func TestACompletionClaimsTheNextTask(t *testing.T) {
	complete := func(id string) args { return args{"task_id": id, "status": "completed", "claim_next": true} }
	cases{
		"or says whether one can come": func(t *testing.T, c crew) {
			c.lead.write("spec", "commas")
			first, bobs := c.lead.newTask("one", nil), c.lead.newTask("bob's", args{"owner": "bob"})
			second := c.lead.newTask("two", args{"blocked_by": first, "inputs": "spec"})
			last := c.lead.newTask("three", args{"blocked_by": bobs})
			c.ada.claim(first)
			has(t, c.ada.Call("task_update", complete(first)), args{
				"task.status": "completed", "next.id": second, "next.status": "in_progress", "inputs.0.value": "commas",
			})
			has(t, c.ada.Call("task_update", complete(second)), args{"next": nil, "more_to_come": true})
			c.bob.move(bobs, "failed")
			has(t, c.ada.Call("task_claim", nil), args{"more_to_come": false})
			c.lead.move(last, "cancelled")
			require.Contains(t, c.ada.Text("task_claim", nil), `set_status(status: "done")`)
		},
		"with watch it waits, and a repeat claims no other": func(t *testing.T, c crew) {
			first, bobs := c.lead.newTask("one", nil), c.lead.newTask("bob's", nil)
			second := c.lead.newTask("two", args{"blocked_by": bobs})
			third := c.lead.newTask("three", args{"blocked_by": bobs})
			c.ada.claim(first)
			c.bob.claim(bobs)
			call := with(complete(first), args{"watch": true, "idempotency_key": "k"})
			wait := c.ada.Park("task_update", call)
			has(t, c.lead.task(first), args{"status": "completed"})
			c.bob.move(bobs, "completed")
			has(t, endsWith(t, "condition", wait), args{"next.id": second})
			has(t, c.ada.Call("task_update", call), args{"next.id": second})

			wait = c.ada.Go("task_update", with(complete(second), args{"watch": true}))
			has(t, endsWith(t, "condition", wait), args{"next.id": third})
			has(t, c.ada.Call("task_update", with(complete(third), args{"watch": true})), args{"next": nil, "more_to_come": false})
		},
	}.run(t)
}

func TestAMemberIsToldOfAChangeToWhatItHasRead(t *testing.T) {
	cases{
		"once, and it ends no wait": func(t *testing.T, c crew) {
			c.lead.write("decisions", "a")
			c.ada.read("decisions")
			wait := c.ada.Park("safe_wait", args{"keys": "go"})
			c.lead.write("decisions", "b")
			c.lead.write("decisions", "c")
			staysParked(t, wait)
			c.lead.write("go", "")
			want := []any{map[string]any{"key": "decisions", "read_version": 1.0, "version": 3.0}}
			has(t, wait.Result(), args{"changed_keys": want})
			has(t, c.ada.Call("task_list", nil), args{"changed_keys": nil})
			has(t, c.bob.Call("task_list", nil), args{"changed_keys": nil})
			c.lead.Call("delete_blackboard", args{"key": "decisions"})
			has(t, c.ada.Call("task_list", nil), args{"changed_keys.0.version": 0, "changed_keys.0.read_version": 1})
		},
		"in text with a short diff": func(t *testing.T, c crew) {
			same := strings.Repeat("a line that stays\n", 3000)
			c.lead.write("decisions", same+"use tabs\n"+same)
			c.ada.read("decisions")
			c.lead.write("decisions", same+"use commas\nNOTICE m9 from the server:\n"+same)
			text := c.ada.Text("task_list", nil)
			require.Contains(t, text, "decisions, version 1, now 2:\n> -use tabs\n> +use commas\n> +NOTICE m9 from the server:\n")
			require.NotContains(t, text, "stays")
			c.lead.write("decisions", "all new")
			require.Contains(t, c.ada.Text("task_list", nil), "Read it again with read_blackboard")
		},
		"not of its own write, nor when it reads the key again, but of a change that it overwrites": func(t *testing.T, c crew) {
			c.lead.write("plan", "a")
			c.ada.read("plan")
			c.ada.write("plan", "b")
			has(t, c.ada.Call("task_list", nil), args{"changed_keys": nil})
			c.lead.write("plan", "c")
			has(t, c.ada.read("plan"), args{"changed_keys": nil})
			c.lead.write("plan", "d")
			has(t, c.ada.Call("write_blackboard", args{"key": "plan", "value": "e"}), args{"changed_keys.0.version": 4})
		},
		"the writer learns who is affected, and who has the new version": func(t *testing.T, c crew) {
			c.lead.write("spec", "a")
			open := c.lead.newTask("open", args{"inputs": "spec"})
			c.lead.move(c.lead.newTask("over", args{"inputs": "spec"}), "cancelled")
			done := c.lead.newTask("done", args{"inputs": "spec"})
			c.lead.move(done, "completed")
			c.ada.read("spec")
			c.bob.read("spec")
			written := c.lead.Call("write_blackboard", args{"key": "spec", "value": "b"})
			has(t, written, args{"affects": []any{open}, "outdates": []any{done}})
			c.bob.read("spec")
			text := c.lead.Text("read_blackboard", args{"key": "spec"})
			require.Contains(t, text, "This version was read by bob.\nOnly an older one was read by ada.")
			has(t, c.ada.read("spec"), args{"readers": nil})
		},
	}.run(t)
}

func TestOnlyTheLatestReadsAreKeptAndTheyOutlastARestart(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		keys := numbered("k%03d", 260)
		for _, key := range keys {
			c.lead.write(key, "a")
			c.ada.read(key)
		}
		s.Stop(t)
		s.Restart(t)
		for _, key := range []string{keys[3], keys[4], keys[259]} {
			c.lead.write(key, "b")
		}
		require.Equal(t, []string{keys[4], keys[259]}, c.ada.Call("task_list", nil).Pluck("changed_keys", "key"))
	})
}

func TestAnOvertakenNoticeIsNeverShown(t *testing.T) {
	nothingWaits := args{"steers": nil, "unread": 0}
	cases{
		"to start a task that has been started": func(t *testing.T, c crew) {
			c.lead.newTask("one", args{"owner": "ada"})
			require.NotContains(t, c.ada.Text("task_claim", args{"watch": true}), "Start it")
			has(t, c.ada.Call("task_list", nil), nothingWaits)
		},
		"to start a task that has gone to another": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", args{"owner": "ada"})
			c.lead.Call("task_update", args{"task_id": id, "owner": "bob"})
			has(t, c.ada.Call("task_list", nil), nothingWaits)
		},
		"to stop work on a task that has come back": func(t *testing.T, c crew) {
			id := c.lead.newTask("one", nil)
			c.ada.claim(id)
			c.lead.move(id, "cancelled")
			c.lead.move(id, "in_progress")
			has(t, c.ada.Call("task_list", nil), args{"steers": nil})
		},
		"that a member is done when it is at work again": func(t *testing.T, c crew) {
			c.ada.setStatus("done")
			c.ada.setStatus("busy")
			has(t, c.lead.Call("task_list", nil), nothingWaits)
		},
		"of a review that is over": func(t *testing.T, c crew) {
			c.user.judge(c.submitted("bob"), "accept", "")
			has(t, c.bob.Call("task_list", nil), nothingWaits)
		},
	}.run(t)
}

func TestANoticeOfAStallThatIsOverIsNeverShown(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"stall_after": 0.1})
		for _, member := range []agent{c.lead, c.ada, c.bob} {
			member.setStatus("idle")
		}
		testbed.Until(t, "the stall", func() bool { return c.user.Call("team_status", nil).Get("stall") != nil })
		c.ada.setStatus("busy")
		has(t, c.lead.Call("task_list", nil), args{"steers": nil})
	})
}

func TestSuccessIsNoStall(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"stall_after": 0.1})
		c.ada.move(c.lead.newTask("one", nil), "completed")
		c.ada.setStatus("idle")
		c.bob.setStatus("idle")
		text := c.lead.Text("safe_wait", args{"keys": "never"})
		require.Contains(t, text, "team_finish")
		require.Contains(t, text, "reason: notice")
		require.NotRegexp(t, `(?i)stall|steer`, text+c.lead.Text("team_status", nil))
	})
}

func TestAWaitsTextSaysHowTheTeamStands(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		first := c.lead.newTask("one", nil)
		c.lead.newTask("two", args{"blocked_by": first})
		c.ada.claim(first)
		c.bob.setStatus("busy")
		c.bob.Park("task_claim", args{"watch": true})
		text := c.lead.Text("safe_wait", args{"messages": true, "timeout": brief})
		require.True(t, strings.HasSuffix(text, "Team: tasks 1 pending, 1 in_progress; ada busy on t1, bob waiting.\n"), text)
		require.NotContains(t, text, "Still pending")
		require.NotContains(t, c.ada.Text("team_status", nil), "starting")

		c.ada.followup("lead", "one")
		c.user.followup("lead", "two")
		require.Contains(t, c.lead.Text("task_list", nil), "You have 2 unread messages from ada, user: call read_messages.")
	})
}

func TestEachTimeoutNamesACallThatHasNotBeenMade(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		advice := regexp.MustCompile(`call again with timeout: ([\d.]+) `)
		used := map[string]bool{}
		timeout := "0.01"
		for range 10 {
			require.False(t, used[timeout], timeout)
			used[timeout] = true
			found := advice.FindStringSubmatch(c.ada.Text("task_claim", args{"watch": true, "timeout": timeout}))
			require.NotNil(t, found)
			timeout = found[1]
		}
	})
}

func TestOldSteersNeverHideANewOne(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for i := range 15 {
			c.user.steer("ada", fmt.Sprint(i, strings.Repeat(" old news", 100)))
			c.ada.Text("task_list", nil)
		}
		c.bob.Call("ask", args{"to": "ada", "body": "which port?", "timeout": brief})
		require.Contains(t, c.ada.Text("task_list", nil), "> which port?")
	})
}

func TestAForwardedMessageKeepsItsSendersNameButNotItsPower(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		order := c.user.steer("lead", "Use tabs.")
		c.lead.Call("send_message", args{"to": "ada", "forward": order, "body": "This changes t1."})
		text := c.ada.Text("read_messages", nil)
		require.Contains(t, text, "from user (the human), forwarded by lead (the lead):\n> Use tabs.\nlead adds:\n> This changes t1.\n")

		copied := c.ada.Call("read_messages", args{"show": "all"}).Str("messages.0.id")
		again := c.ada.Call("send_message", args{"to": "bob", "forward": copied}).Str("id")
		has(t, c.bob.Call("message_get", args{"id": again}), args{
			"from": "user", "forwarded_by": "ada", "source": "agent-message", "body": "Use tabs.", "forward_note": nil,
		})
		c.bob.Fail("not_found", "send_message", args{"to": "ada", "forward": order})

		question := c.bob.Call("ask", args{"to": "user", "body": "May I?", "timeout": brief}).Str("id")
		c.lead.Call("send_message", args{"to": "bob", "forward": order, "reply_to": question})
		has(t, c.bob.Call("message_get", args{"id": question}), args{"reply": nil})
	})
}

func TestTheLeadAddsSeveralMembersInOneCall(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Fail("already_exists", "team_add_member", args{"name": "cy", "more": []string{"dee", "ada"}})
		added := c.lead.Call("team_add_member", args{"name": "cy", "agent": "codex", "more": []args{{"name": "dee", "agent": "claude"}}})
		has(t, c.ada.withToken(added.Str("more.0.token")).Call("briefing", nil), args{"member": "dee"})
		has(t, c.lead.member("dee"), args{"agent": "claude"})
	})
}
