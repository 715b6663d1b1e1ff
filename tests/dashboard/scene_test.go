package dashboard_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// agentCall calls one of the routes for the programs around an agent.
func agentCall(t *testing.T, c testbed.Caller, route string, arguments args) testbed.JSON {
	t.Helper()
	arguments["team"] = c.Team
	body, err := json.Marshal(arguments)
	require.NoError(t, err)
	answer := c.Request("POST", "/v1/agent/"+route, string(body))
	require.Equal(t, http.StatusOK, answer.Status, answer.Body)
	return answer.JSON()
}

// ask puts a question to the user and returns its id, without waiting for the answer.
func ask(c testbed.Caller, body string, options ...string) string {
	return c.Call("ask", args{"to": "user", "body": body, "options": options, "wait": false}).Str("id")
}

// newFile is git's diff of a new file.
func newFile(name, content string) string {
	var added strings.Builder
	for line := range strings.Lines(content) {
		added.WriteString("+" + line)
	}
	return fmt.Sprintf("diff --git %q %q\nnew file mode 100644\n--- /dev/null\n+++ %[2]q\n@@ -0,0 +1,%d @@\n%s",
		"a/"+name, "b/"+name, strings.Count(content, "\n"), added.String())
}

// submission is what a runner finds when it checks a task.
type submission struct {
	failed       bool
	output, diff string
	files        []string
}

// submit has a member hand in a task of a team with a merge queue, and plays the runner that checks it.
func submit(t *testing.T, team *testbed.Team, member testbed.Caller, id string, s submission) {
	t.Helper()
	if getTask(team, id).Str("status") == "pending" { // a runner would hand out the oldest task, which may be another
		team.User.Call("team_update", args{"merge_queue": false})
		team.User.Call("task_update", args{"task_id": id, "status": "in_progress", "owner": member.Name})
		team.User.Call("team_update", args{"merge_queue": true})
	}
	round := member.Call("task_update", args{"task_id": id, "status": "completed"}).Int("task.round")
	outcome := "passed"
	if s.failed {
		outcome = "failed"
	}
	agentCall(t, team.User, "evidence", args{
		"task_id": id, "round": round, "outcome": outcome, "diff": s.diff,
		"evidence": args{
			"branch": "teamboard/" + id, "commit": fmt.Sprintf("c0ffee%034d", round), "files": append([]string{}, s.files...),
			"check": args{"ok": !s.failed, "output": s.output},
		},
	})
}

func getTask(team *testbed.Team, id string) testbed.JSON {
	return team.User.Call("task_get", args{"task_id": id}).Obj("task")
}

// page returns a page's HTML as a caller gets it.
func page(t *testing.T, c testbed.Caller, path string) string {
	t.Helper()
	answer := c.Request("GET", path, "")
	require.Equal(t, http.StatusOK, answer.Status, path)
	return answer.Body
}

func runSQL(t *testing.T, s *testbed.Server, script string) {
	t.Helper()
	out, err := s.SQL(t, script)
	require.NoError(t, err, out)
}

// crowd makes a team of 60 members with names of real length, and 300 tasks in every status.
func crowd(t *testing.T, s *testbed.Server) *testbed.Team {
	var names []string
	for i := range 59 {
		role := []string{"backend-implementer", "frontend-reviewer", "integration-tester", "researcher"}[i%4]
		names = append(names, fmt.Sprintf("%s-%02d", role, i/4+1))
	}
	settings := args{"prompt": "Move the billing service from the monolith to its own repository", "budget_usd": 400}
	team := s.NewTeamWith(t, settings, names...)
	var tasks []args
	for i := range 300 {
		one := args{"subject": fmt.Sprintf("Port the invoice handlers of module %d and keep their tests green", i+1)}
		if i >= 20 {
			one["blocked_by"] = []string{fmt.Sprint("#", i-20)}
		}
		tasks = append(tasks, one)
	}
	team.Lead.Call("task_create_batch", args{"tasks": tasks})
	for i := range 60 {
		team.Lead.Call("task_update", args{"task_id": fmt.Sprint("t", i+1), "owner": names[i%59], "status": "completed"})
	}
	for i, name := range names[:18] {
		member := team.Member(name)
		member.Call("task_claim", nil)
		agentCall(t, member, "report", args{
			"activity": []args{
				{"kind": "said", "text": "The handler reads the tax rate twice. I will pass it in instead."},
				{"kind": "tool", "text": "Bash: go test ./billing/invoice/... -run TestRounding"},
			},
			"usage": args{"session": "a", "input_tokens": 91_000 * (i + 1), "output_tokens": 4000, "cost_usd": 0.83 * float64(i+1)},
		})
	}
	return team
}
