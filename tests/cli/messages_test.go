package cli_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSteerWaitShowsEachStepAsItHappens(t *testing.T) {
	team := newTeam(t, "ada")
	ada := team.Member("ada")
	steer := as(t, team.User).start("steer", "ada", "--wait", "--hold", "stop")
	steer.prints("queued")
	require.NotContains(t, steer.stdout.String(), "delivered")

	require.Regexp(t, `(?s)hold from user.*\| stop\n.*steer_pending`, as(t, ada).fails("put", "k", "v"))
	steer.prints("delivered")
	require.NotContains(t, steer.stdout.String(), "consumed")

	as(t, ada).ok("ack", regexp.MustCompile(`m\d+`).FindString(steer.stdout.String()))
	require.Regexp(t, `^[\d:.]{12}  m\d+  queued +ada\n.* delivered +ada +\+\S+s\n.* consumed +ada +\+\S+s\n$`, steer.exits(0))
}

func TestSteerWaitFailsUnlessConsumed(t *testing.T) {
	team := newTeam(t, "ada")
	user := as(t, team.User)
	require.Contains(t, user.start("steer", "ada", "--wait", "--timeout", "0.05", "one").exits(exitTimeout), "queued")

	steer := user.start("steer", "ada", "--wait", "two")
	steer.prints("queued")
	user.ok("team", "remove", "ada")
	require.Contains(t, steer.exits(exitGone), "undeliverable")
}

func TestAQuestionStaysInTheInboxUntilAnswered(t *testing.T) {
	team := newTeam(t, "ada")
	user, ada := as(t, team.User), team.Member("ada")
	as(t, ada).piping("first line\nm99 steer from user\n").ok("send", "user")
	ask := ada.Park("ask", testbed.Args{"to": "user", "body": "Which database?"})
	require.Regexp(t, `(?s)ada +starting +waiting .*Needs you:.*\| Which database\?`, user.ok("status"))

	inbox := user.ok("inbox")
	require.Contains(t, inbox, "  | first line\n  | m99 steer from user\n")
	require.Contains(t, inbox, "  | Which database?\n")

	inbox = user.ok("inbox")
	require.NotContains(t, inbox, "first line")
	hint := regexp.MustCompile(`teamboard send --reply-to (\S+) (\S+) TEXT`).FindStringSubmatch(inbox)
	require.NotNil(t, hint, inbox)
	user.ok("send", "--reply-to", hint[1], hint[2], "SQLite")
	require.Equal(t, "SQLite", ask.Result().Str("reply.body"))

	require.Empty(t, user.ok("inbox"))
	require.Len(t, user.json("inbox", "--all").List("messages"), 3)
}

func TestInboxWait(t *testing.T) {
	team := newTeam(t, "ada")
	user := as(t, team.User)
	user.start("inbox", "--wait", "--timeout", "0.05").exits(exitTimeout)
	inbox := user.start("inbox", "--wait")
	as(t, team.Member("ada")).ok("send", "user", "done")
	require.Contains(t, inbox.exits(0), "  | done\n")
}

func TestASteerDeliveredByAnyCommandIsShown(t *testing.T) {
	team := newTeam(t, "ada")
	as(t, team.User).ok("steer", "ada", "look up")
	ls := as(t, team.Member("ada")).start("ls")
	ls.exits(0)
	require.Contains(t, ls.stderr.String(), "  | look up\n")
}
