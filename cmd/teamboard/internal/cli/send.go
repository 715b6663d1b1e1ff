package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "send TO [TEXT]...",
		Short: "Send a followup, which waits its turn, or answer a question",
		Long: `Send a followup to a member, or to all with '*'. It interrupts nothing; for that
use steer. With no TEXT, read it from stdin.`,
		Example: `  teamboard send ada 'When you are done, update the changelog'
  teamboard send ada --reply-to m12 'Yes, use PostgreSQL'`,
		Args:              takesArgs(1, math.MaxInt),
		ValidArgsFunction: completeFirst(memberNames),
	}, func(p *person, words []string) error {
		body, err := p.textOrStdin(words[1:])
		if err != nil {
			return err
		}
		args := p.flagArgs("reply-to", "replaces", "message-type")
		args["to"] = words[0]
		args["body"] = body
		return sendMessage(p, args)
	})
	cmd.Flags().String("reply-to", "", "the id of the message that this answers")
	cmd.Flags().String("replaces", "", "the id of your earlier message that this withdraws")
	cmd.Flags().String("message-type", "", "a free label")
	register(groupPeople, cmd)
}

func sendMessage(p *person, args toolArgs) error {
	var sent wire.MessageSent
	if err := p.call("send_message", args, &sent); err != nil {
		return err
	}
	rows := [][]string{{"MESSAGE", "TO", "STATE", "PRESENCE"}}
	for _, to := range sent.Recipients {
		rows = append(rows, []string{sent.ID.String(), to.Member, string(to.State), string(to.Presence)})
	}
	p.table(rows, "Sent "+sent.ID.String()+", but there is nobody to get it.")
	return nil
}
