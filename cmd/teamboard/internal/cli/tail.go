package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "tail [TEAM]",
		Short: "Print every change in the team as it happens",
		Long: `Print every change to keys, members, tasks and messages as it happens, until
the team closes. It outlasts a restart of the server, and misses nothing.`,
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, tailChanges)
	cmd.Flags().String("since", "", "start after this cursor, from an earlier --json line")
	register(groupPeople, cmd)
}

func tailChanges(p *person, words []string) error {
	p.useTeam(words)
	stream, err := p.Events(p.ctx, p.flagText("since"))
	if err != nil {
		return err
	}
	defer stream.Close()
	if !p.json {
		p.note("Following changes. Ctrl-C stops.")
	}
	for p.writeErr == nil {
		change, err := stream.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if p.json {
			p.printJSON(struct {
				client.Change
				Cursor string `json:"cursor"`
			}{change, stream.Cursor()})
		}
		p.show(describeChange(change))
	}
	return nil
}
