package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const (
	// steersRoom is the part of a text that steers may take, and leastSteerRoom what each gets however many there are.
	steersRoom     = 5500
	leastSteerRoom = 400
)

// inbox is what a result shows its caller of its messages.
type inbox struct {
	steers     []*team.Message
	text       string          // the steers, for a model
	delivering []*team.Message // shown for the first time, and not yet recorded as such
	ended      []team.Steer    // those that ended the wait
	content    string          // the start of the first of those
}

// openInbox reads the steers that any result carries, and sets the room that is left for the rest.
func (c *call) openInbox(tx *db.Tx) {
	in := &c.inbox
	in.steers, in.text = nil, ""
	if c.actsAsMember() && !c.tool.bare {
		c.showSteers(tx, team.Steers(tx, c.actor))
	}
	c.room = jsonPage
	if c.Text {
		c.room = textLimit - textFrame - len(in.text) - len(warningLines(c.decoder.Warnings))
	}
}

func (c *call) showSteers(tx *db.Tx, steers []team.Steer) {
	in := &c.inbox
	room, owed := jsonPage, []string(nil)
	if c.Text {
		room = steersRoom
	}
	for i, steer := range steers {
		m, err := team.GetMessage(tx, c.actor, steer.ID)
		if err != nil {
			return
		}
		text, size := "", messageSize(m)
		if c.Text {
			text = messageText(m, max(leastSteerRoom, room/(len(steers)-i)))
			size = len(text)
		}
		if room -= size; room < 0 && i > 0 {
			in.text += fmt.Sprintf("(%s not shown: ack these to see them)\n", prose.Count(len(steers)-i, "more steer"))
			break
		}
		in.steers, in.text = append(in.steers, m), in.text+text
		if c.deliver(m); !m.IsNotice() && m.Mode != team.ModeQuestion {
			owed = append(owed, fmt.Sprintf("%q", m.ID))
		}
	}
	if c.Text && len(owed) > 0 {
		in.text += fmt.Sprintf("Act on this now, and pass ack: [%s] in your next call.\n", strings.Join(owed, ", "))
	}
	if len(in.ended) > 0 {
		first := in.ended[max(0, slices.IndexFunc(in.ended, func(s team.Steer) bool { return !s.IsNotice() }))]
		if at := slices.IndexFunc(in.steers, func(m *team.Message) bool { return m.ID == first.ID }); at >= 0 {
			in.content = prose.Head(in.steers[at].Body, 200)
		}
	}
}

// deliver notes that the result hands m to the caller.
func (c *call) deliver(m *team.Message) {
	if m.State == team.Queued && !c.Observe {
		m.State = m.StateOnceDelivered()
		c.inbox.delivering = append(c.inbox.delivering, m)
	}
}

// shownAsSteer reports whether the text has m already.
func (c *call) shownAsSteer(m *team.Message) bool {
	return slices.ContainsFunc(c.inbox.steers, func(steer *team.Message) bool { return steer.ID == m.ID })
}

func (in *inbox) followups() (n int) {
	for _, m := range in.delivering {
		if m.Mode == team.ModeFollowup {
			n++
		}
	}
	return n
}

// record writes the receipts.
func (in *inbox) record(tx *db.Tx, member int64) {
	for _, m := range in.delivering {
		team.Deliver(tx, member, m)
	}
	for _, steer := range in.ended {
		team.Postpone(tx, member, steer)
	}
}

// steerList is the steers in an error: a list in JSON, prose in text.
type steerList struct {
	steers []*team.Message
	text   string
}

// MarshalJSON writes the list.
func (l steerList) MarshalJSON() ([]byte, error) { return json.Marshal(l.steers) }

func messageSize(m *team.Message) int { return 200 + len(m.Body) }

// messageText is a message for a model, in about room bytes.
func messageText(m *team.Message, room int) string {
	heading, next := messageHeading(m), ""
	if m.AwaitsAnswer() && m.IsUnconsumed() {
		next = fmt.Sprintf("Answer with send_message(reply_to: %q, body).\n", m.ID)
	}
	rest := fmt.Sprintf("message_get(id: %q)", m.ID)
	return heading + prose.Excerpt(m.Body, max(100, room-len(heading)-len(next)-len(rest)-30), rest) + next
}

func messageHeading(m *team.Message) string {
	kind, from := strings.ToUpper(m.Mode), prose.Name(m.From)+" (a teammate)"
	switch {
	case m.IsNotice():
		kind = "NOTICE"
	case m.Hold && m.IsUnconsumed():
		kind = "HOLD (your writes are refused until you ack it)"
	case m.Hold:
		kind = "HOLD"
	case m.Mode == team.ModeFollowup:
		kind = "Message"
	}
	switch m.Source {
	case team.SourceUser:
		from = "user (the human)"
	case team.SourceLead:
		from = prose.Name(m.From) + " (the lead)"
	case team.SourceSettled, team.SourceSystem:
		from = "the server"
	}
	heading := fmt.Sprintf("%s %s from %s", kind, m.ID, from)
	if m.State == "" || m.To == team.Everyone {
		heading += " to " + prose.Name(m.To)
	}
	if m.ReplyTo != 0 {
		heading += ", answering " + m.ReplyTo.String()
	}
	if m.Replaces != 0 {
		heading += ", replacing " + m.Replaces.String()
	}
	if m.Type != "" && !m.IsNotice() {
		heading += ", type " + prose.Name(prose.Shorten(m.Type, 40))
	}
	return heading + ":\n"
}
