package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
	"github.com/teamboard/teamboard/safewait"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "logs MEMBER",
		Short: "Show what a member's agent says and which tools it starts",
		Long: `Show the latest of what a member's agent has said and started, as its runner reports it.
A tool's output is in the runner's own log. --follow outlasts a restart of the server.`,
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(memberNames),
	}, showLogs)
	cmd.Flags().BoolP("follow", "f", false, "go on, and print each new line")
	cmd.Flags().IntP("lines", "n", wire.DefaultLimit, "how many of the latest lines to show, up to 1000")
	register(groupPeople, cmd)
}

func showLogs(p *person, words []string) error {
	p.Observe = true // with the lead's token, this must not take the lead's steers
	lines, _ := p.cmd.Flags().GetInt("lines")
	args := wire.MemberActivityArgs{Member: words[0], Limit: max(1, lines)}
	list, err := p.MemberActivity(p.ctx, args)
	if err != nil {
		return err
	}
	p.warn(list.Warnings)
	if len(list.Activity) == 0 && !p.json {
		p.note("%s has reported no activity. An agent under `teamboard runner` does.", words[0])
	}
	if lines < 1 {
		list.Activity = []wire.Activity{}
	}
	printActivity(p, list)

	args.Watch = true
	args.Limit = wire.MaxLimit
	for p.flagIsOn("follow") && list.Reason != safewait.ReasonClosed && p.writeErr == nil {
		args.Since = list.Cursor
		list, err = p.MemberActivity(p.ctx, args)
		if err != nil {
			return err
		}
		printActivity(p, list)
	}
	return p.endWait(list.Reason)
}

func printActivity(p *person, list *wire.ActivityList) {
	if p.json {
		p.printJSON(list)
		return
	}
	if list.Missed {
		p.note("Some lines came too fast to be kept.")
	}
	for _, line := range list.Activity {
		start := fmt.Sprintf("%s  %-5s  ", clock(line.At.Std()), terminal.Line(string(line.Kind)))
		// Further lines are indented, so that none can pass for an entry of its own.
		indented := strings.ReplaceAll(terminal.Text(line.Text), "\n", "\n"+strings.Repeat(" ", len(start)))
		p.show(start + indented + "\n")
	}
}
