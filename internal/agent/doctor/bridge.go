package doctor

import (
	"context"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/version"
)

const streamingFix = "See the server's log. " +
	"A reverse proxy in front of it must pass /mcp and /v1 on, unbuffered, and allow a request 300 s."

// self returns a command that runs this binary as an agent program would, with c's server and token.
func self(ctx context.Context, c *client.Client, arguments ...string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Env = append(os.Environ(),
		"TEAMBOARD_URL="+c.URL, "TEAMBOARD_TOKEN="+c.Token, "TEAMBOARD_TEAM="+c.Team, "TEAMBOARD_AS="+c.As,
		harness.LiveVariable+"=", // a live agent may run the doctor, and its own hook is silent
	)
	return cmd, nil
}

func connect(ctx context.Context, c *client.Client) (*mcp.ClientSession, error) {
	bridge, err := self(ctx, c, "mcp")
	if err != nil {
		return nil, err
	}
	doctor := mcp.NewClient(&mcp.Implementation{Name: "teamboard doctor", Version: version.String()}, nil)
	return doctor.Connect(ctx, &mcp.CommandTransport{Command: bridge}, nil)
}

// Tools checks that an agent with c's token is offered tools over MCP.
func (d *Doctor) Tools(ctx context.Context, c *client.Client) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	session, err := connect(ctx, c)
	if err != nil {
		d.Fail("mcp", err.Error(), streamingFix)
		return
	}
	defer session.Close()
	list, err := session.ListTools(ctx, nil)
	if err != nil {
		d.Fail("mcp", err.Error(), streamingFix)
		return
	}
	d.pass("mcp", "%d tools", len(list.Tools))
}
