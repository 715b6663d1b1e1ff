package cli

import (
	"errors"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

func init() {
	cmd := commandFamily("team", "Create, list, change, close and purge teams")
	cmd.AddCommand(teamCreateCommand(), teamListCommand(), teamAddCommand(), teamRemoveCommand(),
		teamUpdateCommand(), teamCloseCommand(), teamPurgeCommand())
	register(groupPeople, cmd)
}

var teamSettings = []string{
	"prompt", "write-policy", "max-members", "offline-after", "stall-after", "steer-sources",
	"budget-usd", "budget-tokens", "loop-brake", "review",
}

func addTeamSettings(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.String("prompt", "", "what the team is to do; every member's briefing has it")
	flags.String("write-policy", "", "who may write the blackboard: open or lead_only")
	flags.Int("max-members", 0, "the most members that the team may have")
	flags.Var(new(durationFlag), "offline-after", "how long a member may be silent before it counts as offline")
	flags.Var(new(durationFlag), "stall-after", "how long nobody may work before the lead hears of a stall")
	flags.StringSlice("steer-sources", nil, "who may steer: user, lead, agent-message, subagent-settled, system")
	flags.Float64("budget-usd", 0, "pause the team once it has cost this many dollars; 0: never")
	flags.Int64("budget-tokens", 0, "pause the team once it has used this many tokens; 0: never")
	flags.Bool("loop-brake", false, "have the runner stop prompting agents that only answer each other")
	flags.String("review", "", "who must accept new tasks: none, lead, user or a member")
	completeFlag(cmd, "write-policy", completeChoices(wire.PolicyOpen.Choices()...))
}

func showMemberTokens(p *person, members ...wire.NewMember) {
	rows := [][]string{{"MEMBER", "ROLE", "TOKEN"}}
	for _, member := range members {
		rows = append(rows, []string{member.Name, string(member.Role), member.Token})
	}
	p.table(rows, "")
	switch {
	case p.json:
	case p.flagText("agent") != "":
		p.note("`teamboard runner` starts each member that has an agent, with a token of its own. " +
			"`teamboard status` shows whether it has.")
	default:
		p.note("Give each agent its token as TEAMBOARD_TOKEN. " +
			"A token is shown only once; `teamboard token create --member NAME` makes another.")
	}
}

func teamCreateCommand() *cobra.Command {
	cmd := personCommand(&cobra.Command{
		Use:     "create NAME [MEMBER]...",
		Short:   "Create a team of a lead and these members, and print their tokens",
		Example: "  teamboard team create apollo ada bob --prompt 'Ship the API'",
		Args:    takesArgs(1, math.MaxInt),
	}, func(p *person, words []string) error {
		members := []toolArgs{}
		for _, name := range words[1:] {
			member := p.flagArgs("agent")
			member["name"] = name
			members = append(members, member)
		}
		args := p.flagArgs(append(teamSettings, "lead", "lead-agent")...)
		args["name"] = words[0]
		args["members"] = members
		p.Team = "" // the environment may name another team
		var created wire.TeamCreated
		if err := p.call("team_create", args, &created); err != nil {
			return err
		}
		showMemberTokens(p, created.Members...)
		return nil
	})
	cmd.Flags().String("lead", "lead", "the lead's name")
	cmd.Flags().String("lead-agent", "", "the program that a runner starts as the lead, such as claude")
	cmd.Flags().String("agent", "", "the program that a runner starts for each member, such as codex")
	addTeamSettings(cmd)
	return cmd
}

func teamListCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the teams",
		Args:    takesArgs(0, 0),
	}, func(p *person, _ []string) error {
		list, err := allpages.Teams(p.ctx, p.TeamList)
		if err != nil {
			return err
		}
		p.report(list)
		rows := [][]string{{"TEAM", "STATE"}}
		for _, team := range list.Teams {
			rows = append(rows, []string{team.Name, string(team.State)})
		}
		p.table(rows, "No teams yet. `teamboard team create NAME` makes one.")
		return nil
	})
}

func teamAddCommand() *cobra.Command {
	cmd := personCommand(&cobra.Command{
		Use:   "add MEMBER",
		Short: "Add a member, and print its token",
		Args:  takesArgs(1, 1),
	}, func(p *person, words []string) error {
		args := p.flagArgs("agent", "instructions", "skills", "prompt", "notify", "lifecycle")
		args["name"] = words[0]
		var added wire.MemberAdded
		if err := p.call("team_add_member", args, &added); err != nil {
			return err
		}
		showMemberTokens(p, added.NewMember)
		return nil
	})
	flags := cmd.Flags()
	flags.String("agent", "", "the program that a runner starts for it, such as codex")
	flags.String("instructions", "", "its standing instructions")
	flags.StringSlice("skills", nil, "what it is good at")
	flags.String("prompt", "", "its first message")
	flags.String("notify", "", "a followup for the other members")
	flags.String("lifecycle", "persistent", "persistent, or ephemeral: removed once done")
	completeFlag(cmd, "lifecycle", completeChoices(wire.Persistent.Choices()...))
	return cmd
}

func teamRemoveCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:               "remove MEMBER",
		Aliases:           []string{"rm"},
		Short:             "Remove a member: end its waits and tokens, free its tasks and paths",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(memberNames),
	}, func(p *person, words []string) error {
		if err := p.call("shutdown_request", wire.ShutdownRequestArgs{MemberName: words[0]}, nil); err != nil {
			return err
		}
		p.say("Removed %s.", words[0])
		return nil
	})
}

func teamUpdateCommand() *cobra.Command {
	cmd := personCommand(&cobra.Command{
		Use:               "update [TEAM]",
		Short:             "Change a team's prompt or settings",
		Example:           "  teamboard team update --stall-after 5m --write-policy lead_only",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, func(p *person, words []string) error {
		p.useTeam(words)
		args := p.flagArgs(teamSettings...)
		if args["prompt"] == "" { // the server would take it as left out
			args["clear_prompt"] = true
		}
		if len(args) == 0 {
			return errors.New("nothing to change: give --prompt or a setting (`teamboard team update --help` lists them)")
		}
		var updated wire.TeamUpdated
		if err := p.call("team_update", args, &updated); err != nil {
			return err
		}
		p.say("Updated.")
		if updated.State == wire.TeamPaused {
			p.say("The team is paused. `teamboard resume` lets it go on.")
		}
		return nil
	})
	addTeamSettings(cmd)
	return cmd
}

func teamCloseCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:               "close TEAM", // never implied, as it cannot be undone
		Aliases:           []string{"delete"},
		Short:             "Close a team for good; its data stays readable",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, func(p *person, words []string) error {
		if strings.TrimSpace(words[0]) == "" {
			return errors.New("the team's name is empty: name the team to close")
		}
		p.useTeam(words)
		if err := p.call("team_delete", nil, nil); err != nil {
			return err
		}
		p.say("Closed %s. Its data stays readable.", words[0])
		return nil
	})
}

func teamPurgeCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:               "purge TEAM",
		Short:             "Erase a closed team with all its data and tokens; this cannot be undone",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(teamNames),
	}, func(p *person, words []string) error {
		p.Team = ""
		var purged wire.TeamPurged
		if err := p.call("team_purge", wire.TeamPurgeArgs{Name: words[0]}, &purged); err != nil {
			return err
		}
		p.say("Purged %s.", purged.Team)
		return nil
	})
}
