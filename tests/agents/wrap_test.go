//go:build agents && linux

package agents

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// jobsSettings lists a user's other MCP server, in each CLI's own way.
var jobsSettings = map[string][2]string{
	"claude":   {".mcp.json", `{"mcpServers": {"jobs": {"type": "http", "url": "URL", "alwaysLoad": true}}}`},
	"codex":    {".codex/config.toml", "[mcp_servers.jobs]\nurl = \"URL\"\nrequired = true\ndefault_tools_approval_mode = \"approve\"\n"},
	"opencode": {"opencode.json", `{"mcp": {"jobs": {"type": "remote", "url": "URL", "oauth": false}}}`},
	"gemini":   {".gemini/settings.json", `{"mcpServers": {"jobs": {"httpUrl": "URL"}}}`},
	"qwen":     {".qwen/settings.json", `{"mcpServers": {"jobs": {"httpUrl": "URL", "alwaysLoadTools": true}}}`},
}

func TestSteerEndsAWrappedServersCall(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		called := make(chan struct{})
		jobs := mcp.NewServer(&mcp.Implementation{Name: "jobs", Version: "1"}, nil)
		jobs.AddTool(&mcp.Tool{Name: "wait", Description: "Wait for the job.", InputSchema: args{"type": "object"}},
			func(ctx context.Context, _ *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				close(called)
				select {
				case <-ctx.Done():
				case <-t.Context().Done():
				}
				return nil, context.Canceled
			})
		server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return jobs }, nil))
		t.Cleanup(server.Close)

		r, team := joined(t, c)
		settings := jobsSettings[c.name]
		r.save(r.path(settings[0]), strings.Replace(settings[1], "URL", server.URL, 1))
		r.setup(c, "--wrap=jobs")
		ada := r.start(c)
		ada.next().use(toolCall{toolName: c.mcpTool("jobs", "wait"), args: args{}})
		select {
		case <-called:
		case <-time.After(patience):
			t.Fatal("the wrapped server got no call")
		}
		send(team.User, "ada", "steer", "Forget that job, marten.")
		ada.next().has("TOOL_INTERRUPTED_BY_STEERING", "Forget that job, marten.")
	})
}
