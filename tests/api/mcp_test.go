package api

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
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
