// Package api tests the real binary from outside, over HTTP, on both engines.
package api

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type (
	args = testbed.Args
	obj  = testbed.JSON
)

const (
	kib = 1 << 10
	mib = 1 << 20

	// brief is the timeout, in seconds, of a wait that should run out.
	brief = 0.05
	// quiet is how long a test looks for something that must not happen.
	quiet = 150 * time.Millisecond
)

// crew is a team of a lead, ada and bob.
type crew struct {
	*testbed.Team
	user, lead, ada, bob agent
}

func newCrew(t *testing.T, s *testbed.Server, settings args) crew {
	t.Helper()
	team := s.NewTeamWith(t, settings, "ada", "bob")
	return crew{team, agent{team.User, t}, agent{team.Lead, t}, agent{team.Member("ada"), t}, agent{team.Member("bob"), t}}
}

func (c crew) add(member args) agent { return agent{c.Add(member), c.lead.t} }
func (c crew) viewer() agent         { return agent{c.Viewer(), c.lead.t} }

// onServer runs a test on each engine's shared server.
func onServer(t *testing.T, test func(t *testing.T, s *testbed.Server)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) { test(t, testbed.Shared(t, engine)) })
}

// onOwnServer runs a test on each engine, with a server that it may stop.
func onOwnServer(t *testing.T, test func(t *testing.T, s *testbed.Server)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) { test(t, testbed.Start(t, engine)) })
}

// onCrew runs a test on each engine's shared server, with a new crew.
func onCrew(t *testing.T, test func(t *testing.T, c crew)) {
	onServer(t, func(t *testing.T, s *testbed.Server) { test(t, newCrew(t, s, nil)) })
}

// cases are tests that each need a crew of their own.
type cases map[string]func(t *testing.T, c crew)

func (all cases) run(t *testing.T) {
	t.Parallel()
	for name, test := range all {
		t.Run(name, func(t *testing.T) { onCrew(t, test) })
	}
}

// agent adds to a caller the calls that most tests make.
type agent struct {
	testbed.Caller
	t *testing.T
}

func operator(t *testing.T, s *testbed.Server) agent { return agent{s.Operator(t), t} }

func (a agent) withToken(token string) agent {
	a.Token = token
	return a
}

func (a agent) onTeam(team string) agent {
	a.Team = team
	return a
}

func (a agent) write(key, value string) int {
	a.t.Helper()
	return a.Call("write_blackboard", args{"key": key, "value": value}).Int("version")
}

func (a agent) read(key string) obj {
	a.t.Helper()
	return a.Call("read_blackboard", args{"key": key})
}

func (a agent) keys() []string {
	a.t.Helper()
	return a.Call("list_blackboard", args{"limit": 1000}).Pluck("keys", "key")
}

func (a agent) cursor() string {
	a.t.Helper()
	return a.Call("list_blackboard", nil).Str("cursor")
}

func (a agent) setStatus(status string) {
	a.t.Helper()
	a.Call("set_status", args{"status": status})
}

func (a agent) member(name string) obj {
	a.t.Helper()
	return a.Call("team_status", nil).Find("members", "name", name)
}

func (a agent) followup(to, body string) string {
	a.t.Helper()
	return a.Call("send_message", args{"to": to, "body": body}).Str("id")
}

func (a agent) steer(to, body string) string {
	a.t.Helper()
	return a.Call("send_message", args{"to": to, "body": body, "mode": "steer"}).Str("id")
}

func (a agent) hold(to, body string) string {
	a.t.Helper()
	return a.Call("send_message", args{"to": to, "body": body, "hold": true}).Str("id")
}

// stateOf is a message's state at its first recipient.
func (a agent) stateOf(id string) string {
	a.t.Helper()
	return a.Call("message_get", args{"id": id}).Str("recipients.0.state")
}

