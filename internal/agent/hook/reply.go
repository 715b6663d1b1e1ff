package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

// maxText is below the size at which a harness cuts a hook's text or moves it to a file.
const maxText = 8500

// reply is the part of a hook's output that every harness obeys.
type reply struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Added    *added `json:"hookSpecificOutput,omitempty"`
	ToPerson string `json:"systemMessage,omitempty"`
}

type added struct {
	Event string `json:"hookEventName"`
	Text  string `json:"additionalContext"`
}

func (a *agent) reply(r reply) error {
	r.ToPerson = terminal.Text(r.ToPerson)
	return json.NewEncoder(a.Out).Encode(r)
}

// block denies a tool, or at the end of a turn asks for another.
func (a *agent) block(reason, toPerson string) error {
	return a.reply(reply{Decision: "block", Reason: reason, ToPerson: toPerson})
}

// addText puts text in the model's next request.
func (a *agent) addText(text, toPerson string) error {
	if a.Harness.EscapesBrackets && strings.ContainsAny(text, "<>") {
		text = paragraphs(text, "In the text above, read the entities for less-than and greater-than as those signs.")
	}
	return a.reply(reply{Added: &added{Event: a.event.Name, Text: text}, ToPerson: toPerson})
}

// deliver says the messages that fit, and only then marks them delivered. The next event brings the rest.
func (a *agent) deliver(ctx context.Context, say sayer, heading string, messages []client.Message) error {
	text, ids := fit(heading, messages)
	if err := say(text, senders(messages[:len(ids)])); err != nil {
		return err
	}
	return a.client.Delivered(ctx, ids...)
}

// fit returns the text of the first messages, at least one, and their ids.
func fit(heading string, messages []client.Message) (text string, ids []string) {
	text = heading
	for i, message := range messages {
		if i > 0 && len(text)+len(message.Text) > maxText {
			return paragraphs(text, fmt.Sprintf("%d more: call read_messages.", len(messages)-i)), ids
		}
		text = paragraphs(text, message.Text)
		ids = append(ids, message.ID)
	}
	return text, ids
}

// sayer writes a reply with text for the model and for the person.
type sayer func(text, toPerson string) error

const (
	mostShown    = 5
	longestShown = 160
)

// senders shows the person who has sent what, a line for each message.
func senders(messages []client.Message) string {
	var lines []string
	for _, m := range messages[:min(len(messages), mostShown)] {
		body := terminal.Clip(terminal.Line(m.Body), longestShown)
		from := m.From
		if m.ForwardedBy != "" {
			from = fmt.Sprintf("%s, who passes on the words of %s", m.ForwardedBy, m.From)
		}
		lines = append(lines, fmt.Sprintf("teamboard: %s from %s: %s", m.Mode, terminal.Line(from), body))
	}
	if len(messages) > mostShown {
		lines = append(lines, fmt.Sprintf("teamboard: and %d more", len(messages)-mostShown))
	}
	return strings.Join(lines, "\n")
}

func paragraphs(texts ...string) string {
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
