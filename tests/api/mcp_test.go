package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func (a agent) overMCP() *mcp.ClientSession {
	a.t.Helper()
	transport := &mcp.StreamableClientTransport{Endpoint: a.Server.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(a.Token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(a.t.Context(), transport, nil)
	require.NoError(a.t, err)
	a.t.Cleanup(func() { session.Close() })
	return session
}

func TestMCPServesTheSameToolsAsText(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		session := c.ada.overMCP()
		call := func(tool string, given args) (text string, isError bool) {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: given})
			require.NoError(t, err)
			require.Len(t, result.Content, 1)
			return result.Content[0].(*mcp.TextContent).Text, result.IsError
		}

		var names []string
		for tool, err := range session.Tools(t.Context(), nil) {
			require.NoError(t, err)
			names = append(names, tool.Name)
		}
		require.ElementsMatch(t, c.ada.Request("GET", "/v1/tools", "").JSON().Pluck("tools", "name"), names)

		_, isError := call("write_blackboard", args{"key": "k", "value": 42, "expected_version": "0"})
		require.False(t, isError, "arguments are as forgiving as over HTTP")
		has(t, c.bob.read("k"), args{"value": "42", "written_by": "ada"})

		text, isError := call("write_blackboard", args{"key": "k", "value": "v", "expected_version": 0})
		require.True(t, isError)
		require.Regexp(t, `^version_conflict`, text)

		c.lead.steer("ada", "mind the gap")
		text, isError = call("safe_wait", args{"keys": "never"})
		require.False(t, isError)
		require.Contains(t, text, "mind the gap")
	})
}

// mcpPost sends one JSON-RPC message as a client of an older protocol version does.
func (a agent) mcpPost(session string, message args) *testbed.Pending {
	body, err := json.Marshal(with(args{"jsonrpc": "2.0"}, message))
	require.NoError(a.t, err)
	return a.GoRequest("POST", "/mcp", string(body), "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Mcp-Protocol-Version", "2025-06-18", "Mcp-Session-Id", session)
}

func TestAnAbandonedMCPWaitIsFreedAndUsesNothingUp(t *testing.T) {
	wait := args{"id": 7, "method": "tools/call", "params": args{"name": "list_blackboard", "arguments": args{"watch": true}}}
	cancel := args{"method": "notifications/cancelled", "params": args{"requestId": 7}}
	abandoned := func(abandon func(crew, *testbed.Pending)) func(*testing.T, crew) {
		return func(t *testing.T, c crew) {
			parked := c.ada.mcpPost("one", wait)
			c.ada.AwaitPresence("waiting")
			c.ada.mcpPost("another", cancel).Response()
			staysParked(t, parked)
			abandon(c, parked)
			c.ada.AwaitPresence("active")
			c.bob.write("k", "v")
			has(t, hasReason(t, "condition", c.ada.glance("list_blackboard", nil)), args{"changes.0.key": "k"})
		}
	}
	cases{
		"cancelled": abandoned(func(c crew, _ *testbed.Pending) { c.ada.mcpPost("one", cancel).Response() }),
		"cancelled at another node": abandoned(func(c crew, _ *testbed.Pending) {
			node := c.Server
			if node.Engine == testbed.Postgres {
				node = node.AddNode(c.ada.t)
			}
			agent{c.ada.On(node), c.ada.t}.mcpPost("one", cancel).Response()
		}),
		"hung up": abandoned(func(_ crew, parked *testbed.Pending) { parked.HangUp() }),
	}.run(t)
}

func TestAParkedMCPCallReportsProgress(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		parked := c.ada.mcpPost("", args{"id": 1, "method": "tools/call", "params": args{"name": "safe_wait", "_meta": args{"progressToken": "p"}}})
		c.ada.AwaitPresence("waiting")
		staysParked(t, parked)
		c.lead.steer("ada", "wake up")
		require.Regexp(t, `(?s)notifications/progress.*wake up`, parked.Response().Body)
	})
}

// The server answers a usual call itself, and leaves one that accepts */* to the SDK.
func TestMCPAnswersACallAsTheSDKDoes(t *testing.T) {
	sessionless := args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": args{},
	}
	calls := []struct {
		id        any
		tool      string
		arguments any
	}{
		{0, "read_blackboard", args{"key": "k"}},
		{"", "read_blackboard", args{"key": "missing"}},
		{int64(1) << 60, "read_blackboard", nil},
		{"<é>", "read_blackboard", "no object"},
		{-1, "no_such_tool", args{}},
		{2, "team_delete", args{}},
	}
	onCrew(t, func(t *testing.T, c crew) {
		c.bob.write("k", "<b> & \"é\"\n\u2028")
		for version, meta := range map[string]args{"2024-11-05": {}, "2025-11-25": {"progressToken": 1}, "2026-07-28": sessionless} {
			for _, call := range calls {
				params := args{"name": call.tool, "arguments": call.arguments, "_meta": meta}
				body, err := json.Marshal(args{"jsonrpc": "2.0", "id": call.id, "method": "tools/call", "params": params})
				require.NoError(t, err)
				answer := func(accept string) (message any) {
					got := c.ada.Request("POST", "/mcp", string(body), "Content-Type", "application/json", "Accept", accept,
						"Mcp-Protocol-Version", version, "Mcp-Method", "tools/call", "Mcp-Name", call.tool)
					require.Equal(t, "text/event-stream", got.Header.Get("Content-Type"), got.Body)
					require.Regexp(t, `^event: message\ndata: .*\n\n$`, got.Body)
					decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(got.Body, "event: message\ndata: ")))
					decoder.UseNumber()
					require.NoError(t, decoder.Decode(&message))
					return message
				}
				require.Equal(t, answer("*/*"), answer("application/json, text/event-stream"), string(body))
			}
		}
	})
}

func TestMCPRefusesARevokedTokenWithItsStatus(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		made := c.Server.Operator(t).Call("token_create", args{"kind": "harness"})
		harness := c.ada.withToken(made.Str("token"))
		teams := args{"id": 1, "method": "tools/call", "params": args{"name": "team_list"}}
		require.Equal(t, http.StatusOK, harness.mcpPost("", teams).Response().Status)
		c.Server.Operator(t).Call("token_revoke", args{"id": made.Get("id")})
		require.Equal(t, http.StatusUnauthorized, harness.mcpPost("", teams).Response().Status)
		require.Equal(t, http.StatusUnauthorized, harness.mcpPost("", args{"id": 2, "method": "tools/list"}).Response().Status)
	})
}

func TestMCPKeepsPromptsSmallAndStrangersOut(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		list := c.ada.mcpPost("", args{"id": 1, "method": "tools/list"}).Response().Body
		require.Contains(t, list, "task_claim")
		require.LessOrEqual(t, len(list), 16000)
		require.Contains(t, c.ada.mcpPost("", args{"id": 1, "method": "tools/call", "params": args{"name": "team_delete"}}).Response().Body, `"forbidden: `)
		require.Equal(t, http.StatusForbidden, c.ada.Request("POST", "/mcp", "{}", "Origin", "https://example.com").Status)
		require.Equal(t, http.StatusForbidden, c.ada.Request("GET", "/mcp", "", "Origin", "https://example.com").Status)
		require.Equal(t, http.StatusUnauthorized, c.ada.withToken("wrong").Request("POST", "/mcp", "{}").Status)
	})
}
