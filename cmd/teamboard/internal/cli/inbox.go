package cli

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "inbox",
		Short: "Read what the team has sent you or asked you",
		Long: `Read your new messages, and the questions and steers that you have not yet
answered or acknowledged.`,
		Args: takesArgs(0, 0),
	}, readInbox)
	cmd.Flags().Bool("all", false, "show all messages, sent and received, newest first")
	cmd.Flags().Bool("wait", false, "sleep until there is a new message")
	cmd.Flags().Var(new(durationFlag), "timeout", "give up on --wait after this long (default: never)")
	cmd.MarkFlagsMutuallyExclusive("all", "wait")
	register(groupPeople, cmd)

	register(groupPeople, personCommand(&cobra.Command{
		Use:   "ack ID...",
		Short: "Acknowledge steers, so that they end no more waits",
		Args:  takesArgs(1, math.MaxInt),
	}, func(p *person, ids []string) error {
		return p.call("ack_messages", wire.AckMessagesArgs{IDs: ids}, nil)
	}))
}

func readInbox(p *person, _ []string) error {
	if p.flagIsOn("wait") {
		return awaitInbox(p)
	}
	if p.cmd.Flags().Changed("timeout") {
		return errors.New("--timeout limits --wait: give both")
	}
	// Reading the new ones delivers them, so no call that may fail comes after that.
	views := []wire.Show{wire.ShowUnacked, wire.ShowNew}
	if p.flagIsOn("all") {
		views = []wire.Show{wire.ShowAll}
	}
	messages := []wire.Message{}
	seen := map[wire.MessageID]bool{}
	for _, view := range views {
		// Otherwise this would deliver the new followups, and they could not be told from old ones.
		p.Observe = view == wire.ShowUnacked
		answer, err := p.allPages("read_messages", "messages", toolArgs{"show": view})
		if err != nil {
			return err
		}
		var read wire.MessageList
		if err := json.Unmarshal(answer, &read); err != nil {
			return err
		}
		for _, message := range append(read.Messages, read.Steers...) {
			alreadyRead := view == wire.ShowUnacked && message.Mode == wire.ModeFollowup
			if !seen[message.ID] && !alreadyRead {
				seen[message.ID] = true
				messages = append(messages, message)
			}
		}
	}
	if p.json {
		p.printJSON(toolArgs{"messages": messages})
	} else if len(messages) == 0 {
		p.note("No messages. `teamboard inbox --all` shows earlier ones.")
	}
	if !p.flagIsOn("all") {
		showMessages(p, messages)
		return nil
	}
	for _, message := range messages { // some are the caller's own, so there is no advice
		p.show(describeMessage(message))
	}
	return nil
}

func awaitInbox(p *person) error {
	if err := p.checkServer(); err != nil {
		return err
	}
	var ended wire.MessageList
	if err := p.wait("read_messages", p.flagArgs("timeout"), &ended); err != nil {
		return err
	}
	shownAsSteer := func(m wire.Message) bool {
		return slices.ContainsFunc(ended.Steers, func(steer wire.Message) bool { return steer.ID == m.ID })
	}
	showMessages(p, slices.DeleteFunc(ended.Messages, shownAsSteer))
	return p.endWait(ended.Reason)
}

func showMessages(p *person, messages []wire.Message) {
	for _, message := range messages {
		p.show(describeMessage(message) + adviceFor(message))
	}
}