// received lists the messages from a source that others have ever sent this agent, newest first.
func (a agent) received(source string) []obj {
	a.t.Helper()
	var found []obj
	for _, message := range a.Call("read_messages", args{"show": "all"}).List("messages") {
		if message.Str("source") == source && message.Str("from") != a.Name {
			found = append(found, message)
		}
	}
	return found
}

// newTask creates a task and returns its id.
func (a agent) newTask(subject string, more args) string {
	a.t.Helper()
	return a.Call("task_create", with(args{"subject": subject}, more)).Str("task.id")
}

func (a agent) task(id string) obj {
	a.t.Helper()
	return a.Call("task_get", args{"task_id": id}).Obj("task")
}

func (a agent) claim(id string) obj {
	a.t.Helper()
	return a.Call("task_claim", args{"task_id": id}).Obj("task")
}

func (a agent) move(id, status string) obj {
	a.t.Helper()
	return a.Call("task_update", args{"task_id": id, "status": status}).Obj("task")
}

// watch parks a watch that fires only on what comes from now on.
func (a agent) watch(tool string, more args) *testbed.Pending {
	a.t.Helper()
	a.Call(tool, more)
	return a.Park(tool, with(args{"watch": true}, more))
}

// glance is a watch that soon runs out.
func (a agent) glance(tool string, more args) obj {
	a.t.Helper()
	return a.Call(tool, with(args{"watch": true, "timeout": brief}, more))
}

func with(base, more args) args {
	all := args{}
	maps.Copy(all, base)
	maps.Copy(all, more)
	return all
}

// endsWith waits for a wait to end, and checks why it did.
func endsWith(t *testing.T, reason string, wait *testbed.Pending) obj {
	t.Helper()
	return hasReason(t, reason, wait.Result())
}

func hasReason(t *testing.T, reason string, result obj) obj {
	t.Helper()
	require.Equal(t, reason, result.Str("reason"), "in %.2000s", result)
	return result
}

func staysParked(t *testing.T, waits ...*testbed.Pending) {
	t.Helper()
	time.Sleep(quiet)
	for _, wait := range waits {
		if wait.Done() {
			t.Fatalf("the wait ended: %.2000s", wait.Response().Body)
		}
	}
}

// has checks some fields of an object. A nil field must be absent, null or empty.
func has(t *testing.T, got obj, want args) {
	t.Helper()
	require.NotNil(t, got)
	for path, value := range want {
		if value == nil {
			require.Empty(t, got.Get(path), "%s in %.2000s", path, got)
		} else {
			require.EqualValues(t, value, got.Get(path), "%s in %.2000s", path, got)
		}
	}
}

// says checks that an error's message names each of these things.
func says(t *testing.T, failure obj, words ...string) {
	t.Helper()
	for _, word := range words {
		require.Contains(t, failure.Str("message"), word)
	}
}

// isTime checks for RFC 3339 in UTC.
func isTime(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	require.Regexp(t, `Z$`, text)
	return at
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

// allPages follows next_page to the end.
func (a agent) allPages(tool string, first args) []obj {
	a.t.Helper()
	pages := []obj{a.Call(tool, first)}
	for next := pages[0].Get("next_page"); next != nil; next = pages[len(pages)-1].Get("next_page") {
		require.Less(a.t, len(pages), 1000, "the pages do not end")
		pages = append(pages, a.Call(tool, with(first, args{"page": next})))
	}
	return pages
}

func pluckAll(pages []obj, list, field string) []string {
	var all []string
	for _, page := range pages {
		all = append(all, page.Pluck(list, field)...)
	}
	return all
}

// attempt is Call for other goroutines than the test's: a refusal is an error, and its result the error object.
func (a agent) attempt(ctx context.Context, tool string, given args) (obj, error) {
	response, err := a.Try(ctx, tool, given)
	if err == nil && response.Code() != "" {
		return response.JSON().Obj("error"), fmt.Errorf("%s by %s: %s", tool, a.Name, response.Body)
	}
	return response.JSON(), err
}

func containsText(in obj, path, text string) bool {
	return strings.Contains(fmt.Sprint(in.Get(path)), text)
}
