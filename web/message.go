package web

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

const (
	messagesPerPage = 30
	excerptLength   = 700
)

// composer is the box that sends a message, to To or else to whoever is chosen.
type composer struct {
	*visit
	To string
}

type message struct {
	*visit
	*team.Message
	Receipt receipt
	// Anchor is its element's id. One message may be in several lists of a page.
	Anchor string
	Whole  bool
	// isFinal marks the answer to a permission, which takes effect at once.
	isFinal bool
}

// messages returns those of the messages that this person may see. Reading them delivers nothing.
func (v *visit) messages(tx *db.Tx, list string, ids ...wire.MessageID) []*message {
	var found []*message
	for _, id := range ids {
		m, err := team.GetMessage(tx, v.actor, id)
		if err != nil {
			continue
		}
		receipt := readReceipt(tx, v.Team.ID, m)
		one := &message{visit: v, Message: m, Receipt: receipt, Anchor: fmt.Sprint(list, "-", id)}
		if m.ReplyTo != 0 && receipt.open > 0 {
			question, err := team.GetMessage(tx, v.actor, m.ReplyTo)
			one.isFinal = err == nil && question.Type == wire.TypePermission
		}
		found = append(found, one)
	}
	return found
}

// kindOf is a message's mode, unless another word says more.
func kindOf(m *team.Message) string {
	switch {
	case m.Hold:
		return "hold"
	case m.IsNotice():
		return "notice"
	case m.Mode == wire.ModeQuestion && m.Type == wire.TypePermission:
		return m.Type
	}
	return string(m.Mode)
}

// Kind is the word on its badge.
func (m *message) Kind() string { return kindOf(m.Message) }

// IsCut reports whether only the start of the body is shown. What waits for an answer is always shown whole.
func (m *message) IsCut() bool {
	return !m.Whole && !m.IsOpenQuestion() && clip(excerptLength, m.Body) != m.Body
}

// Text is as much of the body as is shown.
func (m *message) Text() string {
	if m.IsCut() {
		return clip(excerptLength, m.Body)
	}
	return m.Body
}

// ForUser reports whether it waits for the user to answer or dismiss it.
func (m *message) ForUser() bool { return slices.Contains(m.Team.inbox, m.ID) }

// IsOpenQuestion reports whether it waits for the user's answer.
func (m *message) IsOpenQuestion() bool { return m.AwaitsAnswer() && m.ForUser() }

// permissionLabels words the options of a permission for their buttons.
var permissionLabels = map[string]string{
	wire.OptionAllow:  "Allow once",
	wire.OptionAlways: "Always allow",
	wire.OptionDeny:   "Deny",
}

// LabelOf returns the text of an option's button.
func (m *message) LabelOf(option string) string {
	if m.Type == wire.TypePermission {
		return permissionLabels[option]
	}
	return reveal(option)
}

// CanReplace reports whether this person wrote it, and some recipient has yet to consume it.
func (m *message) CanReplace() bool {
	return m.Controls() && m.Source == wire.SourceUser && m.Receipt.open > 0 && !m.IsPauseOrder() && !m.isFinal
}

// CanReply reports whether its sender can be answered.
func (m *message) CanReply() bool {
	isSender := func(member *team.Standing) bool { return member.Name == m.From }
	return m.Controls() && !m.IsNotice() && slices.ContainsFunc(m.Team.Members, isSender)
}
