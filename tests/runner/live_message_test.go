//go:build unix

package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSteerInterruptsAToolAndIsGivenOnce(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Shared(t, engine)
		s, team := newStage(t, server), server.NewTeam(t)
		s.startLive(team.Lead, "", "")
		team.Add(args{"name": "ada", "agent": "actor", "instructions": "Port the lexer.", "prompt": "Begin with strings."})
		ada := s.nextActor()
		requireOnce(t, ada.prompt(), "Port the lexer.", "Begin with strings.")
		require.Equal(t, "busy", member(team, "ada").Str("status"))
		ada.use(team, command("sleep 60"))

		steer := send(team.User, "ada", "steer", "Use tabs.")
		ada.obeyCancel()
		prompt := ada.prompt()
		requireOnce(t, prompt, "Use tabs.", "from user (the human)", "TOOL_INTERRUPTED_BY_STEERING", "sleep 60")
		require.NotContains(t, prompt, "Begin with strings.")
		require.Equal(t, "queued", stateOf(team, steer), "the model has not answered yet")
		ada.say("Will do.")
		awaitDelivery(t, team, steer)

		ada.finish()
		awaitStatus(t, team, "ada", "idle")
		ada.hearsNothing(aMoment)
	})
}

func TestFollowupQuestionAndNoticeInterruptNothing(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	task := team.Lead.Call("task_create", args{"subject": "Port the lexer"}).Str("task.id")
	ada.Call("task_claim", args{"task_id": task})
	tool := ada.use(team, command("make"))

	followup := send(team.Lead, "ada", "followup", "No hurry.")
	team.Lead.Call("ask", args{"to": "ada", "body": "Which lexer?", "timeout": 0.001})
	team.Lead.Call("task_update", args{"task_id": task, "status": "cancelled"})
	ada.hearsNothing(aMoment)
	require.Equal(t, "queued", stateOf(team, followup))

	ada.endTool(tool, "")
	ada.finish()
	requireOnce(t, ada.prompt(), "No hurry.", "Which lexer?", "Stop work on it")
	ada.finish()
	awaitDelivery(t, team, followup)
	ada.hearsNothing(aMoment)
}

func TestSteerThatEndsTheAgentsOwnWaitIsNotGivenAgain(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	tool := ada.use(team, teamTool("safe_wait"))
	wait := ada.Park("safe_wait", args{"keys": "plan"})
	require.Contains(t, member(team, "ada").Str("waiting_for"), "plan")

	send(team.User, "ada", "steer", "Use tabs.")
	require.Equal(t, "Use tabs.", wait.Result().Str("steers.0.body"))
	ada.hearsNothing(aMoment)
	ada.endTool(tool, "")
	ada.hearsNothing(aMoment)

	t.Log("but it does stop a command that runs beside the wait")
	ada.Call("ack_messages", args{"ids": wait.Result().Str("steers.0.id")})
	ada.use(team, teamTool("safe_wait"))
	ada.use(team, command("sleep 60"))
	ada.Park("safe_wait", args{"keys": "plan"})
	send(team.User, "ada", "steer", "Stop.")
	ada.obeyCancel()
	requireOnce(t, ada.prompt(), "Stop.")
}

func TestManyMessagesEachComeOnceAndInOrder(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	const count = 50
	for i := range count {
		send(team.Lead, "ada", "followup", fmt.Sprintf("<%d> %s", i, strings.Repeat("word ", 500)))
	}
	var all string
	for !strings.Contains(all, fmt.Sprintf("<%d>", count-1)) {
		ada.finish()
		all += ada.prompt()
	}
	for i := 1; i < count; i++ {
		requireOnce(t, all, fmt.Sprintf("<%d>", i))
		require.Less(t, strings.Index(all, fmt.Sprintf("<%d>", i-1)), strings.Index(all, fmt.Sprintf("<%d>", i)))
	}
}

