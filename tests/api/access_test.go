package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// The kinds of caller. A harness token gets in wherever the member that it acts as does.
const (
	byOperator = 1 << iota
	byLead
	byMember
	byViewer
	byHarness // with no member named

	byLeads   = byOperator | byLead
	byMembers = byLead | byMember
	byWriters = byOperator | byMembers
	byReaders = byWriters | byViewer
	byTokens  = byReaders | byHarness
)

// toolAccess says who gets into each tool. The arguments are valid in the team that accessFixture makes.
var toolAccess = map[string]struct {
	allowed int
	args    args
}{
	"team_create":       {byOperator | byHarness, nil},
	"team_list":         {byTokens, nil},
	"team_add_member":   {byLeads, args{"name": "cy"}},
	"shutdown_request":  {byLeads, args{"member_name": "bob"}},
	"team_update":       {byLeads, args{"prompt": "new"}},
	"team_delete":       {byLeads, nil},
	"team_purge":        {byOperator, nil},
	"team_status":       {byReaders, nil},
	"set_status":        {byMembers, args{"status": "busy"}},
	"token_create":      {byLeads, args{"kind": "member", "member": "bob"}},
	"token_list":        {byLeads, nil},
	"token_revoke":      {byLeads, nil},
	"write_blackboard":  {byWriters, args{"key": "k", "value": "v"}},
	"read_blackboard":   {byReaders, args{"key": "k"}},
	"list_blackboard":   {byReaders, nil},
	"search_blackboard": {byReaders, args{"query": "secret"}},
	"delete_blackboard": {byLeads, args{"key": "k"}},
	"safe_wait":         {byReaders, args{"keys": "k"}},
	"send_message":      {byWriters, args{"to": "bob", "body": "hello"}},
	"ask":               {byWriters, args{"to": "bob", "body": "ready?", "timeout": 0.001}},
	"read_messages":     {byReaders, nil},
	"ack_messages":      {byWriters, args{"ids": "m1"}},
	"message_get":       {byReaders, args{"id": "m1"}},
	"task_create":       {byWriters, args{"subject": "part", "parent_id": "t1"}},
	"task_create_batch": {byLeads, args{"tasks": []args{{"subject": "more"}}}},
	"task_list":         {byReaders, nil},
	"task_get":          {byReaders, args{"task_id": "t1"}},
	"task_update":       {byWriters, args{"task_id": "t1", "technical_note": "seen"}},
	"task_claim":        {byWriters, args{"task_id": "t1"}},
	"reserve_paths":     {byWriters, args{"paths": "src"}},
	"release_paths":     {byWriters, args{"paths": "src"}},
	"briefing":          {byWriters, nil},
}

// routeAccess says who gets into every other route that needs a token.
var routeAccess = map[string]int{
	"GET /v1/tools":                     byTokens,
	"GET /v1/whoami":                    byTokens,
	"GET /v1/teams/{team}/blackboard/k": byReaders,
	"PUT /v1/teams/{team}/blackboard/k": byWriters,
	"GET /v1/teams/{team}/events":       byReaders,
	"POST /v1/agent/peek":               byMembers,
	"POST /v1/agent/delivered":          byMembers,
	"POST /v1/agent/lease":              byLeads,
	"GET /v1/events":                    byTokens,
	"POST /mcp":                         byTokens,
	"GET /metrics":                      byOperator | byViewer,
	"GET /":                             byTokens,
	"GET /teams/{team}":                 byReaders,
	"POST /v1/signin-links":             byTokens,
}

type tokenHolder struct {
	agent
	kind int
}

// accessFixture makes a team with key k, task t1 and message m1, and returns a caller of each kind and a token to revoke.
func accessFixture(t *testing.T, s *testbed.Server) (callers map[string]tokenHolder, tokenID string) {
	t.Helper()
	harness := newHarness(t, s)
	created := harness.newTeam()
	user := operator(t, s).onTeam(created.Str("team"))
	harness.Team = user.Team
	lead := user.withToken(created.Str("members.0.token"))
	lead.write("k", "the secret")
	lead.newTask("the secret", nil)
	lead.followup("ada", "the secret")
	viewer := func(team string) agent {
		return user.withToken(user.Call("token_create", args{"kind": "viewer", "team": team}).Str("token"))
	}
	return map[string]tokenHolder{
		"operator":          {user, byOperator},
		"lead":              {lead, byLead},
		"member":            {user.withToken(created.Str("members.1.token")), byMember},
		"harness as lead":   {harness.as("lead"), byLead | byHarness},
		"harness as member": {harness.as("ada"), byMember | byHarness},
		"viewer":            {viewer(user.Team), byViewer},
		"viewer of all":     {viewer("*"), byViewer},
		"no token":          {user.withToken(""), 0},
		"a wrong token":     {user.withToken("not-a-token"), 0},
	}, created.Str("members.2.token_id")
}

