package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAmongManyTasksAndMembersTheOnesThatMatterShow(t *testing.T) {
	t.Parallel()
	team := crowd(t, testbed.Shared(t, testbed.Postgres))
	b := signedIn(t, team.User, home(team)+"/tasks")
	team.Lead.Call("task_update", args{"task_id": "t61", "status": "completed"})
	blockers := []string{"t1", "t2", "t3", "t4", "t5", "t6", "t298", "t299"}
	team.Lead.Call("task_update", args{"task_id": "t298", "owner": "researcher-01"})
	team.Lead.Call("task_update", args{"task_id": "t299", "owner": "researcher-02"})
	team.Lead.Call("task_create", args{"subject": "Écrire the résumé", "blocked_by": blockers})
	b.shows("#column-completed #task-t61")
	b.shows("#task-t301", "After t298 (researcher-01), t299 (researcher-02)")

	b.press("/")
	b.do(chromedp.KeyEvent("ECRI resum" + kb.Enter))
	b.until(`location.search.includes("q=") && $$(".task").length === 1 && !!$("#task-t301")`)
	b.open(home(team) + "/tasks")
	b.choose("#filter-owner", "researcher-02")
	b.until(`location.search.includes("owner=res") && $$(".task .owner").every((e) => e.innerText === "researcher-02")`)
	b.shows("#task-t299")
	b.open(home(team) + "/tasks")
	b.follow(`#column-pending [rel="next"]`)
	b.follow(`[rel="next"]`)
	b.shows("#board .pager", "Previous", "121 to 223 of 223")

	b.open(home(team) + "/tasks?view=graph")
	b.shows("#node-t298")
	b.shows("#undrawn", "would not fit")
	require.Zero(t, b.eval(`$$(".node-completed").length`))
	b.open(home(team) + "/tasks/t301")
	require.Regexp(t, `(?s)^Pending.*t298.*researcher-01.*t299.*researcher-02.*Completed`, b.text("#blockers"))
	require.Zero(t, b.eval(`$$(".node .owner").filter((e) => e.scrollWidth > e.clientWidth).length`))

	b.open(home(team) + "/timeline")
	b.shows("#timeline .pager", "1 to 50 of 60")
	b.choose("#member-choice", "researcher-14")
	b.until(`$$(".lane > a").map((e) => e.innerText).join() === "researcher-14"`)
}

// axePath is where `npm ci` in the folder web puts the accessibility checker.
const axePath = "../../web/node_modules/axe-core/axe.min.js"

// checkAccess fails the test if axe-core finds anything serious on the page.
func (b *tab) checkAccess(axe string) {
	b.t.Helper()
	_, err := b.try(axe + "; true")
	require.NoError(b.t, err)
	b.eval(`window.faults = undefined; axe.run({resultTypes: ["violations"]}).then(({violations}) => {
		window.faults = violations.filter((v) => v.impact === "serious" || v.impact === "critical")
			.map((v) => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary).join("\n")
	}); true`)
	b.until(`window.faults !== undefined`)
	assert.Empty(b.t, b.eval(`window.faults`), b.eval(`location.href`))
}

func (b *tab) lookLike(width int64, scheme string) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, 860))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	require.NoError(b.t, err)
}

