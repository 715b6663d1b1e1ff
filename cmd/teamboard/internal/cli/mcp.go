package cli

import (
	"maps"
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/proxy"
)

func init() {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the team's tools over MCP on stdio",
		Long: `Serve the team's tools over MCP on stdio, for a client that cannot use the
server's /mcp over HTTP. Progress and cancellation pass through, and the bridge
outlasts a restart of the server. --team and --as fill in for a tool call that
gives none.`,
		Example: `  {"mcpServers": {"teamboard": {"command": "teamboard", "args": ["mcp"]}}}`,
		Args:    takesArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := agentClient(cmd)
			if err != nil {
				return err
			}
			address, err := url.Parse(c.URL + "/mcp")
			if err != nil {
				return err
			}
			arguments := map[string]string{"team": c.Team, "as": c.As}
			maps.DeleteFunc(arguments, func(_, value string) bool { return value == "" })
			return proxy.HTTP(proxy.Client{In: os.Stdin, Out: os.Stdout, Arguments: arguments},
				address, http.Header{"Authorization": {"Bearer " + c.Token}})
		},
	}
	addAgentFlags(cmd)
	register(groupAgents, cmd)
}
