package api

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/internal/testbed"
)

var update = flag.Bool("update", false, "rewrite "+jobFile)

const jobFile = "testdata/job.txt"

// transcript records calls as a model makes and reads them.
type transcript struct{ strings.Builder }

var (
	timeStamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)
	token     = regexp.MustCompile(`tb_\w+`)
	teamName  = regexp.MustCompile(`team-\d+`)
)

func (tr *transcript) record(who agent, tool string, given args, text string) {
	arguments, _ := json.Marshal(with(given, nil))
	text = timeStamp.ReplaceAllString(text, "TIME")
	text = token.ReplaceAllString(text, "TOKEN")
	fmt.Fprintf(tr, "=== %s: %s %s\n%s\n", who.Name, tool, arguments, teamName.ReplaceAllString(text, "apollo"))
}

func (tr *transcript) call(who agent, tool string, given args) {
	who.t.Helper()
	tr.record(who, tool, given, who.Text(tool, given))
}

// park starts a wait, and returns the way to record its result once it has ended.
func (tr *transcript) park(who agent, tool string, given args) (finish func()) {
	who.t.Helper()
	wait := who.Park(tool, given, "Accept", "text/plain")
	return func() { tr.record(who, tool, given, wait.Response().Body) }
}

func completion(id, note string) args {
	return args{"task_id": id, "status": "completed", "technical_note": note, "claim_next": true, "watch": true}
}

func TestAWholeJobReadsAsRecorded(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"prompt": "Add CSV export.", "stall_after": 3600})
		var tr transcript
		tr.call(c.lead, "briefing", nil)
		tr.call(c.lead, "write_blackboard", args{"key": "decisions", "value": "Separator: semicolon\nHeader row: yes"})
		tr.call(c.lead, "task_create_batch", args{"tasks": []args{
			{"id": "writer", "subject": "Write the CSV writer", "inputs": "decisions", "paths": "csv/writer.go", "review": "lead"},
			{"id": "flag", "subject": "Add the --csv flag", "paths": "cmd/"},
			{"subject": "Document the export", "blocked_by": []string{"writer", "flag"}, "inputs": "decisions"},
		}})
		plan := args{"tasks": []string{"t1", "t2", "t3"}, "match": "all"}
		leadWakes := tr.park(c.lead, "safe_wait", plan)
		tr.call(c.ada, "briefing", nil)
		tr.call(c.ada, "task_claim", args{"watch": true})
		tr.call(c.bob, "task_claim", args{"watch": true})

		steer := c.user.steer("lead", "Use commas, not semicolons.")
		leadWakes()
		tr.call(c.lead, "write_blackboard", args{"key": "decisions", "value": "Separator: comma\nHeader row: yes", "ack": steer})
		tr.call(c.ada, "reserve_paths", args{"paths": "go.mod"})
		tr.call(c.ada, "read_blackboard", args{"key": "decisions"})

		adaWakes := tr.park(c.ada, "task_update", completion("t1", "csv.Write is in csv/writer.go."))
		tr.call(c.lead, "safe_wait", plan)
		tr.call(c.lead, "task_review", args{"task_id": "t1", "verdict": "reject", "note": "Quote fields that hold a comma."})
		adaWakes()
		tr.call(c.bob, "task_update", args{"task_id": "t2", "status": "completed", "technical_note": "The flag is --csv FILE."})
		tr.call(c.bob, "set_status", args{"status": "done"})

		adaWakes = tr.park(c.ada, "task_update", completion("t1", "csv.Write quotes fields now."))
		tr.call(c.lead, "safe_wait", plan)
		tr.call(c.lead, "task_review", args{"task_id": "t1", "verdict": "accept"})
		adaWakes()
		tr.call(c.ada, "task_update", completion("t3", "See docs/export.md."))
		tr.call(c.ada, "set_status", args{"status": "done"})
		tr.call(c.lead, "safe_wait", plan)
		tr.call(c.lead, "team_finish", args{"summary": "CSV export works, with commas."})

		if *update && s.Engine == testbed.SQLite {
			require.NoError(t, os.MkdirAll("testdata", 0o755))
			require.NoError(t, os.WriteFile(jobFile, []byte(tr.String()), 0o644))
			return
		}
		saved, err := os.ReadFile(jobFile)
		require.NoError(t, err)
		require.Equal(t, string(saved), tr.String(), "if the change is meant, run make docs")
	})
}

