package api

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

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

// attempt is Call for other goroutines than the test's: a refusal is an error, and its result the error object.
func (a agent) attempt(ctx context.Context, tool string, given args) (obj, error) {
	response, err := a.Try(ctx, tool, given)
	if err == nil && response.Code() != "" {
		return response.JSON().Obj("error"), fmt.Errorf("%s by %s: %s", tool, a.Name, response.Body)
	}
	return response.JSON(), err
}
