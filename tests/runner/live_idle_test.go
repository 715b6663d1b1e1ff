//go:build unix

package runner

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// The team's clocks run so fast here that the wait spans several of each period that could wake
// anyone: the time to go offline, to stall, and to renew a lease.
func TestIdleNightCostsNoPrompt(t *testing.T) {
	s, team := usualWith(t, args{"lead_agent": "actor", "offline_after": 1.5})
	s.startLive(team.User, "lease = 4", "")
	lead := s.nextActor()
	require.Contains(t, lead.prompt(), "You are the lead of a team")
	lead.finish()
	ada := s.addActor(team, "ada", "")
	task := team.User.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	ada.finish()
	awaitStatus(t, team, "ada", "idle")

	team.User.Call("team_update", args{"stall_after": 0.3})
	requireOnce(t, lead.prompt(), "The team has stalled")
	lead.finish()
	ada.hearsNothing(5 * time.Second)
	lead.hearsNothing(time.Millisecond)

	require.Equal(t, "waiting", member(team, "ada").Str("presence"))
	require.Equal(t, "ada", team.User.Call("task_get", args{"task_id": task}).Str("task.owner"))
	send(team.User, "ada", "followup", "Good morning.")
	prompt := ada.prompt()
	requireOnce(t, prompt, "Good morning.")
	require.NotContains(t, prompt, "You are a member", "it is the same conversation")
}

func TestOwnTaskPromptsItOnceWhenReady(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	first := team.Lead.Call("task_create", args{"subject": "First", "owner": "lead"}).Str("task.id")
	ada := s.addActor(team, "ada", "")
	second := team.Lead.Call("task_create", args{"subject": "Second", "owner": "ada", "blocked_by": first}).Str("task.id")
	team.Lead.Call("task_create", args{"subject": "Third", "owner": "ada", "blocked_by": second})
	ada.Call("read_messages", nil)
	ada.finish()
	ada.hearsNothing(aMoment)

	team.Lead.Call("task_update", args{"task_id": first, "status": "completed"})
	require.Contains(t, ada.prompt(), "Second")
	ada.Call("task_claim", args{"task_id": second})
	ada.Call("task_update", args{"task_id": second, "status": "completed"})
	ada.finish()

	t.Log("no message tells of a task that the member has unblocked itself")
	require.Contains(t, ada.prompt(), `"Third" is ready`)
	ada.finish()
	ada.hearsNothing(aMoment)
}

func TestUnownedTaskPromptsOneIdleMember(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada, bob := s.addIdleActor(team, "ada"), s.addIdleActor(team, "bob")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	testbed.Until(t, "one is prompted", func() bool { return len(ada.heard)+len(bob.heard) > 0 })
	if len(ada.heard) == 0 {
		ada, bob = bob, ada
	}
	require.Contains(t, ada.prompt(), task+` "Port the lexer" is ready`)
	bob.hearsNothing(aMoment)

	team.Lead.Call("task_create", args{"subject": "Port the parser"})
	require.Contains(t, bob.prompt(), "Port the parser")
}

func TestNextRunnerKeepsAnIdleMemberPresentAndResumesIt(t *testing.T) {
	s, team := usual(t)
	first := s.startLive(team.Lead, "", "")
	ada := s.addIdleActor(team, "ada")
	first.signal(syscall.SIGINT)
	require.Equal(t, 0, first.awaitExit())
	ada.awaitEnd()

	s.startLive(team.Lead, "", "")
	testbed.Until(t, "ada is kept present", func() bool { return member(team, "ada").Str("presence") == "waiting" })
	s.nothingStarts(aMoment)
	team.Lead.Call("task_create", args{"subject": "Port the lexer"})
	again := s.nextActor()
	require.Equal(t, ada.session, again.session)
	prompt := again.prompt()
	require.Contains(t, prompt, "Port the lexer")
	require.NotContains(t, prompt, "You are a member")
}

func TestIdleMemberHoldsNoSlotAndASteerWaitsForNone(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "max_agents = 1", "")
	ada, cy := s.addIdleActor(team, "ada"), s.addIdleActor(team, "cy")
	bob := s.addActor(team, "bob", "")

	send(team.Lead, "ada", "followup", "When you can.")
	testbed.Until(t, "ada is queued", func() bool { return member(team, "ada").Str("waiting_for") == "a free slot of its runner" })
	ada.hearsNothing(aBackoff)
	send(team.User, "cy", "steer", "Now.")
	requireOnce(t, cy.prompt(), "Now.")
	cy.finish()
	bob.finish()
	requireOnce(t, ada.prompt(), "When you can.")
}

func TestLoopBrakeHoldsBackAgentsMessages(t *testing.T) {
	s, team := usualWith(t, args{"loop_brake": true})
	s.startLive(team.User, "", "")
	ada, bob := s.addIdleActor(team, "ada"), s.addIdleActor(team, "bob")
	const loopAfter = 20
	for range loopAfter - 1 {
		send(ada.Caller, bob.Name, "followup", "Thanks!")
		bob.prompt()
		bob.finish()
		ada, bob = bob, ada
	}
	send(ada.Caller, bob.Name, "followup", "No, thank you!")
	require.True(t, hasAlert(team, "loop"))
	bob.hearsNothing(aMoment)

	team.Lead.Call("write_blackboard", args{"key": "plan", "value": "v2"})
	requireOnce(t, bob.prompt(), "No, thank you!")
}

func hasAlert(team *testbed.Team, kind string) bool {
	return team.User.Call("team_status", nil).Find("alerts", "kind", kind) != nil
}

func TestIdleLeadWaitsForNoSlot(t *testing.T) {
	s, team := usualWith(t, args{"lead_agent": "actor"})
	s.startLive(team.User, "max_agents = 1", "")
	lead := s.nextActor()
	lead.prompt()
	lead.finish()
	ada := s.addActor(team, "ada", "")
	ada.Call("ask", args{"to": "lead", "body": "Tabs or spaces?", "wait": false})
	requireOnce(t, lead.prompt(), "Tabs or spaces?")
}

func TestRejectedWorkWakesItsOwnerAndAFinishWakesNobody(t *testing.T) {
	s, team := usualWith(t, args{"review": "lead"})
	s.startLive(team.Lead, "", "")
	ada, task := workingActor(s, team)
	ada.Call("task_update", args{"task_id": task, "status": "completed"})
	ada.Call("set_status", args{"status": "done"})
	ada.finish()
	ada.hearsNothing(aMoment)

	team.Lead.Call("task_review", args{"task_id": task, "verdict": "reject", "note": "It drops comments."})
	requireOnce(t, ada.prompt(), "It drops comments.")
	ada.Call("task_update", args{"task_id": task, "status": "completed"})
	team.Lead.Call("task_review", args{"task_id": task, "verdict": "accept"})
	ada.Call("read_messages", nil)
	team.Lead.Call("team_finish", args{"summary": "Ported."})
	ada.finish()
	awaitStatus(t, team, "ada", "idle")
	ada.hearsNothing(aMoment)
}
