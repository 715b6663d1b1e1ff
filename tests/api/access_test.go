package api

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"regexp"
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

	// The things that an answer may reveal. accessFixture plants each, as its text in secrets.
	showsValue
	showsTask
	showsPrompt
	showsAdasMail // from the lead to ada, who is the fixture's member
	showsBobsMail
	showsQuestion // from the lead to the user
	showsAdasInstructions
	showsBobsInstructions
	showsActivity // bob's
	showsToken

	showsMail = showsAdasMail | showsBobsMail | showsQuestion

	byLeads   = byOperator | byLead
	byMembers = byLead | byMember
	byWriters = byOperator | byMembers
	byReaders = byWriters | byViewer
	byTokens  = byReaders | byHarness
)

// secrets are patterns, though all but one are plain text.
var secrets = map[int]string{
	showsValue:            "the secret value",
	showsTask:             "the secret task",
	showsPrompt:           "the secret prompt",
	showsAdasMail:         "secret mail for ada",
	showsBobsMail:         "secret mail for bob",
	showsQuestion:         "the secret question",
	showsAdasInstructions: "secret instructions for ada",
	showsBobsInstructions: "secret instructions for bob",
	showsActivity:         "secret activity of bob",
	showsToken:            `tb_\w{26}`,
}

// hiddenAt returns what a tool or route must not reveal to a caller, whatever its row says.
func (h tokenHolder) hiddenAt(place string) int {
	const othersAffairs = showsBobsMail | showsQuestion | showsBobsInstructions | showsActivity
	switch h.kind {
	case 0:
		return ^0
	case byViewer:
		return showsActivity | showsToken
	case byMember:
		return othersAffairs | showsToken
	case byMember | byHarness:
		// The dashboard shows a harness the lead's view.
		isPage := strings.HasPrefix(place, "GET /teams/") || place == "GET /" || place == "GET /needs"
		if !isPage {
			return othersAffairs
		}
	}
	return 0
}

// toolAccess says who gets into each tool, and all that its answer reveals to those who may see it.
// The arguments are valid in the team that accessFixture makes.
var toolAccess = map[string]struct {
	allowed int
	args    args
}{
	"team_create":       {byOperator | byHarness | showsToken, nil},
	"team_list":         {byTokens, nil},
	"team_add_member":   {byLeads | showsToken, args{"name": "cy"}},
	"shutdown_request":  {byLeads, args{"member_name": "bob"}},
	"team_update":       {byLeads, args{"prompt": "new"}},
	"team_finish":       {byLeads, args{"summary": "done"}},
	"task_review":       {byWriters, args{"task_id": "t1", "verdict": "accept"}},
	"team_delete":       {byLeads, nil},
	"team_purge":        {byOperator, nil},
	"team_status":       {byReaders | showsPrompt | showsQuestion, nil},
	"member_activity":   {byLeads | showsActivity, args{"member": "bob"}},
	"set_status":        {byMembers, args{"status": "busy"}},
	"token_create":      {byLeads | showsToken, args{"kind": "member", "member": "bob"}},
	"token_list":        {byLeads, nil},
	"token_revoke":      {byLeads, nil},
	"write_blackboard":  {byWriters, args{"key": "other", "value": "v"}},
	"read_blackboard":   {byReaders | showsValue, args{"key": "k"}},
	"list_blackboard":   {byReaders | showsValue, nil},
	"search_blackboard": {byReaders | showsValue, args{"query": "secret"}},
	"delete_blackboard": {byLeads, args{"key": "k"}},
	"safe_wait":         {byReaders | showsValue, args{"keys": "k"}},
	"send_message":      {byWriters, args{"to": "bob", "body": "hello"}},
	"ask":               {byWriters, args{"to": "bob", "body": "ready?", "timeout": 0.001}},
	"read_messages":     {byReaders | showsMail, args{"show": "all"}},
	"ack_messages":      {byWriters, args{"ids": "m1"}},
	"message_get":       {byReaders | showsAdasMail, args{"id": "m1"}},
	"task_create":       {byWriters, args{"subject": "part", "parent_id": "t1"}},
	"task_create_batch": {byLeads, args{"tasks": []args{{"subject": "more"}}}},
	"task_list":         {byReaders | showsTask, nil},
	"task_get":          {byReaders | showsTask, args{"task_id": "t1"}},
	"task_update":       {byWriters | showsTask, args{"task_id": "t1", "technical_note": "seen"}},
	"task_claim":        {byWriters | showsTask, args{"task_id": "t1"}},
	"reserve_paths":     {byWriters, args{"paths": "src"}},
	"release_paths":     {byWriters, args{"paths": "src"}},
	"briefing":          {byWriters | briefingShows, nil},
}

