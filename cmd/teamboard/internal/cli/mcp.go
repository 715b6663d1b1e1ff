package cli

import (
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/hook"
	"github.com/teamboard/teamboard/internal/agent/proxy"
	"github.com/teamboard/teamboard/internal/agent/repopath"
)

func init() {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the team's tools over MCP on stdio",
		Long: `Serve the team's tools over MCP on stdio, for a client that cannot use the
server's /mcp over HTTP. Progress and cancellation pass through, and the bridge
outlasts a restart of the server. --team and --as fill in for a tool call that
gives none. Paths go to the server as seen from the top of the git repository.`,
		Example: `  {"mcpServers": {"teamboard": {"command": "teamboard", "args": ["mcp"]}}}`,
		Args:    takesArgs(0, 0),
		RunE:    runBridge,
	}
	addAgentFlags(cmd)
	register(groupAgents, cmd)
}

func runBridge(cmd *cobra.Command, _ []string) error {
	own, err := ownSession(cmd, "")
	if err != nil {
		return err
	}
	first := own.client
	address, err := url.Parse(first.URL + "/mcp")
	if err != nil {
		return err
	}
	dir, _ := os.Getwd() // in a folder that is gone, paths are only cleaned
	project := repopath.At(dir)
	prepare := func(call *proxy.Call) error {
		c, err := callerOf(cmd, call, first)
		if err != nil {
			return err
		}
		call.Header.Set("Authorization", "Bearer "+c.Token)
		call.Default("team", c.Team)
		call.Default("as", c.As)
		call.RenamePaths(project.Meant)
		return nil
	}
	agent := proxy.Client{In: os.Stdin, Out: os.Stdout, Prepare: prepare, Stateless: true, WithholdsProgress: isHurtByProgress}
	return proxy.HTTP(agent, address, http.Header{"Authorization": {"Bearer " + first.Token}})
}

// isHurtByProgress recognises qwen-code. If it reads progress and the call's result at once, it takes that for a broken
// connection, and drops all of the server's tools. It needs none: it lets a call be silent for longer than any wait.
func isHurtByProgress(clientName string) bool {
	return strings.HasPrefix(clientName, "qwen-cli-mcp-client")
}

// callerOf connects as the session that makes a call. The bridge starts before its session does, and only the hook
// learns whether that resumes another member's conversation, or finds its member taken.
func callerOf(cmd *cobra.Command, call *proxy.Call, first *client.Client) (*client.Client, error) {
	if !startedByHarness() {
		return first, nil
	}
	own, err := ownSession(cmd, call.Session)
	switch {
	case err != nil || own.client.URL != first.URL: // a token goes only to the server that made it
		return first, nil //nolint:nilerr // the server says what is wrong with the first token, if anything
	case own.seat.IsGuest() && own.seat.Session != "": // where the hooks do not run, the tools must still work
		return nil, errors.New(hook.GuestText)
	}
	return own.client, nil
}
