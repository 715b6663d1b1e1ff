//go:build unix

package interrupt

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// The newest revision of MCP with sessions, and the first without.
const withSessions, sessionless = "2025-11-25", "2026-07-28"

// agent is the SDK's MCP client, on the stdio of a teamboard command.
type agent struct {
	*mcp.ClientSession
	*process
	ctx      context.Context
	progress testbed.Output // the token of each progress notification
}

func connect(t *testing.T, version string, env []string, args ...string) *agent {
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	t.Cleanup(cancel)
	a := &agent{process: prepare(t, env, args...), ctx: ctx}
	a.Stdout = nil
	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			token, _ := req.Params.ProgressToken.(string)
			_, _ = a.progress.Write([]byte(token))
		},
	})
	var err error
	a.ClientSession, err = client.Connect(ctx, &mcp.CommandTransport{Command: a.Cmd}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	require.NoError(t, err, a.stderr.String())
	t.Cleanup(func() { a.Close() })
	require.Equal(t, version, a.InitializeResult().ProtocolVersion)
	return a
}

// answer is how a tool call ended.
type answer struct {
	text    string
	isError bool
	err     error
}

func answerOf(result *mcp.CallToolResult, err error) answer {
	if err != nil {
		return answer{err: err}
	}
	return answer{text: result.Content[0].(*mcp.TextContent).Text, isError: result.IsError}
}

func (a *agent) call(tool string, args testbed.Args) answer {
	return answerOf(a.CallTool(a.ctx, &mcp.CallToolParams{Name: tool, Arguments: args}))
}

// park starts a call, and returns once the server has reported progress on it.
func (a *agent) park(ctx context.Context, tool string, args testbed.Args) <-chan answer {
	token := rand.Text()
	params := &mcp.CallToolParams{Name: tool, Arguments: args}
	params.SetProgressToken(token)
	answered := make(chan answer, 1)
	go func() { answered <- answerOf(a.CallTool(ctx, params)) }()
	awaitText(a.t, &a.progress, token)
	return answered
}

func requireInterrupted(t *testing.T, got answer, id, body string) {
	t.Helper()
	require.NoError(t, got.err)
	require.True(t, got.isError)
	for _, text := range []string{interrupted, "outcome is unknown", id, body} {
		require.Contains(t, got.text, text)
	}
}