const briefingShows = showsPrompt | showsValue | showsTask | showsQuestion | showsAdasInstructions

// routeAccess says the same of every other route that needs a token.
var routeAccess = map[string]int{
	"POST /v1/alerts":                    byLeads | byViewer | showsQuestion,
	"POST /v1/alerts/test":               byOperator,
	"POST /v1/agent/report":              byMembers,
	"GET /v1/tools":                      byTokens,
	"GET /v1/whoami":                     byTokens,
	"GET /v1/teams/{team}/blackboard/k":  byReaders | showsValue,
	"PUT /v1/teams/{team}/blackboard/k":  byWriters,
	"GET /v1/teams/{team}/events":        byReaders | showsValue,
	"POST /v1/watch":                     byReaders | showsValue,
	"POST /v1/agent/peek":                byMembers,
	"POST /v1/agent/delivered":           byMembers,
	"POST /v1/agent/terminal":            byMembers,
	"POST /v1/agent/permission":          byMembers,
	"POST /v1/agent/permission_answer":   byMembers,
	"POST /v1/agent/permission_withdraw": byMembers,
	"POST /v1/agent/lease":               byLeads,
	"POST /v1/agent/assign":              byOperator | showsTask,
	"POST /v1/agent/evidence":            byOperator,
	"GET /v1/events":                     byTokens,
	"POST /mcp":                          byTokens,
	"GET /metrics":                       byOperator | byViewer,
	"GET /":                              byTokens | showsPrompt | showsQuestion,
	"GET /needs":                         byTokens | showsQuestion,
	"GET /teams/{team}":                  byReaders | showsPrompt | showsValue | showsTask | showsQuestion | showsActivity,
	"GET /teams/{team}/members/ada":      byReaders | showsAdasInstructions | showsAdasMail,
	"GET /teams/{team}/members/bob":      byReaders | showsBobsInstructions | showsBobsMail | showsActivity,
	"GET /teams/{team}/messages":         byReaders | showsMail,
	"GET /teams/{team}/messages/m1":      byReaders | showsAdasMail,
	"GET /teams/{team}/timeline":         byReaders | showsValue | showsTask,
	"GET /teams/{team}/blackboard":       byReaders | showsValue,
	"GET /teams/{team}/tasks":            byReaders | showsTask,
	"GET /teams/{team}/tasks/t1":         byReaders | showsTask,
	"GET /teams/{team}/tasks/t1/diff":    byReaders,
	"GET /teams/{team}/recap":            byReaders,
	"GET /teams/{team}/settings":         byOperator | showsPrompt,
	"POST /v1/signin-links":              byTokens,
}

type tokenHolder struct {
	agent
	kind  int
	start string // the cursor from before the fixture's secrets
}

// accessFixture makes a team with key k, task t1, message m1 and the other secrets.
// It returns a caller of each kind, and a token to revoke.
func accessFixture(t *testing.T, s *testbed.Server) (callers map[string]tokenHolder, tokenID string) {
	t.Helper()
	harness := newHarness(t, s)
	created := harness.Call("team_create", args{
		"name":        testbed.UniqueName(),
		"prompt":      secrets[showsPrompt],
		"stall_after": 3600,
		"members": []args{
			{"name": "ada", "instructions": secrets[showsAdasInstructions]},
			{"name": "bob", "instructions": secrets[showsBobsInstructions]},
		},
	})
	user := operator(t, s).onTeam(created.Str("team"))
	harness.Team = user.Team
	lead := user.withToken(created.Str("members.0.token"))
	start := user.cursor()
	lead.newTask(secrets[showsTask], nil)
	lead.followup("ada", secrets[showsAdasMail])
	lead.followup("bob", secrets[showsBobsMail])
	lead.askUser(secrets[showsQuestion])
	lead.write("k", secrets[showsValue])
	said := obj{"activity": []args{{"kind": "said", "text": secrets[showsActivity]}}}
	user.withToken(created.Str("members.2.token")).Request("POST", "/v1/agent/report", said.String())
	user.Call("member_activity", args{"member": "bob"}) // reading stores the line at once
	viewer := func(team string) agent {
		return user.withToken(user.Call("token_create", args{"kind": "viewer", "team": team}).Str("token"))
	}
	return map[string]tokenHolder{
		"operator":          {user, byOperator, start},
		"lead":              {lead, byLead, start},
		"member":            {user.withToken(created.Str("members.1.token")), byMember, start},
		"harness as lead":   {harness.as("lead"), byLead | byHarness, start},
		"harness as member": {harness.as("ada"), byMember | byHarness, start},
		"viewer":            {viewer(user.Team), byViewer, start},
		"viewer of all":     {viewer("*"), byViewer, start},
		"no token":          {user.withToken(""), 0, start},
		"a wrong token":     {user.withToken("not-a-token"), 0, start},
	}, created.Str("members.2.token_id")
}

