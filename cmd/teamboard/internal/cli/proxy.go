package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/proxy"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	var (
		flags            guardFlags
		address          string
		exclude, headers []string
	)
	cmd := &cobra.Command{
		Use:   "proxy [flags] (-- MCP-SERVER [ARG...] | --url URL)",
		Short: "Wrap another MCP server so that a steer can stop its tools",
		Long: `Wrap another MCP server so that a steer can stop its tools.

The agent talks to the proxy on stdio. A steer for this member cancels its open
tool calls, and each that then gives no result is answered with
TOOL_INTERRUPTED_BY_STEERING and the steer. All else passes through unchanged.
With no teamboard server to reach, the tools work anyway, with one warning.`,
		Example: `  teamboard proxy --exclude deploy -- npx -y @modelcontextprotocol/server-everything
  teamboard proxy --url https://ci.example.com/mcp --header "Authorization: Bearer $CI_TOKEN"`,
		RunE: func(cmd *cobra.Command, argv []string) error {
			switch {
			case (len(argv) == 0) == (address == ""):
				return errors.New("name one MCP server to wrap: `-- COMMAND` or `--url URL`. " +
					"(teamboard's own address goes in --server.)")
			case len(argv) > 0 && len(headers) > 0:
				return errors.New("--header needs --url: a server on stdio takes no headers")
			}
			guard, err := flags.guard()
			if err != nil {
				return err
			}
			guard.Exclude = trimmed(exclude)
			connection, err := proxyConnection(cmd)
			if err != nil {
				return err
			}
			client := proxy.Client{In: os.Stdin, Out: os.Stdout, Guard: guard}
			if len(argv) > 0 {
				connectGuard(connection, guard)
				return exitLike(proxy.Command(client, argv, wrappedEnvironment(argv[0])))
			}
			target, header, err := wrappedEndpoint(address, headers)
			if err != nil {
				return err
			}
			connectGuard(connection, guard)
			return proxy.HTTP(client, target, header)
		},
	}
	flags.add(cmd, safewait.SourceUser, safewait.SourceLead, safewait.SourceAgent, safewait.SourceSettled)
	cmd.Flags().StringSliceVar(&exclude, "exclude", nil, "tools that are never interrupted, as the wrapped server names them")
	cmd.Flags().StringVar(&address, "url", "", "the streamable HTTP server to wrap")
	cmd.Flags().StringArrayVar(&headers, "header", nil, "a header for that server, as 'Name: value' (repeatable)")
	connection := &cobra.Command{}
	addAgentFlags(connection)
	for own, usual := range proxyConnectionFlags {
		flag := connection.Flag(usual)
		cmd.Flags().String(own, flag.DefValue, strings.Replace(flag.Usage, "the server", "the teamboard server", 1))
	}
	register(groupAgents, cmd)
}

// proxyConnectionFlags maps the proxy's names for the connection's flags to the
// usual ones. They differ because its --url is the wrapped server.
var proxyConnectionFlags = map[string]string{"server": "url", "token": "token", "team": "team", "as": "as"}

// proxyConnection returns a stand-in for the proxy command that agentClient can read.
func proxyConnection(cmd *cobra.Command) (*cobra.Command, error) {
	connection := &cobra.Command{}
	addAgentFlags(connection)
	var args []string
	for own, usual := range proxyConnectionFlags {
		if flag := cmd.Flag(own); flag.Changed {
			args = append(args, "--"+usual+"="+flag.Value.String())
		}
	}
	return connection, connection.ParseFlags(args)
}

// wrappedEnvironment keeps from someone else's program the means to act as the member.
func wrappedEnvironment(program string) []string {
	if self, _ := harness.IsSelf(program); self {
		return os.Environ()
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "TEAMBOARD_TOKEN" || name == "TEAMBOARD_OPERATOR_TOKEN" || name == harness.Variable
	})
}

var headerName = lazy.Regexp("^[-!#$%&'*+.^_`|~0-9A-Za-z]+$")

// wrappedEndpoint repeats neither the URL nor a header in an error: both may hold a key.
func wrappedEndpoint(address string, headers []string) (*url.URL, http.Header, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, nil, errors.New("--url is not an HTTP address: write it like http://127.0.0.1:3001/mcp")
	}
	header := http.Header{}
	for i, line := range headers {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !headerName().MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, nil, fmt.Errorf("--header number %d is not a header: write it as 'Name: value', on one line", i+1)
		}
		header.Add(name, value)
	}
	return target, header, nil
}
