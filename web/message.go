package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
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
func (v *visit) messages(tx *db.Tx, list string, ids []team.MessageID) (found []*message) {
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
	return m.Mode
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
	return m.Controls() && m.Source == team.SourceUser && m.Receipt.open > 0
}

// CanReply reports whether its sender can be answered.
func (m *message) CanReply() bool {
	return m.Controls() && slices.ContainsFunc(m.Team.Members, func(sender *member) bool { return sender.Name == m.From }) && !m.IsNotice()
}

// messagesOf returns the ids of what a member has sent and received, or with no member of all messages, newest first.
func messagesOf(tx *db.Tx, teamID, member, before int64, limit int) []team.MessageID {
	before = cmp.Or(before, math.MaxInt64)
	if member == 0 {
		return db.Column[team.MessageID](tx, `SELECT number FROM messages WHERE team_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3`, teamID, before, limit)
	}
	return db.Column[team.MessageID](tx, `
		SELECT * FROM (SELECT number FROM messages WHERE sender_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3) sent UNION
		SELECT * FROM (SELECT message FROM receipts WHERE member_id = $1 AND message < $2 ORDER BY message DESC LIMIT $3) received
		ORDER BY 1 DESC LIMIT $3`, member, before, limit)
}

// unconsumedSteers leaves out a steer to all that only members who have finished still owe: they never will consume it.
func unconsumedSteers(tx *db.Tx, teamID, before int64, limit int) []team.MessageID {
	return db.Column[team.MessageID](tx, `SELECT DISTINCT r.message FROM members p CROSS JOIN receipts r /* INDEXED BY receipts_of_steers */ CROSS JOIN messages m
		WHERE p.team_id = $1 AND p.steers > 0 AND p.role <> 'user'
			AND r.member_id = p.id AND r.urgency > 0 AND r.state IN ('queued', 'delivered') AND r.message < $2
			AND m.team_id = $1 AND m.number = r.message AND m.mode = 'steer' AND m.sender_id > 0
			AND (m.addressee <> '*' OR p.status NOT IN ('done', 'failed'))
		ORDER BY r.message DESC LIMIT $3`, teamID, cmp.Or(before, math.MaxInt64), limit)
}

type messageList struct {
	Messages []*message
	Before   int64 // where the next page starts, or 0
	Composer composer
}

var messagesPage = &page{template: "messages", tab: "messages", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Messages"
	before := v.number("before")
	var ids []team.MessageID
	switch v.Param("show") {
	case "inbox":
		ids = slices.DeleteFunc(slices.Clone(v.Team.inbox), func(id team.MessageID) bool { return before > 0 && int64(id) >= before })
		slices.SortFunc(ids, func(a, b team.MessageID) int { return cmp.Compare(b, a) })
	case "unconsumed":
		ids = unconsumedSteers(tx, v.Team.ID, before, messagesPerPage+1)
	default:
		var of int64
		if v.actor.Role == team.RoleMember {
			of = v.actor.ID
		}
		if name := v.Param("member"); name != "" {
			m, err := team.FindMember(tx, v.Team.ID, name)
			if err != nil {
				return nil, err
			}
			of = m.ID
		}
		ids = messagesOf(tx, v.Team.ID, of, before, messagesPerPage+1)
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
	var id team.MessageID
	_ = id.UnmarshalText([]byte(api.PathValue(v.request, "id"))) // there is no message 0
	found := v.messages(tx, "message", []team.MessageID{id})
	if found == nil {
		return nil, fault.New(fault.NotFound, "There is no such message, or it is older than the kept history.")
	}
	v.Title = "Message " + id.String()
	m := found[0]
	m.Whole = true
	return thread{
		Message: m,
		Earlier: v.messages(tx, "earlier", []team.MessageID{cmp.Or(m.ReplyTo, m.Replaces)}),
		Replies: v.messages(tx, "reply", db.Column[team.MessageID](tx, `SELECT number FROM messages /* INDEXED BY messages_replying */
			WHERE team_id = $1 AND reply_to > 0 AND reply_to = $2 ORDER BY number LIMIT $3`, v.Team.ID, id, messagesPerPage)),
		Recipients: readRecipients(tx, v.Team.ID, m.Message),
	}, nil
}}
