package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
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
}

func readInbox(p *person, _ []string) error {
	if err := p.checkWaitFlags(); err != nil {
		return err
	}
	if p.flagIsOn("wait") {
		return awaitInbox(p)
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
		read, err := allpages.Messages(p.ctx, p.ReadMessages, wire.ReadMessagesArgs{Show: view})
		if err != nil {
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
	ended, err := p.ReadMessages(p.ctx, wire.ReadMessagesArgs{Waiting: p.waiting()})
	if err != nil {
		return err
	}
	p.report(ended)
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