// everyTool lists the table's tools, those that spoil the fixture last.
func everyTool() []string {
	last := []string{"delete_blackboard", "token_revoke", "shutdown_request", "team_delete", "team_purge"}
	tools := slices.DeleteFunc(slices.Sorted(maps.Keys(toolAccess)), func(tool string) bool { return slices.Contains(last, tool) })
	return append(tools, last...)
}

func (a agent) tryTool(tool, tokenID string) testbed.Response {
	a.t.Helper()
	given := toolAccess[tool].args
	switch tool {
	case "team_create":
		a.Team, given = "", args{"name": testbed.UniqueName()}
	case "team_purge":
		given = args{"name": a.Team}
	case "token_revoke":
		given = args{"id": tokenID}
	}
	return a.Go(tool, given).Response()
}

// tryRoute returns only the status, since a stream's body never ends.
func (a agent) tryRoute(route string) int {
	a.t.Helper()
	method, path, _ := strings.Cut(strings.Replace(route, "{team}", a.Team, 1), " ")
	body := obj{"team": a.Team, "as": a.As}.String()
	switch path {
	case "/mcp":
		body = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	case "/v1/agent/lease":
		body = obj{"team": a.Team, "as": a.As, "member": "bob", "holder": "test"}.String()
	case "/v1/agent/delivered":
		body = obj{"team": a.Team, "as": a.As, "ids": []string{"m1"}}.String()
	default:
		if a.As != "" && method != "POST" {
			path += "?as=" + a.As
		}
	}
	response, err := a.Open(a.t.Context(), method, path, body, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
	require.NoError(a.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func (h tokenHolder) expects(allowed int) int {
	switch {
	case h.kind == 0:
		return http.StatusUnauthorized
	case h.kind&allowed == 0:
		return http.StatusForbidden
	default:
		return http.StatusOK
	}
}

func TestWhichTokensGetIntoEveryToolAndRoute(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		kinds, _ := accessFixture(t, s)
		for name := range kinds {
			callers, tokenID := accessFixture(t, s)
			who := callers[name]
			for route, allowed := range routeAccess {
				assert.Equal(t, who.expects(allowed), who.tryRoute(route), "%s at %s", name, route)
			}
			listed := who.Request("GET", "/v1/tools", "").JSON().Pluck("tools", "name")
			var expected []string
			for _, tool := range everyTool() {
				allowed := toolAccess[tool].allowed
				response := who.tryTool(tool, tokenID)
				assert.Equal(t, who.expects(allowed), response.Status, "%s at %s: %.300s", name, tool, response.Body)
				// A harness is shown all that it could call as any member.
				if who.kind&allowed != 0 || who.kind&byHarness != 0 && allowed&byMembers != 0 {
					expected = append(expected, tool)
				}
			}
			assert.ElementsMatch(t, expected, listed, "the tools that %s is shown", name)
		}
	})
}

func TestAccessTableLeavesNothingOut(t *testing.T) {
	t.Parallel()
	spec := testbed.Shared(t, testbed.SQLite).Caller(t, "").Request("GET", "/openapi.json", "").JSON()
	var tools []string
	for path, methods := range spec.Obj("paths") {
		if tool, ok := strings.CutPrefix(path, "/v1/tools/"); ok {
			tools = append(tools, tool)
			continue
		}
		if slices.Contains([]string{"/openapi.json", "/healthz", "/readyz"}, path) {
			continue
		}
		for _, method := range []string{"get", "put", "post", "patch", "delete"} {
			if methods.(map[string]any)[method] != nil {
				assert.Contains(t, routeAccess, strings.ToUpper(method)+" "+strings.Replace(path, "{key}", "k", 1))
			}
		}
	}
	require.ElementsMatch(t, everyTool(), tools)
}

func TestNoTokenSeesAnotherTeam(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		theirs, tokenID := accessFixture(t, s)
		owner := theirs["operator"]
		before := owner.cursor()
		ours, _ := accessFixture(t, s)
		for _, name := range []string{"lead", "member", "harness as lead", "harness as member", "viewer"} {
			stranger := ours[name]
			own := stranger.Team
			require.Equal(t, []string{own}, stranger.onTeam("").Call("team_list", nil).Pluck("teams", "name"), name)
			require.NotContains(t, stranger.onTeam(owner.Team+"x").Fail("not_found", "team_status", nil).Str("message"), owner.Team+`"`, "no hint names it")

			stranger.Team = owner.Team
			for _, tool := range everyTool() {
				if tool == "team_create" || tool == "team_list" {
					continue
				}
				response := stranger.tryTool(tool, tokenID)
				if stranger.kind&toolAccess[tool].allowed == 0 && response.Code() == "forbidden" {
					continue
				}
				assert.Equal(t, "not_found", response.Code(), "%s at %s: %.300s", name, tool, response.Body)
			}
			for route, allowed := range routeAccess {
				if stranger.kind&allowed != 0 && (strings.Contains(route, "{team}") || strings.Contains(route, "/agent/")) {
					assert.Equal(t, http.StatusNotFound, stranger.tryRoute(route), "%s at %s", name, route)
				}
			}
		}
		require.Equal(t, before, owner.cursor())
	})
}
