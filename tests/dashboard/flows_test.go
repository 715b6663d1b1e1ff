package dashboard_test

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// reviewedByUser are the settings of a team whose work a runner checks and the user accepts.
var reviewedByUser = args{"merge_queue": true, "review": "user"}

// mainFlows is a night with a team that has a member ada: the user plans, steers, answers, reviews and looks back.
func mainFlows(b *tab, team *testbed.Team) {
	t := b.t
	ada := team.Member("ada")
	b.signIn(team.User, home(team)+"/tasks")
	b.click("#add")
	b.write("#task-subject", "Export as CSV")
	b.choose("#task-owner", "ada")
	b.click("#add-task .primary")
	b.shows("#column-pending", "Export as CSV", "ada")
	id := agentCall(t, team.User, "assign", args{"member": "ada"}).Str("task.id")

	b.open(home(team) + "/members/ada")
	agentCall(t, ada, "report", args{
		"activity": []args{{"kind": "tool", "text": "go test ./export"}},
		"usage":    args{"session": "night", "input_tokens": 120_000, "output_tokens": 3000, "cost_usd": 1.5},
	})
	b.shows("#activity", "go test ./export")
	b.shows("#spent", "$1.50", "120k tokens in")
	b.write("#composer-body", "Quote every field")
	b.click("#composer-send")
	b.shows("#messages", "Quote every field")

	b.open("/")
	needs := fmt.Sprintf(`#needs [data-team="%s"] `, team.Name)
	asked := ask(ada, "Commas or tabs?", "commas", "tabs")
	b.click(needs + `button[value="tabs"]`)
	b.lacks(needs + ".choices")
	require.Equal(t, "tabs", ada.Call("message_get", args{"id": asked}).Str("reply.body"))
	permission := agentCall(t, ada, "permission", args{"tool": "Bash", "command": "make release"}).Str("id")
	b.shows(needs, "Permission", "make release")
	b.click(needs + `button[value="allow"]`)
	b.lacks(needs + ".choices")
	require.Equal(t, "allowed", agentCall(t, ada, "permission_answer", args{"id": permission}).Str("decision"))

	submit(t, team, ada, id, submission{output: "ok export", diff: newFile("export/csv.go", "package export\n")})
	b.follow(needs + ".alert-review a")
	b.shows("#review", "Passed", "ok export")
	b.until(`$("#file-1 .added .keyword")?.textContent === "package"`)
	b.write("#verdict-note-1", "Add a header row")
	b.click("#send-back-1 button")
	b.shows("#stage", "Rejected", "Add a header row")
	submit(t, team, ada, id, submission{diff: newFile("export/header.go", "package export\n")})
	b.shows("#patch", "export/header.go")
	b.shows("#round-1", "Add a header row")
	b.click("#accept-2 button")
	b.shows("#stage", "the runner has yet to merge it")
	agentCall(t, team.User, "evidence", args{"task_id": id, "round": 2, "outcome": "merged"})
	b.shows("#heading", "Completed", "$1.50")

	team.Lead.Call("team_finish", args{"summary": "CSV export is in."})
	b.follow(`#tabs a[href$="/recap"]`)
	b.shows("#summary", "CSV export is in.")
	b.shows("#completed", "Export as CSV", "Merged as c0ffee", "2 rounds", "$1.50")
	b.shows("#decided", "Commas or tabs?", "you: tabs", "make release", "Add a header row")
	b.shows("#time", "ada")
}

func TestMainFlows(t *testing.T) {
	t.Parallel()
	s := testbed.Shared(t, testbed.SQLite)
	mainFlows(newTab(t, s.URL), s.NewTeamWith(t, reviewedByUser, "ada"))
}

func TestMainFlowsInFirefox(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	mainFlows(newFirefoxTab(t, s.URL), s.NewTeamWith(t, reviewedByUser, "ada"))
}

func TestMainFlowsOnTwoNodesBehindATLSProxy(t *testing.T) {
	t.Parallel()
	first := testbed.Start(t, testbed.Postgres)
	nodes := []*testbed.Server{first, first.AddNode(t)}
	var requests atomic.Int64
	proxy := httptest.NewTLSServer(testbed.Relay(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: nodes[requests.Add(1)%2].Address()})
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		ErrorLog: log.New(io.Discard, "", 0), // it reports each stream that the browser ends
	}))
	t.Cleanup(proxy.Close)
	b := newTab(t, proxy.URL)
	mainFlows(b, first.NewTeamWith(t, reviewedByUser, "ada"))

	b.open(home(first.NewTeam(t, "bob")))
	b.shows("#starting", "teamboard runner", "--url "+proxy.URL)
}

// age moves all that has happened on a server so many hours back, each hundred changes one minute further.
func age(t *testing.T, s *testbed.Server, hours int) {
	runSQL(t, s, fmt.Sprintf(`UPDATE log SET at = at - %d * 3600000 - ((SELECT max(rev) FROM log) - rev) / 100 * 60000;
		UPDATE teams SET created_at = (SELECT min(at) FROM log);`, hours))
}

func TestMainFlowsAfterADayOfHistoryAndPastThePruningLimit(t *testing.T) {
	t.Parallel()
	for name, hours := range map[string]int{"a day": 20, "pruned": 8 * 24} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := testbed.Start(t, testbed.SQLite)
			team := s.NewTeamWith(t, reviewedByUser, "ada")
			team.Member("ada").Call("set_status", args{"status": "busy"})
			runSQL(t, s, `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 21000)
				INSERT INTO board (team, key, value) SELECT '`+team.Name+`', 'log/' || (i % 70), 'entry ' || i FROM n;`)
			s.Stop(t)
			age(t, s, hours)
			s.Restart(t)
			if name == "pruned" {
				testbed.Until(t, "the history is pruned", func() bool {
					rows, _ := s.SQL(t, `SELECT count(*) < 100 FROM log;`)
					return rows == "1"
				})
			}
			b := newTab(t, s.URL)
			mainFlows(b, team)

			b.open(home(team) + "/recap?last=500h")
			if name == "pruned" {
				b.shows("#pruned", "no longer kept")
				b.open(home(team) + "/blackboard?key=log/1&view=changes")
				b.shows("#diff", "is not kept")
				b.open(home(team) + "/timeline")
				b.shows("#feed", "no longer kept")
				return
			}
			require.Regexp(t, `busy 2\d\.\d h`, b.text("#time"))
			b.shows("#written", "The feed has more")
			b.open(home(team) + "/timeline?window=24h&kind=members")
			b.shows("#timeline", "only the latest part is drawn")
			b.follow(`#feed [rel="next"]`)
			b.shows("#feed", "ada is busy", "Latest changes")
		})
	}
}
