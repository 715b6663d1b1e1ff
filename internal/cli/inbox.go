package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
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
	cmd.Flags().Var(new(secondsFlag), "timeout", "give up on --wait after this long (default: never)")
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
	showMessages(p, messages)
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
		p.show(describeMessage(message))
	}
}

// describeMessage is a heading, the body set off from it, and what to do about it.
func describeMessage(m client.Message) string {
	kind := m.Mode
	isNotice := m.Source == "system" || m.Source == "subagent-settled"
	if m.Hold {
		kind = "hold"
	} else if isNotice {
		kind = "notice"
	}
	heading := fmt.Sprintf("%s %s from %s", m.ID, kind, m.From)
	if m.To != "" {
		heading += " to " + m.To
	}
	if m.ReplyTo != "" {
		heading += ", in reply to " + m.ReplyTo
	}
	text := terminal.Line(heading+", "+ago(m.SentAt)) + "\n" + terminal.Quote(m.Body)
	switch {
	case isNotice || m.State != "" && m.State != "queued" && m.State != "delivered":
	case m.Mode == "question":
		text += "  To answer: teamboard send --reply-to " + terminal.Line(m.ID+" "+shellWord(m.From)) + " TEXT\n"
	case m.Mode == "steer":
		text += "  To acknowledge: teamboard ack " + terminal.Line(m.ID) + "\n"
	}
	return text
}

// shellWord quotes a name that an agent chose, for a command that a person will paste.
func shellWord(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return name
	}
	// Names match without a leading @, which keeps "-x" from being read as a flag.
	return "'@" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}
