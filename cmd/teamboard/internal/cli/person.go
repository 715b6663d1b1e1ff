package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

// How a wait ended, for a script. A condition is 0 and an error is 1.
const (
	exitWaitGone    exitCode = 69  // EX_UNAVAILABLE: the team, the member or the server
	exitWaitSteer   exitCode = 75  // as `teamboard run`
	exitWaitTimeout exitCode = 124 // as timeout(1)
)

func exitForReason(reason safewait.Reason) error {
	switch reason {
	case safewait.ReasonSteer:
		return exitWaitSteer
	case safewait.ReasonTimeout:
		return exitWaitTimeout
	case safewait.ReasonClosed, safewait.ReasonShutdown:
		return exitWaitGone
	}
	return nil
}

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

// call calls a tool once, and reports its answer. The client's typed methods would not do here: they try again for as
// long as there is no server, and --json prints an answer as the server gave it.
func (p *person) call(tool string, args any, result wire.Result) error {
	var answer json.RawMessage
	if err := p.Call(p.ctx, tool, args, &answer); err != nil {
		return err
	}
	return p.report(answer, result)
}

// report decodes an answer into result. Under --json it prints the answer.
// Otherwise it shows the warnings and steers, which the server now counts as delivered.
func (p *person) report(answer json.RawMessage, result any) error {
	if p.json {
		p.printJSON(answer)
	} else {
		var envelope wire.Envelope
		if err := json.Unmarshal(answer, &envelope); err != nil {
			return err
		}
		p.warn(envelope.Warnings)
		for _, steer := range envelope.Steers {
			fmt.Fprint(os.Stderr, describeMessage(steer), adviceFor(steer))
		}
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(answer, result)
}

func (p *person) warn(warnings []string) {
	for _, warning := range warnings {
		p.note("warning: %s", warning)
	}
}

// say prints a line for people; under --json, nothing.
func (p *person) say(format string, values ...any) {
	p.show(terminal.Line(fmt.Sprintf(format, values...)) + "\n")
}

// note prints a line on stderr, where it stays out of a pipe.
func (p *person) note(format string, values ...any) {
	fmt.Fprintln(os.Stderr, terminal.Line(fmt.Sprintf(format, values...)))
}

// table prints rows under their heading, or says none if there is only the heading.
func (p *person) table(rows [][]string, none string) {
	if len(rows) > 1 {
		p.show(terminal.Table(rows))
	} else if !p.json {
		p.note("%s", none)
	}
}

// show prints what package terminal has laid out; under --json, nothing.
func (p *person) show(text string) {
	if !p.json {
		p.write(text)
	}
}

func (p *person) printJSON(v any) {
	indent := "  "
	if p.json {
		indent = ""
	}
	text, err := terminal.JSON(v, indent)
	p.writeErr = errors.Join(p.writeErr, err)
	p.write(text)
}

func (p *person) write(text string) {
	if p.writeErr == nil {
		_, p.writeErr = os.Stdout.WriteString(text)
	}
}
