package dashboard_test

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestValuesAreFoundFormattedAndCompared(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	ada.Call("write_blackboard", args{"key": "config", "value": `{"retries":3}`})
	ada.Call("write_blackboard", args{"key": "notes/plan", "value": "# Plan\n\nthree tables\n"})
	b := signedIn(t, team.User, home(team)+"/blackboard?key=config")
	b.shows("#value", "{\n  \"retries\": 3\n}")

	b.press("/")
	b.do(chromedp.KeyEvent("TABLES" + kb.Enter))
	b.follow("#tree .match")
	b.shows("#value h1", "Plan")
	ada.Call("write_blackboard", args{"key": "notes/plan", "value": "# Plan\n\nfour tables\n"})
	b.shows("#value", "four tables")
	b.follow(`#version-2 a[href*="changes"]`)
	b.shows("#diff .removed", "three tables")
	b.shows("#diff .added", "four tables")
	b.follow(`#version-1 a`)
	b.shows("#entry", "earlier version", "three tables")
}

func TestEditingShowsAConflictInsteadOfOverwriting(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	stored := func() string { return ada.Call("read_blackboard", args{"key": "plan"}).Str("value") }
	ada.Call("write_blackboard", args{"key": "plan", "value": "\r\none\r\n"})
	b := signedIn(t, team.User, home(team)+"/blackboard?key=plan")
	b.follow("#edit")
	b.eval(`$("#new-value").setSelectionRange(99, 99); true`)
	b.write("#new-value", "mine")
	ada.Call("write_blackboard", args{"key": "plan", "value": "theirs"})
	b.shows("#conflict", "ada wrote version 2", "theirs")
	b.click("#save")
	b.shows("#write output", "Nothing was changed")
	require.Equal(t, "theirs", stored())

	b.follow("#overwrite-2")
	require.Equal(t, "\r\none\r\nmine", stored(), "the line ends are kept")
	b.shows("#entry", "Version 3 by you")
	b.follow("#edit")
	b.click("#delete")
	b.follow("#delete-key .danger")
	ada.Fail("not_found", "read_blackboard", args{"key": "plan"})

	b.follow("#new")
	b.write("#new-key", "a b/c&d")
	b.write("#new-value", "fresh")
	b.follow("#save")
	b.shows("#entry", "a b/c&d", "fresh")
}

func TestEveryKeyOfALargeBoardCanBeReachedInTheTree(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		team := testbed.Shared(t, engine).NewTeam(t)
		want := []string{"/", "a", "a/", "a//b", "a/b/c", "a0", strings.Repeat("deep/", 20) + "end"}
		for i := range 170 {
			want = append(want, fmt.Sprintf("flat%03d", i), fmt.Sprintf("wide/%03d", i))
		}
		out, err := team.Server.SQL(t, `INSERT INTO board (team, key, value) VALUES ('`+team.Name+`', '`+strings.Join(want, `', ''), ('`+team.Name+`', '`)+`', '');`)
		require.NoError(t, err, out)

		var found []string
		places := []string{""}
		for i := 0; i < len(places); i++ {
			page := team.User.Request("GET", home(team)+"/blackboard?at="+places[i], "").Body
			tree := page[strings.Index(page, `id="tree"`):strings.Index(page, `id="wide"`)]
			for _, link := range regexp.MustCompile(`[?;](at|key)=([^"&]*)"`).FindAllStringSubmatch(tree, -1) {
				switch value := html.UnescapeString(link[2]); {
				case link[1] == "key":
					found = append(found, strings.ReplaceAll(value, "%2F", "/"))
				case !slices.Contains(places, value):
					places = append(places, value)
				}
			}
		}
		slices.Sort(found)
		require.ElementsMatch(t, want, slices.Compact(found))
	})
}

func TestTasksShowTheirProgressStaleInputsAndDependencies(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	team.Lead.Call("task_create_batch", args{"tasks": []args{
		{"subject": "Draft", "inputs": "spec", "progress_total": 4}, {"subject": "Review", "blocked_by": "#0"}, {"subject": "Ship", "blocked_by": []string{"#0", "#1"}},
	}})
	b := signedIn(t, team.User, home(team)+"/tasks")
	b.shows("#column-pending", "Draft", "After t1, t2")
	ada.Call("task_claim", nil)
	ada.Call("task_update", args{"task_id": "t1", "progress_current": 3})
	team.Lead.Call("write_blackboard", args{"key": "spec", "value": "changed"})
	b.shows("#column-in_progress", "Draft", "ada", "3/4", "Stale input: spec")

	b.follow(`a[href$="view=graph"]`)
	require.EqualValues(t, 3, b.eval(`document.querySelectorAll("#graph .edge").length`))
	require.Equal(t, true, b.eval(`const [a, b, c] = ["t1", "t2", "t3"].map((id) => $("#node-" + id).getBoundingClientRect()); a.right < b.left && b.right < c.left`))
	b.follow("#node-t1 a")
	b.shows("#details", "spec", "Stale")
}

func TestTheTimelineHasSpansAndMarksAndTheFeedFilters(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.Postgres).NewTeam(t, "ada", "bob")
	ada := team.Member("ada")
	b := signedIn(t, team.User, home(team)+"/timeline")
	ada.Call("set_status", args{"status": "busy"})
	ada.Call("write_blackboard", args{"key": "by-ada", "value": "v"})
	ada.Call("set_status", args{"status": "blocked"})
	team.Member("bob").Call("write_blackboard", args{"key": "by-bob", "value": "v"})
	team.User.Call("send_message", args{"to": "ada", "mode": "steer", "body": "go"})
	b.shows("#feed", "ada is blocked", "by-bob", "sent steer")
	require.Equal(t, []any{"span-starting", "span-busy", "span-blocked", "write", "steer"},
		b.eval(`[...document.querySelectorAll(".lane:nth-child(2) svg :is(rect, circle, use)")].map((shape) => shape.classList[0])`))

	b.follow(`#feed a[href*="kind=keys"]`)
	b.choose("#member-choice", "ada")
	b.until(`location.search.includes("member=ada") && $("#events").children.length === 1`)
	b.shows("#events", "ada wrote by-ada")
}

func TestMembersWhoseNamesDifferOnlyAtTheEndCanBeToldApart(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "backend-implementer-01", "backend-implementer-02")
	b := signedIn(t, team.User, home(team))
	for _, width := range []int64{1280, 375} {
		b.do(chromedp.EmulateViewport(width, 740))
		require.Empty(t, b.eval(`[...document.querySelectorAll(".name bdi, .lane > a")].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.outerHTML)`), width)
	}
}
