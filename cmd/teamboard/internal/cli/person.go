package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/endpoint"
)

// restartPatience lets a command outlast a restart of the server.
const restartPatience = 3 * time.Second

type toolArgs = map[string]any

// person is one run of a person's command: its connection and its output.
type person struct {
	*client.Client
	ctx          context.Context
	cmd          *cobra.Command
	json         bool
	teamWasTyped bool  // as --team, and not taken from the environment
	writeErr     error // the first failure to write to stdout
}

// personUsage keeps a command's own flags apart from those that all share.
const personUsage = `Usage:
  {{.UseLine}}{{if .HasExample}}

Examples:
{{.Example}}{{end}}

Flags:
{{.LocalNonPersistentFlags.FlagUsages}}
Connection:
{{.PersistentFlags.FlagUsages}}`

// personCommand completes cmd with the connection's flags, --json, and run.
func personCommand(cmd *cobra.Command, run func(p *person, args []string) error) *cobra.Command {
	addClientFlags(cmd)
	cmd.Flags().Bool("json", false, "print JSON, for programs")
	cmd.SetUsageTemplate(personUsage)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. Put -- before text that starts with a dash", explainFlagError(cmd, err))
	})
	completeConnection(cmd)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		teamWasTyped := cmd.Flags().Changed("team") // connecting sets the flag from the environment
		c, err := personClient(cmd)
		if err != nil {
			return err
		}
		c.HTTP = endpoint.NewHTTPClient(restartPatience)
		p := &person{Client: c, ctx: cmd.Context(), cmd: cmd, teamWasTyped: teamWasTyped}
		p.json, _ = cmd.Flags().GetBool("json")
		p.OnRetry = func(cause error) { p.note("retrying: %s", cause.Error()) }
		err = run(p, args)
		if p.writeErr != nil {
			return p.writeErr
		}
		return p.explain(err)
	}
	return cmd
}

// call calls a tool by its name, once, and reports the answer. Lists and searches use the client's typed methods.
// Writes cannot, because those methods try again for as long as there is no server, and a command must fail.
// Nor can a call with an id that the person typed: the server reads that, and explains a mistake in it.
func (p *person) call(tool string, args any, result wire.Result) error {
	var answer json.RawMessage
	if err := p.Call(p.ctx, tool, args, &answer); err != nil {
		return err
	}
	return p.reportRaw(answer, result)
}

// useTeam lets a command's optional argument stand for --team.
func (p *person) useTeam(words []string) {
	if len(words) > 0 {
		p.Team = words[0]
	}
}
