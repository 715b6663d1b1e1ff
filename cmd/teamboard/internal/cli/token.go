package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

func init() {
	cmd := commandFamily("token", "Create, list and revoke tokens")
	cmd.AddCommand(tokenCreateCommand(), tokenListCommand(), tokenRevokeCommand(), tokenWhoamiCommand())
	register(groupPeople, cmd)
}

func tokenCreateCommand() *cobra.Command {
	cmd := personCommand(&cobra.Command{
		Use:   "create [member|viewer|harness]",
		Short: "Make a token, and print it alone on stdout",
		Example: `  export TEAMBOARD_TOKEN=$(teamboard token create --member ada)
  teamboard token create viewer --team '*' --label wallboard`,
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeChoices("member", "viewer", "harness"),
	}, func(p *person, words []string) error {
		args := p.flagArgs("member", "label")
		switch {
		case len(words) == 1:
			args["kind"] = words[0]
		case args["member"] != nil:
			args["kind"] = "member"
		default:
			return errors.New("say which token to make: --member NAME, viewer or harness")
		}
		if args["kind"] == "harness" {
			p.Team = "" // it belongs to no team
		}
		var made wire.TokenCreated
		if err := p.call("token_create", args, &made); err != nil {
			return err
		}
		p.say("%s", made.Token)
		if !p.json {
			p.note("It is shown only once. `teamboard token revoke %s` ends it.", made.ID)
		}
		return nil
	})
	cmd.Flags().String("member", "", "the member that it acts as")
	cmd.Flags().String("label", "", "a reminder of what it is for")
	completeFlag(cmd, "member", completeMembers)
	return cmd
}

func tokenListCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the tokens by id",
		Args:    takesArgs(0, 0),
	}, func(p *person, _ []string) error {
		list, err := allpages.Tokens(p.ctx, p.TokenList)
		if err != nil {
			return err
		}
		p.report(list)
		rows := [][]string{{"ID", "KIND", "TEAM", "MEMBER", "CREATED", "LABEL"}}
		for _, token := range list.Tokens {
			rows = append(rows, []string{
				token.ID.String(), string(token.Kind), token.Team, token.Member, ago(token.CreatedAt), cell(token.Label),
			})
		}
		p.table(rows, "No tokens.")
		return nil
	})
}

func tokenRevokeCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:               "revoke ID",
		Short:             "End a token, with its waits and streams",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(tokenIDs),
	}, func(p *person, words []string) error {
		if err := p.call("token_revoke", toolArgs{"id": words[0]}, nil); err != nil {
			return err
		}
		p.say("Revoked.")
		return nil
	})
}

func tokenWhoamiCommand() *cobra.Command {
	return personCommand(&cobra.Command{
		Use:   "whoami",
		Short: "Show who the server takes you for",
		Args:  takesArgs(0, 0),
	}, func(p *person, _ []string) error {
		me, err := p.Whoami(p.ctx)
		if err != nil {
			return err
		}
		if p.json {
			p.printJSON(me)
		}
		heading := []string{"KIND", "TEAM", "MEMBER", "SERVER", "VERSION"}
		p.table([][]string{heading, {me.Kind, me.Team, me.Member, p.URL, me.Version}}, "")
		return nil
	})
}