// everyTool lists the table's tools, those that spoil the fixture last.
func everyTool() []string {
	last := []string{"delete_blackboard", "token_revoke", "shutdown_request", "team_delete", "team_purge"}
	tools := slices.DeleteFunc(slices.Sorted(maps.Keys(toolAccess)), func(tool string) bool { return slices.Contains(last, tool) })
	return append(tools, last...)
}

// everyRoute lists the table's routes, those that spoil the fixture last.
func everyRoute() []string {
	last := []string{"POST /v1/agent/assign", "POST /v1/agent/delivered", "PUT /v1/teams/{team}/blackboard/k"}
	routes := slices.Sorted(maps.Keys(routeAccess))
	routes = slices.DeleteFunc(routes, func(route string) bool { return slices.Contains(last, route) })
	return append(routes, last...)
}

func (a agent) tryTool(tool, tokenID string, headers ...string) testbed.Response {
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
	return a.Go(tool, given, headers...).Response()
}

const teamEvents = "GET /v1/teams/{team}/events"

// tryRoute returns the status and the body. Of a stream, which never ends, it reads the fixture's part.
func (h tokenHolder) tryRoute(route string) (status int, answer string) {
	h.t.Helper()
	method, path, _ := strings.Cut(strings.Replace(route, "{team}", h.Team, 1), " ")
	body := obj{"team": h.Team, "as": h.As}.String()
	switch path {
	case "/mcp":
		body = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	case "/v1/watch":
		body = obj{"team": h.Team, "as": h.As, "since": h.start, "timeout": 0.001}.String()
		path += "?observe=true" // or the value's writer would not be shown it
	case "/v1/agent/peek":
		body = obj{"team": h.Team, "as": h.As, "modes": []string{"followup"}}.String()
	case "/v1/agent/terminal":
		body = obj{"team": h.Team, "as": h.As, "state": "working"}.String()
	case "/v1/agent/assign":
		body = obj{"team": h.Team, "as": h.As, "member": "ada"}.String()
	case "/v1/agent/evidence":
		body = obj{"team": h.Team, "as": h.As, "task_id": "t1", "round": 1, "outcome": "passed"}.String()
	case "/v1/agent/permission":
		body = obj{"team": h.Team, "as": h.As, "tool": "Fetch"}.String()
	case "/v1/agent/permission_answer":
		asked := h.Request("POST", "/v1/agent/permission", obj{"team": h.Team, "as": h.As, "tool": "Fetch"}.String())
		body = obj{"team": h.Team, "as": h.As, "id": cmp.Or(asked.JSON().Str("id"), "m1")}.String()
	case "/v1/agent/lease":
		body = obj{"team": h.Team, "as": h.As, "member": "bob", "holder": "test"}.String()
	case "/v1/agent/delivered":
		body = obj{"team": h.Team, "as": h.As, "ids": []string{"m1"}}.String()
	default:
		if h.As != "" && method != "POST" {
			path += "?as=" + h.As
		}
	}
	headers := []string{"Content-Type", "application/json"}
	switch route {
	case "POST /mcp":
		headers = append(headers, "Accept", "application/json, text/event-stream")
	case teamEvents:
		headers = append(headers, "Last-Event-ID", h.start)
	}
	ctx, cancel := context.WithTimeout(h.t.Context(), testbed.Patience)
	defer cancel()
	response, err := h.Open(ctx, method, path, body, headers...)
	require.NoError(h.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasSuffix(route, "/events") {
		whole, err := io.ReadAll(response.Body)
		require.NoError(h.t, err)
		return response.StatusCode, string(whole)
	}
	lines := bufio.NewScanner(response.Body)
	for route == teamEvents && !strings.Contains(answer, "key.written") && lines.Scan() {
		answer += lines.Text()
	}
	return response.StatusCode, answer
}

// untimely has the status that those who get in are answered with, where the fixture is not ready for the call.
var untimely = map[string]int{
	"team_finish":             http.StatusConflict,
	"task_review":             http.StatusBadRequest,
	"POST /v1/agent/evidence": http.StatusConflict,
}

func (h tokenHolder) expects(place string, allowed int) int {
	switch {
	case h.kind == 0:
		return http.StatusUnauthorized
	case h.kind&allowed == 0:
		return http.StatusForbidden
	default:
		return cmp.Or(untimely[place], http.StatusOK)
	}
}

func TestWhichTokensGetIntoEveryToolAndRoute(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		kinds, _ := accessFixture(t, s)
		for name := range kinds {
			callers, tokenID := accessFixture(t, s)
			who := callers[name]
			for route, allowed := range routeAccess {
				status, _ := who.tryRoute(route)
				assert.Equal(t, who.expects(route, allowed), status, "%s at %s", name, route)
			}
			// A route may have claimed the fixture's task.
			callers["operator"].Call("task_update", args{"task_id": "t1", "owner": "nobody"})
			listed := who.Request("GET", "/v1/tools", "").JSON().Pluck("tools", "name")
			var expected []string
			for _, tool := range everyTool() {
				allowed := toolAccess[tool].allowed
				response := who.tryTool(tool, tokenID)
				assert.Equal(t, who.expects(tool, allowed), response.Status, "%s at %s: %.300s", name, tool, response.Body)
				// A harness is shown all that it could call as any member.
				if who.kind&allowed != 0 || who.kind&byHarness != 0 && allowed&byMembers != 0 {
					expected = append(expected, tool)
				}
			}
			assert.ElementsMatch(t, expected, listed, "the tools that %s is shown", name)
		}
	})
}