// everythingAtOnce gives a team with a member of that name one of each thing that a page can show.
// It returns the paths of the pages.
func everythingAtOnce(t *testing.T, team *testbed.Team, name string) []string {
	member := team.Member(name)
	team.User.Call("team_update", args{"merge_queue": true, "review": "user"})
	draft := args{"subject": "Round each line before the total", "owner": name, "inputs": "tax/rules.py", "blocked_by": "t1"}
	id := team.Lead.Call("task_create", draft).Str("task.id")
	code := "# Rates are in percent.\ndef total(lines, rate=19):\n    return sum(round(line) for line in lines)\n"
	team.Lead.Call("write_blackboard", args{"key": "tax/rules.py", "value": code})
	team.Lead.Call("write_blackboard", args{"key": "tax/rules.py", "value": strings.Replace(code, "19", "21", 1)})
	submit(t, team, member, id, submission{failed: true, output: "\x1b[31m--- FAIL: TestRounding\x1b[0m\n  got 10.01, want 10.00"})
	diff := newFile("billing/tax/rules.py", code) + "diff --git a/billing/total.go b/billing/total.go\n" +
		"--- a/billing/total.go\n+++ b/billing/total.go\n@@ -41,3 +41,3 @@ func Total(lines []Line) Cents {\n" +
		" \tfor _, line := range lines {\n-\t\tsum += line.Net * 1.19 // rounded later\n+\t\tsum += round(line.Net, \"half-even\")\n \t}\n"
	submit(t, team, member, id, submission{output: "ok  billing 0.4s", diff: diff, files: []string{"billing/total.go"}})
	asked := ask(member, "Old invoices round the total, not each line. What should a reprint show?", "As it was", "Recomputed")
	agentCall(t, member, "permission", args{"tool": "Bash", "command": "psql billing -f migrations/0042_cents.sql"})
	agentCall(t, member, "report", args{"activity": []args{{"kind": "error", "text": "The model is overloaded."}}})
	team.Add(args{"name": "release-manager"}).Call("set_status", args{"status": "failed", "note": "The disk is full."})
	team.User.Call("send_message", args{"to": name, "mode": "steer", "body": "Keep the old column until Friday."})

	paths := []string{"/"}
	for _, view := range []string{
		"", "/members/" + name, "/tasks", "/tasks?view=graph", "/tasks/" + id, "/messages", "/messages/" + asked,
		"/blackboard?key=tax/rules.py", "/blackboard?key=tax/rules.py&view=changes", "/timeline", "/recap", "/settings",
	} {
		paths = append(paths, home(team)+view)
	}
	return paths
}

func TestNoPageHasASeriousFaultOfAccessibility(t *testing.T) {
	t.Parallel()
	axe, err := os.ReadFile(axePath)
	if err != nil {
		testbed.Missing(t, "axe-core (npm ci in web)")
	}
	team := testbed.Start(t, testbed.SQLite).NewTeam(t, "ada")
	team.Lead.Call("task_create", args{"subject": "First"})
	team.Lead.Call("task_update", args{"task_id": "t1", "status": "completed"})
	paths := everythingAtOnce(t, team, "ada")
	b := newTab(t, team.Server.URL)
	b.visit("/signin")
	b.checkAccess(string(axe))
	b.signIn(team.User, "/")
	b.click("#create")
	b.checkAccess(string(axe))
	for _, path := range paths {
		b.lookLike(1280, "light")
		b.open(path)
		b.checkAccess(string(axe))
		b.lookLike(390, "dark")
		b.checkAccess(string(axe))
	}
}

// With TEAMBOARD_TEST_PICTURES naming a folder, this also saves a picture of each page there, to be looked at.
func TestEveryPageOfALargeTeamFitsAPhone(t *testing.T) {
	t.Parallel()
	team := crowd(t, testbed.Start(t, testbed.SQLite))
	paths := everythingAtOnce(t, team, "backend-implementer-01")
	b := signedIn(t, team.User, "/")
	folder := os.Getenv("TEAMBOARD_TEST_PICTURES")
	for at, path := range paths {
		b.lookLike(360, "dark")
		b.open(path)
		require.LessOrEqual(t, b.eval(`document.documentElement.scrollWidth`), 360.0, path)
		if folder == "" {
			continue
		}
		for _, width := range []int64{390, 1280} {
			for _, scheme := range []string{"light", "dark"} {
				b.lookLike(width, scheme)
				b.do(chromedp.EmulateViewport(width, 1300))
				b.savePicture(filepath.Join(folder, fmt.Sprintf("%02d-%d-%s.png", at, width, scheme)))
			}
		}
	}
}

func (b *tab) savePicture(path string) {
	b.t.Helper()
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(path, picture, 0o644))
}
