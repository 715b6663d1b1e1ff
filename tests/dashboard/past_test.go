package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestTheTimelineTellsOfPausesRemovalsDeletesHandoversAndBlocks(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada", "bob")
		ada := team.Member("ada")
		ada.Call("write_blackboard", args{"key": "draft", "value": "first"})
		ada.Call("write_blackboard", args{"key": "draft", "value": "second"})
		team.Lead.Call("delete_blackboard", args{"key": "draft"})
		team.Lead.Call("task_create", args{"subject": "Port", "owner": "bob"})
		team.Lead.Call("task_update", args{"task_id": "t1", "owner": "ada"})
		team.Lead.Call("shutdown_request", args{"member_name": "bob"})
		team.User.Call("team_update", args{"paused": true})
		team.User.Call("team_update", args{"paused": false})
		ada.Call("set_status", args{"status": "blocked", "note": "no password"})
		ada.Call("set_status", args{"status": "busy", "note": "on it"})

		b := signedIn(t, team.User, home(team)+"/timeline")
		b.shows("#feed", "you paused the team", "you resumed the team", "lead removed bob", "lead deleted draft",
			"lead gave t1 to ada", "no password")
		b.shows("#timeline", "bob removed")
		require.Regexp(t, `(?s)Deleted draft.*Blocked: no password.*Paused, `, b.eval(`$(".lanes").textContent`))
		b.lacks(".lane .steer")
		b.eval(`$(".lane .span-blocked").dispatchEvent(new MouseEvent("click", {bubbles: true}))`)
		b.shows("#caption", "ada: Blocked: no password")
		b.follow(`#events a[href$="version=1"]`)
		b.shows("#value", "first")

		team.User.Call("team_delete", nil)
		b.open(home(team))
		require.Regexp(t, `ada\s+Stopped`, b.text("#roster"))
	})
}

func TestAllThatChangedUnderATaskIsShownAndAnyTwoVersionsCompare(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t, "ada")
		write := func(mode, value string) {
			team.Lead.Call("write_blackboard", args{"key": "spec", "mode": mode, "value": value})
		}
		write("overwrite", "use three tables")
		write("overwrite", "use four tables")
		team.Lead.Call("task_create", args{"subject": "Build", "inputs": "spec"})
		team.Member("ada").Call("task_claim", nil)
		write("append", "no cache")
		write("append", "no queue")
		b := signedIn(t, team.User, home(team)+"/tasks/t1")
		b.follow(".what-changed")
		b.shows("#diff", "Since version 2: 2 lines added")

		b.rewrite("#compare-from", "1")
		b.write("#compare-to", "3")
		b.follow("#compare button")
		b.until(`$$("#diff mark").map((e) => e.textContent).join() === "three,four"`)
		require.NotContains(t, b.eval(`$("#diff").textContent`), "no queue")
	})
}

func TestSearchFindsPartsOfWordsAndEveryListHasAWayBack(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t)
		row := func(key, value string) string { return fmt.Sprintf(`('%s', '%s', '%s')`, team.Name, key, value) }
		rows := []string{row("decisions.md", "We use PostgreSQL."), row("src/app.py", "# Start\nimport os")}
		for i := range 400 {
			rows = append(rows, row(fmt.Sprintf("k%03d", i), "common"))
		}
		runSQL(t, team.Server, `INSERT INTO board (team, key, value) VALUES `+strings.Join(rows, ", ")+`;`)
		for range 22 {
			team.Lead.Call("write_blackboard", args{"key": "k000", "value": "common"})
		}
		board := home(team) + "/blackboard"
		for _, query := range []string{"postgres", "decision", "use+GRESQL"} {
			require.Contains(t, page(t, team.User, board+"?q="+query), `id="match-decisions.md"`, query)
		}
		require.Contains(t, page(t, team.User, board+"?q=ommo"), "There are more than these 50")

		b := signedIn(t, team.User, board+"?q=common&key=src/app.py")
		b.shows("#value .keyword", "import")
		b.shows("#more-matches", "more than these 50")
		b.follow("#more-matches a")
		b.until(`$$(".match").length > 50`)

		b.open(board + "?key=k000")
		b.follow(`#history [rel="next"]`)
		b.follow(`#history [rel="prev"]`)
		b.shows("#version-23")
		b.follow(`#tree [rel="next"]`)
		second := b.text("#tree")
		b.follow(`#tree [rel="next"]`)
		b.follow(`#tree [rel="prev"]`)
		require.Equal(t, second, b.text("#tree"))
	})
}

func TestALargeDiffSaysWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, reviewedByUser, "ada")
	team.Lead.Call("task_create", args{"subject": "Generate"})
	const ending = "… cut here. For the rest: git diff a b\n"
	diff := newFile("a.go", strings.Repeat("var a = 1\n", 5900)) + newFile("b.go", strings.Repeat("var b = 2\n", 300))
	submit(t, team, team.Member("ada"), "t1", submission{diff: diff + ending})
	b := signedIn(t, team.User, home(team)+"/tasks/t1")
	b.shows("#left-out", "200 lines would not fit")
	b.shows("#cut-short", "git diff a b")
	b.shows("#patch[data-complete] #patch-summary", "2 files", "+6200")

	b.click("#file-1 summary")
	team.Lead.Call("task_update", args{"task_id": "t1", "subject": "Generate more"})
	b.shows("#heading", "Generate more")
	require.EqualValues(t, 5900, b.eval(`$$("#file-1:not([open]) .added").length`), "an update leaves the diff alone")
	b.follow("#file-2 .caution a")
	b.until(`$$(".added .keyword").length === 300`)
}