// secretsShown returns the bits of the secrets that an answer has.
func secretsShown(answer string) (bits int) {
	for bit, pattern := range secrets {
		if regexp.MustCompile(pattern).MatchString(answer) {
			bits |= bit
		}
	}
	return bits
}

// secretsIn lists the secrets whose bits are set.
func secretsIn(bits int) []string {
	var texts []string
	for bit, text := range secrets {
		if bits&bit != 0 {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}

func TestWhatEveryToolAndRouteReveals(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		revealed := map[string]int{} // by tool or route, to anyone
		inspect := func(caller string, who tokenHolder, place, answer string) {
			shown := secretsShown(answer)
			assert.Empty(t, secretsIn(shown&who.hiddenAt(place)), "revealed to %s at %s", caller, place)
			// Any answer may bring a member its own mail, so no row need say so.
			if who.kind&byMember != 0 {
				shown &^= showsAdasMail
			}
			revealed[place] |= shown
		}

		kinds, _ := accessFixture(t, s)
		for name := range kinds {
			// Calls change the fixture, so each pass gets its own.
			for _, accept := range []string{"application/json", "text/plain"} {
				callers, tokenID := accessFixture(t, s)
				for _, tool := range everyTool() {
					inspect(name, callers[name], tool, callers[name].tryTool(tool, tokenID, "Accept", accept).Body)
				}
			}
			callers, _ := accessFixture(t, s)
			for _, route := range everyRoute() {
				_, answer := callers[name].tryRoute(route)
				inspect(name, callers[name], route, answer)
			}
		}
		for tool, row := range toolAccess {
			assert.Equal(t, secretsIn(row.allowed), secretsIn(revealed[tool]), "what %s reveals", tool)
		}
		for route, row := range routeAccess {
			assert.Equal(t, secretsIn(row), secretsIn(revealed[route]), "what %s reveals", route)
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
					status, _ := stranger.tryRoute(route)
					assert.Equal(t, http.StatusNotFound, status, "%s at %s", name, route)
				}
			}
		}
		require.Equal(t, before, owner.cursor())
	})
}
