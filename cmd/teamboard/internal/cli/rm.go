package cli

import "github.com/spf13/cobra"

func init() {
	cmd := personCommand(&cobra.Command{
		Use:               "rm KEY",
		Short:             "Delete a key",
		Args:              takesArgs(1, 1),
		ValidArgsFunction: completeFirst(keyNames),
	}, func(p *person, words []string) error {
		args := p.flagArgs("expected-version")
		args["key"] = words[0]
		if err := p.call("delete_blackboard", args, nil); err != nil {
			return err
		}
		p.say("Deleted %s.", words[0])
		return nil
	})
	cmd.Flags().Int64("expected-version", 0, "delete only if the key is at this version")
	register(groupPeople, cmd)
}
