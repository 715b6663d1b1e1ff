package cli

import (
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/cmd/teamboard/internal/export"
	"github.com/teamboard/teamboard/internal/prose"
)

func init() {
	register(groupOperate, personCommand(&cobra.Command{
		Use:   "export DIR",
		Short: "Write a team's keys, tasks and messages as files",
		Long: `Write a team's keys, tasks and messages as files in DIR, which must be new or empty.
It changes nothing and delivers no message. An export is for reading; to be able to restore, use backup.`,
		Example: "  teamboard export --team apollo apollo-files",
		Args:    takesArgs(1, 1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
	}, exportTeam))
}

func exportTeam(p *person, words []string) error {
	if strings.TrimSpace(words[0]) == "" || words[0] == "-" {
		return errors.New("name the folder to write: an export cannot go to stdout")
	}
	ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	written, err := export.Write(ctx, *p.Client, words[0])
	if err != nil {
		return err
	}
	if p.json {
		p.printJSON(written)
	}
	p.say("Exported %s, %s and %s of %s to %s.",
		prose.Count(written.Keys, "key"), prose.Count(written.Tasks, "task"), prose.Count(written.Messages, "message"),
		written.Team, words[0])
	if written.OwnMessagesOnly {
		p.note("A member's token reads only its own messages. The lead's, a viewer's or the operator's exports them all.")
	}
	return nil
}
