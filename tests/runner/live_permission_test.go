//go:build unix

package runner

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func openQuestions(team *testbed.Team) []testbed.JSON {
	return team.User.Call("team_status", nil).List("needs_user")
}

func awaitQuestion(t *testing.T, team *testbed.Team) testbed.JSON {
	t.Helper()
	testbed.Until(t, "the user is asked", func() bool { return len(openQuestions(team)) == 1 })
	return openQuestions(team)[0]
}

func reply(from testbed.Caller, question testbed.JSON, body string) {
	from.Call("send_message", args{"reply_to": question.Str("id"), "body": body})
}

func TestUserAnswersAPermission(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "")
	ada := s.addActor(team, "ada", "")
	ada.request(edit(filepath.Join(s.dir, "lexer.go")))
	require.True(t, ada.permitted(), "an edit in the project needs none")

	ada.request(command("go test ./..."))
	question := awaitQuestion(t, team)
	require.Contains(t, question.Str("body"), "go test ./...")
	require.Contains(t, awaitStatus(t, team, "ada", "blocked"), "go test ./...")
	require.True(t, hasAlert(team, "permission"))
	reply(team.User, question, "allow")
	require.True(t, ada.permitted())
	awaitStatus(t, team, "ada", "busy")

	ada.request(command("go test ./..."))
	reply(team.User, awaitQuestion(t, team), "always")
	require.True(t, ada.permitted())
	ada.request(command("go test ./..."))
	require.True(t, ada.permitted())

	ada.request(command("git push"))
	reply(team.User, awaitQuestion(t, team), "Commit it, but do not push.")
	requireOnce(t, ada.refusal(), "the user denied it", "Commit it, but do not push.")
	ada.finish()
	awaitStatus(t, team, "ada", "idle")
	ada.hearsNothing(aMoment) // no answer comes as a message too
}

func TestQuestionGoesWhenNobodyWaitsForIt(t *testing.T) {
	s, team := usual(t)
	s.startLive(team.Lead, "", "silent_after = 1")
	ada := s.addActor(team, "ada", "")
	ada.request(command("git push"))
	awaitQuestion(t, team)
	ada.hearsNothing(aBackoff) // waiting for the user is no silence

	send(team.User, "ada", "steer", "Leave it.")
	for range 2 { // the cancellation and the permission's answer, in either order
		ada.expect("session/cancel", "")
	}
	ada.answer(ada.promptID, args{"stopReason": "cancelled"})
	ada.prompt()
	ada.request(command("git commit"))
	testbed.Until(t, "only the new question is open", func() bool {
		open := openQuestions(team)
		return len(open) == 1 && strings.Contains(open[0].Str("body"), "git commit")
	})

	ada.kill()
	testbed.Until(t, "no question is open", func() bool { return len(openQuestions(team)) == 0 })
}

func TestProfileCanAllowOrDenyEveryPermission(t *testing.T) {
	for setting, allowed := range map[string]bool{"allow": true, "deny": false} {
		t.Run(setting, func(t *testing.T) {
			s, team := usual(t)
			s.startLive(team.Lead, "permissions = 'ask'", "permissions = '"+setting+"'")
			ada := s.addActor(team, "ada", "")
			ada.request(command("go test ./..."))
			require.Equal(t, allowed, ada.permitted())
			require.Empty(t, openQuestions(team))
		})
	}
}
