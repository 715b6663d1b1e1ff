package dashboard_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestATeamIsCreatedAndItsSettingsEdited(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	user := s.Operator(t)
	b := signedIn(t, user, "/")
	b.shows("#teams", "--url "+s.URL, "--data "+s.DataDir)
	b.click("#create")
	b.write("#team-name", "night shift")
	b.write("#team-goal", "Add CSV export")
	b.write("#lead-agent", "claude")
	b.write("#offered-agents", "codex, qwen")
	b.click("#add-row")
	b.click("#add-row")
	b.write(`[name="members.1.name"]`, "ada")
	b.write(`[name="members.1.agent"]`, "codex")
	b.choose("#team-review", "user")
	b.write("#team-budget", "20")
	b.click("#create-team .primary")
	b.follow("#create-team output a")
	b.shows("#starting", "teamboard runner --team 'night shift'")
	status := user.Call("team_status", nil)
	require.Equal(t, []string{"claude", "codex"}, status.Pluck("members", "agent"))
	require.Equal(t, []string{"codex", "qwen"}, status.Strings("settings.agents"))
	require.Subset(t, status.Obj("settings"), args{"review": "user", "budget_usd": 20.0, "loop_brake": true})

	b.follow(`#tabs a[href$="/settings"]`)
	b.rewrite("#prompt-text", "Add TSV export")
	b.click("#set-prompt button")
	b.shows("#set-prompt output", "Saved")
	b.rewrite("#stall-after", "90")
	b.choose("#review", "ada")
	b.click("#source-agent-message")
	b.click("#loop-brake")
	user.Call("team_update", args{"max_members": 7})
	b.click("#set-rules button")
	b.shows("#set-rules output", "Saved")
	status = user.Call("team_status", nil)
	require.Equal(t, "Add TSV export", status.Str("prompt"))
	require.Subset(t, status.Obj("settings"), args{"review": "ada", "stall_after": 90.0, "max_members": 7.0})
	require.Equal(t, []string{"user", "lead", "subagent-settled", "system"}, status.Strings("settings.steer_sources"))
	require.False(t, status.Bool("settings.loop_brake"))
}

func TestATaskIsAssignedCancelledAndReopened(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada", "bob")
	team.Lead.Call("task_create_batch", args{"tasks": []args{{"subject": "One"}, {"subject": "Two", "owner": "ada"}}})
	b := signedIn(t, team.User, home(team)+"/tasks/t2")
	b.click("#edit")
	b.choose("#task-owner", "bob")
	b.write("#task-blockers", "t2")
	b.click("#edit-task .primary")
	b.shows("#edit-task output", "cycle")
	b.rewrite("#task-blockers", "t1, ")
	b.click("#edit-task .primary")
	b.shows("#details", "bob", "t1 One")

	b.click("#cancel")
	b.click("#cancel-task .danger")
	b.shows("#heading", "Cancelled")
	b.click("#reopen button")
	b.shows("#heading", "Pending")
	require.Equal(t, "bob", getTask(team, "t2").Str("owner"))

	team.Lead.Call("task_update", args{"task_id": "t2", "status": "failed"})
	b.shows("#heading", "Failed")
	b.click("#cancel")
	b.click("#cancel-task .danger")
	b.shows("#heading", "Cancelled")
}

func TestAViewerLinkIsNotSpentByAPreviewOrByItsMaker(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ask(team.Member("ada"), "Which one?")
	agentCall(t, team.Member("ada"), "report", args{"activity": []args{{"kind": "tool", "text": "cat secrets"}}})
	b := signedIn(t, team.User, home(team)+"/settings")
	b.write("#viewer-label", "Finance")
	b.click("#invite button")
	link := strings.TrimPrefix(b.text("#invite output code"), b.url)
	b.shows("#viewers", "Finance")

	require.Equal(t, http.StatusOK, status(t, team.Server, "GET", link, ""))
	for _, own := range []string{link, newLink(t, team.Viewer())} {
		b.visit(own)
		b.shows("#gate", "You are signed in here as the operator")
		b.follow("#stay")
		b.shows(".who", "Operator")
	}

	b.click("#signout button")
	b.shows("#token")
	b.visit(link)
	b.follow("#accept button")
	b.shows(".who", "Read-only")
	b.shows("#attention", "Which one?", "the user")
	require.NotRegexp(t, `\byou\b|cat secrets`, b.text("main"))
	require.Equal(t, http.StatusUnauthorized, status(t, team.Server, "GET", link, ""))

	b.visit(newLink(t, team.User) + "&next=" + home(team) + "/settings")
	b.follow("#accept button")
	b.click(`#viewers [data-tool="token_revoke"] button`)
	b.until(`!$("#viewers").innerText.includes("Finance")`)

	b.open("/teams")
	b.shows("#teams", team.Name)
	b.expectErrors("404")
	b.visit("/taems")
	b.shows("#problem", "no such page")
}

func TestADeletedKeyIsRestoredAndAnEditKeepsMixedLineEnds(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	stored := func() string { return team.Lead.Call("read_blackboard", args{"key": "plan"}).Str("value") }
	const mixed = "one\r\ntwo\nthree\rfour\r\n"
	team.Member("ada").Call("write_blackboard", args{"key": "plan", "value": mixed})
	team.Lead.Call("delete_blackboard", args{"key": "plan"})
	b := signedIn(t, team.User, home(team)+"/blackboard?key=plan")
	b.shows("#past", "Deleted by lead")
	b.follow("#restore button")
	require.Equal(t, mixed, stored())

	b.follow("#edit")
	b.rewrite("#new-value", "zero\none\ntwo\nthree\nfour\nfive\n")
	b.follow("#save")
	require.Equal(t, "zero\r\n"+mixed+"five\r\n", stored())
}

func TestAHoldIsReplacedByAnyKindOrWithdrawn(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	write := args{"key": "k", "value": "v"}
	hold := func() string {
		return team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "Freeze"}).Str("id")
	}
	b := signedIn(t, team.User, home(team))
	b.click("#sent-" + hold() + " summary")
	b.rewrite("#sent-m1-replacement", "Carry on")
	b.click(`#sent-m1-replace [value*="steer"]`)
	b.shows("#sent-m2", "Steer", "Carry on")
	ada.Call("write_blackboard", write)

	b.click("#sent-" + hold() + " summary")
	b.click("#sent-m3-withdraw button")
	b.shows(`#sent-m3[data-state="replaced"]`)
	ada.Call("write_blackboard", write)

	b.click("#sent-" + hold() + " summary")
	b.rewrite("#sent-m5-replacement", "Too late")
	ada.Fail("steer_pending", "write_blackboard", write)
	ada.Call("ack_messages", args{"ids": "m5"})
	b.shows(`#sent-m5[data-state="consumed"]`)
	b.click(`#sent-m5-replace [value*="steer"]`)
	b.shows("#outcome", "already consumed")

	team.User.Call("team_update", args{"paused": true})
	b.shows("#sent-m7", "The team is paused")
	b.lacks("#sent-m7 summary")
}
