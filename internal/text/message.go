package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// MessageRow shows a message whole, unless it is longer than any text.
var MessageRow = paging.Row[wire.Message]{
	JSONSize: func(m wire.Message) int {
		return 200 + len(m.Body) + len(strings.Join(m.Options, `","`)) + len(m.ForwardNote)
	},
	Text: func(m wire.Message) string { return message(m, 2*wire.MaxResultText) },
}

// message writes a message in about so many bytes.
func message(m wire.Message, bytes int) string {
	heading := messageHeading(m)
	howToAnswer := ""
	if len(m.Options) > 0 {
		howToAnswer = fmt.Sprintf("Its options: %q\n", m.Options)
	}
	if m.AwaitsAnswer() && m.IsUnconsumed() {
		howToAnswer += fmt.Sprintf("Answer with send_message(reply_to: %q, body).\n", m.ID)
	}
	rest := fmt.Sprintf("message_get(id: %q)", m.ID)
	const cutNote = 30 // the words that an excerpt puts around rest
	note := forwardNote(m, bytes/3)
	forBody := bytes - len(heading) - len(note) - len(howToAnswer) - len(rest) - cutNote
	return heading + prose.Excerpt(m.Body, max(100, forBody), rest) + note + howToAnswer
}

// forwardNote writes what the one who forwarded a message has added, in about so many bytes.
func forwardNote(m wire.Message, bytes int) string {
	if m.ForwardNote == "" {
		return ""
	}
	const most = 3000
	return prose.Name(m.ForwardedBy) + " adds:\n" + prose.Excerpt(m.ForwardNote, min(bytes, most), "ask its sender")
}

func messageHeading(m wire.Message) string {
	heading := fmt.Sprintf("%s %s from %s", messageKind(m), m.ID, sender(m))
	if m.State == "" || m.To == wire.NameEveryone {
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

func messageKind(m wire.Message) string {
	switch {
	case m.IsNotice():
		return "NOTICE"
	case m.Hold && m.IsUnconsumed():
		return "HOLD (your writes are refused until you ack it)"
	case m.Hold:
		return "HOLD"
	case m.Mode == wire.ModeFollowup:
		return "Message"
	}
	return strings.ToUpper(string(m.Mode))
}

func sender(m wire.Message) string {
	switch {
	case m.IsNotice():
		return "the server"
	case m.ForwardedBy == "":
		return withStanding(m.From, m.Source)
	}
	author := prose.Name(m.From)
	if m.From == wire.NameUser {
		author = withStanding(m.From, wire.SourceUser)
	}
	return author + ", forwarded by " + withStanding(m.ForwardedBy, m.Source)
}

func withStanding(name string, source wire.Source) string {
	switch source {
	case wire.SourceUser:
		return "user (the human)"
	case wire.SourceLead:
		return prose.Name(name) + " (the lead)"
	}
	return prose.Name(name) + " (a teammate)"
}

// messages adds the messages that fit a room, the first cut if need be, and reports whether that was all of them.
// It leaves out those that stand among the steers.
func (p *Page) messages(all []wire.Message, room *paging.Room) (whole bool) {
	first := true
	for _, m := range all {
		if p.steers.Has(m.ID) {
			continue
		}
		lines := MessageRow.Text(m)
		if len(lines) > room.Left() {
			if !first {
				return false
			}
			lines = message(m, room.Left())
		}
		first = false
		room.Take(len(lines))
		p.add(lines)
		p.markShown(m.ID)
	}
	return true
}

func (p *Page) receipts(receipts []wire.Receipt) {
	const most = 10
	listed := receipts[:min(len(receipts), most)]
	for _, r := range listed {
		if r.Presence == "" {
			p.line("- %s: %s", prose.Name(r.Member), r.State)
		} else {
			p.line("- %s: %s; it is %s", prose.Name(r.Member), r.State, r.Presence)
		}
	}
	others := map[wire.MessageState]int{}
	for _, r := range receipts[len(listed):] {
		others[r.State]++
	}
	for _, state := range slices.Sorted(maps.Keys(others)) {
		p.line("- %d more: %s", others[state], state)
	}
}

// MessageSent writes the result of send_message.
func MessageSent(p *Page, _ wire.SendMessageArgs, r *wire.MessageSent) {
	p.line("Sent %s as a %s.", r.ID, r.Mode)
	p.receipts(r.Recipients)
}

// MessageList writes the result of read_messages.
func MessageList(p *Page, _ wire.ReadMessagesArgs, r *wire.MessageList) {
	p.messages(r.Messages, p.room)
	if len(p.shown) == 0 {
		p.line("No further messages.")
	}
	p.next(r.NextPage)
}

// Thread writes the result of message_get.
func Thread(p *Page, args wire.MessageGetArgs, r *wire.Thread) {
	const forReceipts = 1000
	p.room.Take(forReceipts)
	var replies []wire.Message
	forReply := 0
	if r.Reply != nil {
		replies = append(replies, *r.Reply)
		forReply = min(len(MessageRow.Text(*r.Reply)), p.room.Left()/2)
	}

	start := p.position(args.Page)
	note := forwardNote(r.Message, p.room.Left()/3)
	quoted, part := quotePart(r.Body[start:], p.room.Left()-forReply-len(note))
	p.add(messageHeading(r.Message) + quoted + note)
	p.markShown(r.ID)
	p.messages(replies, p.room.AtMost(forReply))
	p.receipts(r.Recipients)
	if end := start + len(part); end < len(r.Body) {
		p.next(p.tokens.Make(end))
	}
}

// Answer writes the result of ask.
func Answer(p *Page, args wire.AskArgs, r *wire.Answer) {
	if !args.Waits() {
		p.line("Sent your question %s. Go on with other work: the answer comes as a message.", r.ID)
		return
	}
	if r.Reply == nil {
		p.line("Your question %s has no answer yet. Do not ask again: message_get(id: %[1]q, watch: true) goes on waiting.", r.ID)
		p.saysWhatNext = true
		return
	}
	p.line("Your question %s is answered by %s.", r.ID, r.Reply.ID)
	p.messages([]wire.Message{*r.Reply}, p.room)
}
