//go:build unix

package runner

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestLeadThatStopsBeforeItHasAddedAnyoneIsToldAndThenTheUser(t *testing.T) {
	s, team := usualWith(t, args{"lead_agent": "actor"})
	s.startLive(team.User, "", "")
	lead := s.nextActor()
	lead.prompt()
	lead.Call("task_create", args{"subject": "Port the lexer"})
	lead.finish()
	awaitStatus(t, team, "lead", "idle")

	team.User.Call("team_update", args{"stall_after": 0.3})
	requireOnce(t, lead.prompt(), "The team has stalled", "t1 is ready", "the team has no members")
	lead.finish()
	testbed.Until(t, "the user is alerted", func() bool { return hasAlert(team, "stall") })
	lead.hearsNothing(aMoment)
}

func TestTaskThatTheModelNeverHeardOfIsGivenAgainAfterACrash(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addIdleActor(team, "ada")
	team.Lead.Call("task_create", args{"subject": "Port the lexer"})
	require.Contains(t, ada.prompt(), "Port the lexer")
	ada.kill()

	again := s.nextActor()
	require.True(t, again.resumed)
	requireOnce(t, again.prompt(), "Port the lexer")
	again.use(team, command("make"))
	again.kill()
	require.NotContains(t, s.nextActor().prompt(), "Port the lexer")
}

func TestTextMemberStaysPresentWhileItsWorkIsInReview(t *testing.T) {
	s, team := usualWith(t, args{"review": "user"})
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	ada.Call("task_update", args{"task_id": task, "status": "completed"})
	ada.exit(0)
	awaitStatus(t, team, "ada", "idle")
	team.User.Call("team_update", args{"offline_after": 1.5})
	s.nothingStarts(2 * aBackoff)
	require.Equal(t, "waiting", member(team, "ada").Str("presence"))

	team.User.Call("task_review", args{"task_id": task, "verdict": "reject", "note": "It drops comments."})
	require.Contains(t, s.next().Prompt, "It drops comments.")
	requireOwner(t, team, task, "ada")
}
