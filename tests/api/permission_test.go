package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func (a agent) program(route string, given obj) obj {
	a.t.Helper()
	response := a.Request("POST", "/v1/agent/"+route, given.String())
	require.Equal(a.t, http.StatusOK, response.Status, "%s", response.JSON())
	return response.JSON()
}

func (a agent) askToRun(command string) obj {
	a.t.Helper()
	return a.program("permission", obj{"tool": "Bash", "command": command})
}

func (a agent) decision(id string) string {
	a.t.Helper()
	return a.program("permission_answer", obj{"id": id}).Str("decision")
}

func (a agent) answer(id, body string) string {
	a.t.Helper()
	return a.Call("send_message", args{"reply_to": id, "body": body}).Str("id")
}

func TestPermissions(t *testing.T) {
	cases{
		"the user is shown what would run, and the answer ends the wait": func(t *testing.T, c crew) {
			asked := c.ada.askToRun("rm -r build\u202e\x1b[2K")
			id := asked.Str("id")
			require.Equal(t, "pending", asked.Str("decision"))
			require.Equal(t, id, c.ada.askToRun("rm -r build\u202e\x1b[2K").Str("id"), "a retry asks once")
			question := c.user.Call("team_status", nil).Obj("needs_user.0")
			has(t, question, args{"id": id, "from": "ada", "message_type": "permission"})
			require.Equal(t, []string{"allow", "always", "deny"}, question.Strings("options"))
			require.Contains(t, question.Str("body"), `rm -r build\u202e\x1b[2K`)

			wait := c.ada.GoRequest("POST", "/v1/agent/permission_answer", obj{"id": id, "watch": true}.String())
			c.ada.AwaitPresence("waiting")
			c.user.answer(id, " Allow\n")
			require.Equal(t, "allowed", wait.Result().Str("decision"))
			require.Empty(t, c.ada.Call("read_messages", nil).List("messages"), "the answer is no message as well")
			require.Equal(t, "pending", c.ada.askToRun("rm -r build\u202e\x1b[2K").Str("decision"), "allow is for once")
		},
		"always covers that command or tool, in that team": func(t *testing.T, c crew) {
			c.user.answer(c.ada.askToRun("go test").Str("id"), "always")
			require.Equal(t, "allowed", c.bob.askToRun("go test").Str("decision"))
			require.Equal(t, "pending", c.bob.askToRun("go test; rm -r src").Str("decision"))
			require.Equal(t, "pending", c.bob.program("permission", obj{"tool": "go test"}).Str("decision"))
			require.Equal(t, "pending", newCrew(t, c.Server, nil).ada.askToRun("go test").Str("decision"))

			c.user.answer(c.ada.program("permission", obj{"tool": "Fetch", "detail": "one page"}).Str("id"), "always")
			require.Equal(t, "allowed", c.ada.program("permission", obj{"tool": "Fetch", "detail": "another"}).Str("decision"))
			require.Equal(t, "pending", c.ada.program("permission", obj{"tool": "Fetch", "command": "ls"}).Str("decision"))
		},
		"any other answer denies": func(t *testing.T, c crew) {
			id := c.ada.askToRun("git push").Str("id")
			c.user.answer(id, "yes, allow")
			has(t, c.ada.program("permission_answer", obj{"id": id}), args{"decision": "denied", "reply": "yes, allow"})
			c.user.answer(id, "always")
			require.Equal(t, "denied", c.ada.decision(id), "the first answer stands")

			dismissed := c.ada.askToRun("git push").Str("id")
			c.user.Call("ack_messages", args{"ids": dismissed})
			require.Equal(t, "denied", c.ada.decision(dismissed))
		},
		"only the user answers": func(t *testing.T, c crew) {
			id := c.ada.askToRun("git push").Str("id")
			c.lead.answer(id, "always")
			c.lead.Call("ack_messages", args{"ids": id})
			c.ada.answer(id, "always")
			require.Equal(t, "pending", c.ada.decision(id))
			require.Equal(t, "pending", c.bob.askToRun("git push").Str("decision"))
			require.Equal(t, "not_found", c.lead.Request("POST", "/v1/agent/permission_answer", obj{"id": id}.String()).Code())
		},
		"no message of an agent's can pass for one": func(t *testing.T, c crew) {
			sent := c.ada.Call("send_message", args{"to": "user", "body": "May it run ls?", "message_type": "permission"})
			require.NotEmpty(t, sent.Strings("warnings"))
			require.Empty(t, c.user.Call("message_get", args{"id": sent.Str("id")}).Str("message_type"))
		},
		"a late answer to a withdrawn one grants nothing": func(t *testing.T, c crew) {
			id := c.ada.askToRun("git push").Str("id")
			bobs := c.bob.askToRun("git pull").Str("id")
			c.ada.program("permission_withdraw", obj{})
			require.Equal(t, []string{bobs}, c.user.Call("team_status", nil).Pluck("needs_user", "id"))
			late := c.user.answer(id, "always")
			require.Equal(t, "denied", c.ada.decision(id))
			require.Equal(t, "queued", c.user.stateOf(late))
			require.Equal(t, "pending", c.ada.askToRun("git push").Str("decision"))
		},
		"a command that is too long to show is refused": func(t *testing.T, c crew) {
			long := obj{"tool": "Bash", "command": strings.Repeat("x", 70_000)}
			require.Equal(t, "too_large", c.ada.Request("POST", "/v1/agent/permission", long.String()).Code())
		},
	}.run(t)
}

func TestQuestionsWithOptions(t *testing.T) {
	cases{
		"wait: false returns at once, and the answer comes as a message": func(t *testing.T, c crew) {
			asked := c.ada.Call("ask", args{"to": "bob", "body": "Which?", "options": []string{" tabs", "spaces", "tabs"}, "wait": false})
			require.Nil(t, asked.Get("reason"))
			require.Contains(t, c.bob.Text("read_messages", nil), `Its options: ["tabs" "spaces"]`)
			require.Equal(t, []string{"tabs", "spaces"}, c.bob.Call("message_get", args{"id": asked.Str("id")}).Strings("options"))
			c.bob.answer(asked.Str("id"), "neither")
			has(t, c.ada.Call("read_messages", nil).Obj("messages.0"), args{"body": "neither", "reply_to": asked.Str("id")})
		},
		"bad options send nothing": func(t *testing.T, c crew) {
			c.ada.Fail("too_many", "ask", args{"to": "bob", "body": "Which?", "options": numbered("option %d", 11)})
			c.ada.Fail("invalid_argument", "ask", args{"to": "bob", "body": "Which?", "options": []string{"one\ntwo", "three"}})
			c.ada.Fail("invalid_argument", "ask", args{"to": "bob", "body": "Which?", "options": []string{" ", "three"}})
			require.Empty(t, c.bob.Call("read_messages", nil).List("messages"))
		},
	}.run(t)
}

func TestLeadAgentIsTheLeadsAgent(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"lead_agent": "claude"})
		require.Equal(t, "claude", c.user.member("lead").Str("agent"))
		require.Empty(t, c.user.member("ada").Str("agent"))
	})
}
