package cli

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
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
		return p.call("ack_messages", toolArgs{"ids": ids}, nil)
	}))
}

func readInbox(p *person, _ []string) error {
	if p.flagIsOn("wait") {
		return awaitInbox(p)
	}
	if p.cmd.Flags().Changed("timeout") {
		return errors.New("--timeout limits --wait: give both")
	}
	views := []string{"unacked", "new"} // reading "new" delivers, so no call that may fail comes after it
	if p.flagIsOn("all") {
		views = []string{"all"}
	}
	messages := []client.Message{}
	seen := map[string]bool{}
	for _, view := range views {
		p.Observe = view == "unacked" // or it would deliver new followups, which could not be told from old ones
		answer, err := p.allPages("read_messages", "messages", toolArgs{"show": view})
		if err != nil {
			return err
		}
		var read client.WaitResult
		if err := json.Unmarshal(answer, &read); err != nil {
			return err
		}
		for _, message := range append(read.Messages, read.Steers...) {
			alreadyRead := view == "unacked" && message.Mode == "followup"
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
	var ended client.WaitResult
	if err := p.wait("read_messages", p.flagArgs("timeout"), &ended); err != nil {
		return err
	}
	showMessages(p, slices.DeleteFunc(ended.Messages, func(m client.Message) bool { // those have been shown
		return slices.ContainsFunc(ended.Steers, func(steer client.Message) bool { return steer.ID == m.ID })
	}))
	return p.endWait(ended.Reason)
}

func showMessages(p *person, messages []client.Message) {
	for _, message := range messages {
		p.show(describeMessage(message) + adviceFor(message))
	}
}
