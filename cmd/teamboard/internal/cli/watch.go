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
	me, err := p.Whoami(p.ctx) // this also does what checkServer does
	if err != nil {
		return err
	}
	// A caller's own writes do not wake it, but a person expects a put in another terminal to.
	p.Observe = wire.TokenKind(me.Kind) == wire.KindOperator
	for {
		var answer json.RawMessage
		if err := p.Wait(p.ctx, tool, args, &answer); err != nil {
			return err
		}
		var ended client.WaitResult
		if err := p.reportRaw(answer, &ended); err != nil {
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
