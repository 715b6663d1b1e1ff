package api

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestClaimTakesTheOldestReadyTask(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		bobs := c.lead.newTask("bob's", args{"owner": "bob"})
		c.lead.newTask("blocked", args{"blocked_by": bobs})
		free, own := c.lead.newTask("free", nil), c.lead.newTask("ada's", args{"owner": "ada"})
		for _, want := range []string{free, own} {
			has(t, c.ada.claim(""), args{"id": want, "status": "in_progress", "owner": "ada"})
		}
		has(t, c.bob.member("ada"), args{"status": "busy"})
		none := c.ada.Call("task_claim", nil)
		require.Contains(t, none, "task")
		require.Nil(t, none.Get("task"))
		says(t, c.ada.Fail("task_taken", "task_claim", args{"task_id": bobs}), "bob")
	})
}

func TestExactlyOneClaimerWins(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		names := numbered("worker%d", 8)
		team := s.NewTeam(t, names...)
		lead := agent{team.Lead, t}
		var workers []agent
		for _, name := range names {
			workers = append(workers, agent{team.Member(name), t})
		}
		for _, task := range lead.newTasks(numbered("task %d", 10), nil) {
			require.Equal(t, map[string]int{"": 1, "task_taken": 7}, atOnce(t, "task_claim", args{"task_id": task}, workers...))
		}

		var waits []*testbed.Pending
		for _, worker := range workers {
			waits = append(waits, worker.Park("task_claim", args{"watch": true}))
		}
		var created, claimed []string
		for range workers {
			created = append(created, lead.newTask("one more", nil))
		}
		for _, wait := range waits {
			claimed = append(claimed, endsWith(t, "condition", wait).Str("task.id"))
		}
		require.ElementsMatch(t, created, claimed)
	})
}

func TestBlockersAreEnforced(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		blockers := c.lead.newTasks([]string{"completes", "fails"}, nil)
		task := c.lead.newTask("blocked", args{"blocked_by": blockers})
		c.bob.move(blockers[0], "completed")
		c.bob.move(blockers[1], "failed")
		says(t, c.ada.Fail("task_blocked", "task_claim", args{"task_id": task}), blockers[1])
		for _, who := range []agent{c.ada, c.lead} {
			for _, status := range []string{"in_progress", "completed"} {
				who.Fail("task_blocked", "task_update", args{"task_id": task, "status": status})
			}
		}
		wait := c.ada.Park("task_claim", args{"task_id": task, "watch": true})
		c.lead.move(blockers[1], "cancelled")
		has(t, endsWith(t, "condition", wait), args{"task.id": task, "task.owner": "ada"})

		c.lead.move(blockers[0], "pending")
		c.ada.Fail("task_blocked", "task_update", args{"task_id": task, "status": "completed"})
	})
}

func TestWaitThatEndsForASteerTakesNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		has(t, hasReason(t, "timeout", c.ada.glance("task_claim", nil)), args{"task": nil})
		task := c.lead.newTask("ready", nil)
		c.lead.steer("ada", "stop")
		has(t, hasReason(t, "steer", c.ada.glance("task_claim", nil)), args{"task": nil})
		has(t, c.lead.task(task), args{"status": "pending", "owner": nil})

		c.lead.steer("ada", "stop")
		hasReason(t, "steer", c.ada.glance("reserve_paths", args{"paths": "src"}))
		c.bob.Call("reserve_paths", args{"paths": "src"})
	})
}

func TestClaimThatHungUpTakesNothing(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Park("task_claim", args{"watch": true}).HangUp()
		c.ada.AwaitPresence("active")
		task := c.lead.newTask("ready", nil)
		has(t, c.bob.claim(""), args{"id": task})
	})
}