func TestPauseStopsAWorkerAndCostsAnIdleMemberNothing(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.User, "", "permissions = 'allow'")
	bob := s.addIdleActor(team, "bob")
	ada := s.addActor(team, "ada", "")
	ada.use(team, command("sleep 60"))

	team.User.Call("team_update", args{"paused": true})
	ada.obeyCancel()
	requireOnce(t, ada.prompt(), "The team is paused.")
	ada.request(command("make"))
	require.Contains(t, ada.refusal(), "the team is paused")
	ada.finish()
	awaitStatus(t, team, "ada", "idle")
	send(team.User, "bob", "followup", "For later.")
	bob.hearsNothing(aMoment)

	team.User.Call("team_update", args{"paused": false})
	requireOnce(t, ada.prompt(), "The pause is over.")
	prompt := bob.prompt()
	requireOnce(t, prompt, "For later.")
	require.NotContains(t, prompt, "The team is paused.")
}

func TestHoldAndReservationBindItsTools(t *testing.T) {
	s, team := usual(t)
	require.NoError(t, os.Mkdir(filepath.Join(s.dir, ".git"), 0o700)) // a file's name starts at the top of its repository
	s.startLive(team.Lead, "", "permissions = 'allow'")
	ada := s.addActor(team, "ada", "")
	team.Lead.Call("reserve_paths", args{"paths": "src", "note": "moving it"})
	ada.request(edit(filepath.Join(s.dir, "src", "lexer.go")))
	require.Contains(t, ada.refusal(), `is reserved by "lead"`)
	ada.request(edit(filepath.Join(s.dir, "README.md")))
	require.True(t, ada.permitted())

	hold := team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "Wait for me."}).Str("id")
	ada.obeyCancel()
	requireOnce(t, ada.prompt(), "Wait for me.")
	ada.request(edit(filepath.Join(s.dir, "README.md")))
	refusal := ada.refusal()
	require.Contains(t, refusal, "you are on hold by "+hold)
	require.NotContains(t, refusal, "Wait for me.")

	awaitDelivery(t, team, hold)
	ada.Call("ack_messages", args{"ids": hold})
	ada.request(edit(filepath.Join(s.dir, "README.md")))
	require.True(t, ada.permitted())
}

func TestHoldStartsAMemberThatHasNoProcess(t *testing.T) {
	s, team := usual(t)
	s.start(team.Lead, "")
	ada := s.add(team, "ada")
	ada.exit(0)
	ada.awaitRevocation()
	team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "Wait for me."})
	require.Contains(t, s.next().Prompt, "Wait for me.")
}

func TestActivityHasNoTokenAndNoOutputOfATool(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	ada.say("My key is " + ada.Token)
	ada.endTool(ada.use(team, command("cat .env")), "PASSWORD=hunter2 "+ada.Token)
	ada.finishUsing(100, 20, 0.25)
	awaitStatus(t, team, "ada", "idle")

	require.Equal(t, []string{"My key is [token]"}, activity(team, "ada", "said"))
	require.Equal(t, []string{"execute: cat .env"}, activity(team, "ada", "tool"))
	require.NotContains(t, team.User.Text("member_activity", args{"member": "ada"}), "hunter2")
	require.Equal(t, testbed.JSON{"input_tokens": 100.0, "output_tokens": 20.0, "cost_usd": 0.25}, member(team, "ada").Obj("usage"))
	log, err := os.ReadFile(filepath.Join(s.dir, "logs", team.Name, "ada.log"))
	require.NoError(t, err)
	require.Contains(t, string(log), "hunter2")
	require.NotContains(t, string(log), ada.Token)
}

func TestBudgetPausesTheTeam(t *testing.T) {
	s, team := usualWith(t, args{"budget_usd": 1})
	s.startLive(team.User, "", "")
	bob := s.addActor(team, "bob", "")
	bob.use(team, command("sleep 60"))
	ada := s.addActor(team, "ada", "")
	send(team.Lead, "ada", "followup", "And one more thing.")

	ada.finishUsing(10, 10, 1.5)
	bob.obeyCancel()
	require.Contains(t, bob.prompt(), "paused")
	bob.finish()
	require.Equal(t, "paused", team.User.Call("team_status", nil).Str("state"))
	ada.hearsNothing(aMoment)

	team.User.Call("team_update", args{"budget_usd": 5, "paused": false})
	requireOnce(t, ada.prompt(), "And one more thing.")
}
