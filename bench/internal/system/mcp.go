package system

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// overMCP is teamboard used as a model uses it: through /mcp, reading text,
// and leaving its place in the log to the server.
type overMCP struct{ *Board }

func startTeamboardMCP(ctx context.Context, b *base) (System, error) {
	board, err := startBoard(ctx, b, "")
	return overMCP{board}, err
}

func (m overMCP) Space(ctx context.Context, name string, agents int) (Space, error) {
	team, err := m.Team(ctx, name, agents)
	return mcpTeam{team, team.connectSDK}, err
}

// mcpTeam is a team whose agents call tools over MCP.
type mcpTeam struct {
	*Team
	connect func(ctx context.Context, agent int) (textCaller, error)
}

// textCaller calls a tool and returns its text.
type textCaller func(ctx context.Context, tool string, args Args) (string, error)

// ConnectMCP opens a session with the official Go SDK.
func ConnectMCP(ctx context.Context, transport mcp.Transport) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "teamboard-bench", Version: "1"}, nil).Connect(ctx, transport, nil)
}

// CallMCP calls a tool and returns its text.
func CallMCP(ctx context.Context, session *mcp.ClientSession, tool string, args Args) (string, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return "", err
	}
	text := ""
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text += part.Text
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, text)
	}
	return text, nil
}

type bearer struct {
	token string
	next  http.RoundTripper
	life  context.Context
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	// At the end the SDK would open a connection for each wait, to cancel it.
	if err := b.life.Err(); err != nil {
		return nil, err
	}
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(req)
}

func (t *Team) connectSDK(ctx context.Context, agent int) (textCaller, error) {
	c := t.Agents[agent]
	// The SDK calls again before it has drained the last answer. A second
	// connection for each of 10,000 agents would use up the ports.
	connection := &http.Transport{MaxConnsPerHost: 1}
	t.board.onStop(connection.CloseIdleConnections)
	session, err := ConnectMCP(ctx, &mcp.StreamableClientTransport{
		Endpoint:             c.URL + "/mcp",
		HTTPClient:           &http.Client{Transport: bearer{c.Token, connection, ctx}},
		DisableStandaloneSSE: true,
	})
	if err != nil {
		return nil, err
	}
	t.board.onStop(func() { _ = session.Close() })
	return func(ctx context.Context, tool string, args Args) (string, error) {
		return CallMCP(ctx, session, tool, args)
	}, nil
}

func (t mcpTeam) Writer(ctx context.Context, agent int) (Writer, error) {
	call, err := t.connect(ctx, agent)
	return toolWriter(func(ctx context.Context, tool string, args Args) error {
		_, err := call(ctx, tool, args)
		return err
	}), err
}

var (
	valueInText = regexp.MustCompile(valuePattern)
	idInText    = regexp.MustCompile(`\bm\d+\b`)
)

func (t mcpTeam) Watcher(ctx context.Context, agent int) (Watcher, error) {
	call, err := t.connect(ctx, agent)
	if err != nil {
		return nil, err
	}
	args := Args{"watch": true, "timeout": longestWait}
	known := map[string]bool{} // the text lists older keys beside the changes
	return func(ctx context.Context) ([]string, error) {
		text, err := call(ctx, "list_blackboard", args)
		var values []string
		for _, value := range valueInText.FindAllString(text, -1) {
			if !known[value] {
				known[value] = true
				values = append(values, value)
			}
		}
		args["ack"] = nil
		if id := idInText.FindString(text); id != "" {
			args["ack"] = []string{id}
		}
		return values, err
	}, nil
}