// advice finds the calls that the server's own lines tell a model to make.
var advice = regexp.MustCompile(`(?m)^[^>].*?(?:[Cc]all|take a task with) (\w+)\(([^)]*)\)`)

// follow makes the last call that a text advises. An argument that is named without a value gets a short text.
func follow(t *testing.T, who agent, text string) (tool, answer string, err error) {
	all := advice.FindAllStringSubmatch(text, -1)
	if all == nil {
		return "", "", fmt.Errorf("%s is told nothing in %q", who.Name, text)
	}
	tool = all[len(all)-1][1]
	given := args{}
	for _, found := range regexp.MustCompile(`(\w+)(?:: (\[[^\]]*\]|[^,]+))?`).FindAllStringSubmatch(all[len(all)-1][2], -1) {
		given[found[1]] = "done"
		if found[2] != "" {
			given[found[1]] = json.RawMessage(found[2])
		}
	}
	response, err := who.Try(t.Context(), tool, given, "Accept", "text/plain")
	if err == nil && response.Status != 200 {
		err = fmt.Errorf("%s at %s: %s", who.Name, tool, response.Body)
	}
	return tool, response.Body, err
}

func TestFollowingTheInstructionsTakesOneCallForATask(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		const tasks = 24
		team := s.NewTeam(t)
		lead := agent{team.Lead, t}
		names := numbered("worker%d", 8)
		var plan []args
		for i := range tasks {
			entry := args{"subject": fmt.Sprint("part ", i), "paths": fmt.Sprint("src/", i%10)}
			if i >= 6 {
				entry["blocked_by"] = fmt.Sprint("#", i-6)
			}
			plan = append(plan, entry)
		}

		// The lead's five calls are the four here and team_finish.
		guide := lead.Text("briefing", nil)
		require.Regexp(t, `(?s)team_add_member.*task_create_batch.*safe_wait.*team_finish`, guide)
		tokens := token.FindAllString(lead.Text("team_add_member", args{"name": names[0], "more": names[1:]}), -1)
		require.Len(t, tokens, len(names))
		planned := lead.Text("task_create_batch", args{"tasks": plan})
		var all errgroup.Group
		var outcome string
		all.Go(func() (err error) {
			_, outcome, err = follow(t, lead, planned)
			return err
		})

		calls := make([]map[string]int, len(names))
		for i, name := range names {
			member := lead.withToken(tokens[i])
			member.Name = name
			calls[i] = map[string]int{}
			text := member.Text("briefing", nil)
			all.Go(func() (err error) {
				for tool := ""; tool != "set_status" && err == nil && !strings.Contains(text, "Stop, and end your turn"); {
					tool, text, err = follow(t, member, text)
					calls[i][tool]++
				}
				return err
			})
		}
		// A member that has found no task at all waits for one, until the lead has finished.
		testbed.Until(t, "the plan's end", func() bool { return team.User.Call("team_status", nil).Int("tasks.completed") == tasks })
		lead.Call("team_finish", args{"summary": "done"})
		require.NoError(t, all.Wait())
		require.Contains(t, outcome, "reason: condition")

		completions := 0
		for i, made := range calls {
			assert.Equal(t, 1, made["task_claim"], names[i])
			assert.Subset(t, []string{"task_claim", "task_update", "set_status"}, keysOf(made), names[i])
			completions += made["task_update"]
		}
		require.Equal(t, tasks, completions)
	})
}

func keysOf(counts map[string]int) []string { return slices.Collect(maps.Keys(counts)) }
