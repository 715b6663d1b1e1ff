package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func report(t *testing.T, member testbed.Caller, body string) {
	t.Helper()
	require.Equal(t, 200, member.Request("POST", "/v1/agent/report", body).Status)
}

func TestAlertsCoverEveryTeamAndOutlastARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	first, second := server.NewTeam(t, "ada"), server.NewTeam(t, "bob")
	user := as(t, first.User)
	require.Empty(t, user.ok("alerts"))
	user.start("alerts", "--wait", "--timeout", "50ms").exits(exitTimeout)

	require.Contains(t, user.fails("alerts", "--test"), "serve --notify")

	waiting := user.start("alerts", "--wait")
	second.Member("bob").Call("ask", testbed.Args{"to": "user", "body": "Which \x1b[31mport?", "timeout": 0.001})
	shown := waiting.exits(0)
	require.Contains(t, shown, `bob asks: "Which \x1b[31mport?"`)
	require.Empty(t, user.json("alerts", "--team", first.Name).List("alerts"))

	following := user.start("alerts", "--follow")
	following.prints("question in " + second.Name)
	server.Restart(t)
	first.Member("ada").Call("set_status", testbed.Args{"status": "failed"})
	following.prints("ada has failed.")
	require.Equal(t, 1, strings.Count(following.stdout.String(), "question in"))
	require.Contains(t, user.ok("status"), "Needs you:\nfailed in "+first.Name)

	_, advice, _ := strings.Cut(strings.TrimSpace(shown), "To answer: teamboard ")
	user.ok(strings.Fields(strings.ReplaceAll(advice, "'", ""))...)
	require.Equal(t, []string{"failed"}, user.json("alerts").Pluck("alerts", "kind"))
}

func TestLogsFollowAMemberAcrossARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada")
	user, ada := as(t, team.User), team.Member("ada")
	report(t, ada, `{"activity": [{"kind": "said", "text": "old"}, {"kind": "tool", "text": "make\u001b[2J\nmore"}]}`)
	require.Regexp(t, `^[\d:.]{12}  tool   make\\x1b\[2J\n {21}more\n$`, user.ok("logs", "ada", "-n", "1"))
	require.Len(t, user.json("logs", "ada").List("activity"), 2)
	require.Contains(t, as(t, ada).fails("logs", "ada"), "Only the lead")

	following := user.start("logs", "ada", "--follow")
	following.prints("more")
	server.Restart(t)
	report(t, ada, `{"activity": [{"kind": "error", "text": "new"}]}`)
	following.prints("error  new")
	team.User.Call("team_delete", nil)
	require.Equal(t, 1, strings.Count(following.exits(exitGone), "old"))
}

func TestStatusShowsCostAndABudgetCanBeRaised(t *testing.T) {
	team := newTeam(t, "ada", "bob")
	user := as(t, team.User)
	require.NotContains(t, user.ok("status"), "COST")
	require.Contains(t, user.fails("team", "update", "--budget-usd", "$2.50"), "give a plain number")
	user.ok("team", "update", "--budget-usd", "2.50", "--budget-tokens", "9000", "--loop-brake")
	require.True(t, user.json("status").Bool("settings.loop_brake"))

	report(t, team.Member("bob"), `{"usage": {"session": "s", "input_tokens": 700, "output_tokens": 7}}`)
	require.Contains(t, user.ok("status"), "Cost: unknown (budget $2.50). Tokens: 700 in, 7 out (budget 9000).")
	report(t, team.Member("ada"), `{"usage": {"session": "s", "input_tokens": 100, "cost_usd": 2.75}}`)
	status := user.ok("status")
	require.Regexp(t, `ada .* 100 +\$2\.75\n`, status)
	require.Regexp(t, `bob .* 707 +unknown\n`, status)
	require.Contains(t, status, "The budget is spent")

	require.Contains(t, user.fails("resume"), "teamboard team update --budget-usd")
	require.Contains(t, user.ok("team", "update", "--budget-usd", "5"), "teamboard resume")
	user.ok("resume")
}
