package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "put KEY [VALUE]",
		Short: "Set a key, from an argument or stdin",
		Example: `  teamboard put ci/status green
  teamboard put plan < plan.md
  teamboard put lock mine --expected-version 0`,
		Args:              takesArgs(1, 2),
		ValidArgsFunction: completeFirst(keyNames),
	}, func(p *person, words []string) error {
		value, err := p.textOrStdin(words[1:])
		if err != nil {
			return err
		}
		if value == "" && len(words) == 1 { // a forgotten value, or a pipe from a command that failed
			return errors.New("no value was given, and stdin is empty. To make the key empty, give '' as the value")
		}
		args := p.flagArgs("expected-version")
		args["key"] = words[0]
		args["value"] = value
		if p.flagIsOn("append") {
			args["mode"] = wire.WriteAppend
		}
		var written wire.KeyWritten
		if err := p.call("write_blackboard", args, &written); err != nil {
			return err
		}
		p.say("Wrote %s, version %d.", written.Key, written.Version)
		return nil
	})
	cmd.Flags().Bool("append", false, "add to the value, after a line break")
	cmd.Flags().Int64("expected-version", 0, "write only if the key is at this version; 0: only if it is absent")
	register(groupPeople, cmd)
}
