package cli

import (
	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	register(groupPeople, pauseCommand("pause", "Stop every member, and keep each task with its owner", true,
		"Paused. Members are told to stop, and cannot write until `teamboard resume`."))
	register(groupPeople, pauseCommand("resume", "Let a paused team go on", false,
		"Resumed. Members are told to go on."))
}

func pauseCommand(name, short string, paused bool, done string) *cobra.Command {
	return personCommand(&cobra.Command{
		Use:               name + " [TEAM]",
		Short:             short,
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, func(p *person, words []string) error {
		p.useTeam(words)
		if err := p.call("team_update", wire.TeamUpdateArgs{Paused: &paused}, nil); err != nil {
			return err
		}
		p.say("%s", done)
		return nil
	})
}
