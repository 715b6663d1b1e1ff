package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "watch [PREFIX]",
		Short: "Sleep until a key changes, or with --status a member or task",
		Long: `Sleep until a key under PREFIX changes, and print the changes. The watch
outlasts a restart of the server, and misses nothing.

Exit status: 0 for a change, 75 for a steer, 124 for a timeout, 69 if the team
is closed.`,
		Example: `  teamboard watch results/ --timeout 10m && make report
  teamboard watch --status --follow`,
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(keyNames),
	}, watchChanges)
	flags := cmd.Flags()
	flags.Bool("status", false, "watch members and tasks instead of keys")
	flags.StringSlice("task", nil, "also wake on any change to these tasks")
	flags.String("since", "", "start after this cursor, from an earlier --json result")
	flags.Var(new(durationFlag), "timeout", "give up after this long without a change (default: never)")
	flags.BoolP("follow", "f", false, "go on after each change")
	register(groupPeople, cmd)
}

func watchChanges(p *person, words []string) error {
	tool := "list_blackboard"
	args := p.flagArgs("since", "timeout")
	if len(words) > 0 {
		args["prefix"] = words[0]
	}
	if p.flagIsOn("status") {
		if len(words) > 0 {
			return errors.New("--status watches no keys: leave out the prefix, or --status")
		}
		tool = "team_status"
	}
	args["watch_task_ids"] = p.flagArgs("task")["task"]
	me, err := p.Whoami(p.ctx) // also as checkServer
	if err != nil {
		return err
	}
	// A caller's own writes do not wake it, but a person expects a put in another terminal to.
	p.Observe = wire.TokenKind(me.Kind) == wire.KindOperator
	for {
		var ended client.WaitResult
		if err := p.wait(tool, args, &ended); err != nil {
			return err
		}
		for _, change := range ended.Changes {
			p.show(describeChange(change))
		}
		if ended.Reason != safewait.ReasonCondition || !p.flagIsOn("follow") || p.writeErr != nil {
			return p.endWait(ended.Reason)
		}
		args["since"] = ended.Cursor
	}
}

// checkServer comes before a wait, which would take a wrong URL for a restart and retry for ever.
func (p *person) checkServer() error {
	_, err := p.Whoami(p.ctx)
	return err
}

// wait is call for a waiting tool.
func (p *person) wait(tool string, args toolArgs, result any) error {
	var answer json.RawMessage
	if err := p.Wait(p.ctx, tool, args, &answer); err != nil {
		return err
	}
	return p.report(answer, result)
}

// endWait gives a wait's exit status, and says why where nothing printed shows it.
func (p *person) endWait(reason safewait.Reason) error {
	switch {
	case p.json:
	case reason == safewait.ReasonTimeout:
		p.note("Timed out.")
	case reason == safewait.ReasonClosed:
		p.note("The team is closed, or this member was removed.")
	}
	return exitForReason(reason)
}
