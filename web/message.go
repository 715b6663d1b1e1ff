package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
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
}

// messages returns those of the messages that this person may see. Reading them delivers nothing.
func (v *visit) messages(tx *db.Tx, list string, ids []wire.MessageID) (found []*message) {
	for _, id := range ids {
		if m, err := team.GetMessage(tx, v.actor, id); err == nil {
			found = append(found, &message{visit: v, Message: m, Receipt: readReceipt(tx, v.Team.ID, m), Anchor: fmt.Sprint(list, "-", id)})
		}
	}
	return found
}

// Kind is the mode, or "hold" or "notice".
func (m *message) Kind() string {
	switch {
	case m.Hold:
		return "hold"
	case m.IsNotice():
		return "notice"
	}
	return string(m.Mode)
}

// Text is as much of the body as there is room for.
func (m *message) Text() string {
	if m.Whole {
		return m.Body
	}
	return prose.Shorten(m.Body, excerptLength)
}

// ForUser reports whether it waits for the user to answer or dismiss it.
func (m *message) ForUser() bool { return slices.Contains(m.Team.inbox, m.ID) }

// CanReplace reports whether this person sent it, and some recipient has yet to consume it.
func (m *message) CanReplace() bool {
	return m.Controls() && m.Source == wire.SourceUser && m.Receipt.open > 0
}

// CanReply reports whether its sender can be answered.
func (m *message) CanReply() bool {
	return m.Controls() && slices.ContainsFunc(m.Team.Members, func(sender *task.Standing) bool { return sender.Name == m.From }) && !m.IsNotice()
}

type messageList struct {
	Messages []*message
	Before   int64 // where the next page starts, or 0
	Composer composer
}

var messagesPage = &page{template: "messages", tab: "messages", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Messages"
	before := v.number("before")
	var ids []wire.MessageID
	switch v.Param("show") {
	case "inbox":
		ids = slices.DeleteFunc(slices.Clone(v.Team.inbox), func(id wire.MessageID) bool { return before > 0 && int64(id) >= before })
		slices.SortFunc(ids, func(a, b wire.MessageID) int { return cmp.Compare(b, a) })
	case "unconsumed":
		ids = team.UnconsumedSteers(tx, v.Team.ID, before, messagesPerPage+1)
	default:
		var of int64
		if !v.actor.SeesAllMessages() {
			of = v.actor.ID
		}
		if name := v.Param("member"); name != "" {
			m, err := team.FindMember(tx, v.Team.ID, name)
			if err != nil {
				return nil, err
			}
			of = m.ID
		}
		ids = team.MessagesOf(tx, v.Team.ID, of, before, messagesPerPage+1)
	}
	ids, more := firstOf(ids, messagesPerPage)
	list := messageList{Messages: v.messages(tx, "list", ids), Composer: composer{v, ""}}
	if more {
		list.Before = int64(ids[len(ids)-1])
	}
	return list, nil
}}

type thread struct {
	Message    *message
	Earlier    []*message
	Replies    []*message
	Recipients []recipient
}

var messagePage = &page{template: "message", tab: "messages", load: func(v *visit, tx *db.Tx) (any, error) {
	var id wire.MessageID
	_ = id.UnmarshalText([]byte(api.PathValue(v.request, "id"))) // there is no message 0
	found := v.messages(tx, "message", []wire.MessageID{id})
	if found == nil {
		return nil, fault.New(fault.NotFound, "There is no such message, or it is older than the kept history.")
	}
	v.Title = "Message " + id.String()
	m := found[0]
	m.Whole = true
	return thread{
		Message:    m,
		Earlier:    v.messages(tx, "earlier", []wire.MessageID{cmp.Or(m.ReplyTo, m.Replaces)}),
		Replies:    v.messages(tx, "reply", team.RepliesTo(tx, v.Team.ID, id, messagesPerPage)),
		Recipients: readRecipients(tx, v.Team.ID, m.Message),
	}, nil
}}
