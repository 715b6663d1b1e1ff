package team

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Sources of messages.
const (
	SourceUser    = "user"
	SourceLead    = "lead"
	SourceAgent   = "agent-message"
	SourceSettled = "subagent-settled"
	SourceSystem  = "system"
)

// Sources lists them all.
var Sources = []string{SourceUser, SourceLead, SourceAgent, SourceSettled, SourceSystem}

var sourceOfRole = map[string]string{RoleUser: SourceUser, RoleLead: SourceLead, RoleMember: SourceAgent}

// Modes of messages.
const (
	ModeFollowup = "followup"
	ModeSteer    = "steer"
	ModeQuestion = "question"
)

// States of a message for one recipient.
const (
	Queued        = "queued"
	Delivered     = "delivered"
	Consumed      = "consumed"
	Replaced      = "replaced"
	Undeliverable = "undeliverable"
)

const (
	inboxLimit = 1 << 20
	// typeDemotedQuestion labels a question that steer_sources has made a followup. Its sender still waits for an answer.
	typeDemotedQuestion = "question-as-followup"
)

// Message is a message, with its state for the one who reads it.
type Message struct {
	ID       MessageID `json:"id"`
	From     string    `json:"from"`
	To       string    `json:"to"`
	Source   string    `json:"source"`
	Mode     string    `json:"mode"`
	Body     string    `json:"body"`
	SentAt   db.Time   `json:"sent_at"`
	Hold     bool      `json:"hold,omitempty"`
	ReplyTo  MessageID `json:"reply_to,omitempty"`
	Replaces MessageID `json:"replaces,omitempty"`
	Type     string    `json:"message_type,omitempty"`
	State    string    `json:"state,omitempty"`

	senderID int64
}

// IsNotice reports whether the server sent it.
func (m *Message) IsNotice() bool { return m.Source == SourceSystem || m.Source == SourceSettled }

// IsDoneNotice reports whether it only says that a member is done.
func (m *Message) IsDoneNotice() bool { return m.Source == SourceSettled && m.Type == Done }

// AwaitsAnswer reports whether it was asked, whatever mode it arrives in.
func (m *Message) AwaitsAnswer() bool { return m.Mode == ModeQuestion || m.Type == typeDemotedQuestion }

// IsUnconsumed reports whether the one who reads it is a recipient that has yet to ack it.
func (m *Message) IsUnconsumed() bool { return m.State == Queued || m.State == Delivered }

// Urgency orders an inbox: holds, then the user's steers, the lead's and the others'. A followup has none.
func (m *Message) Urgency() int {
	switch {
	case m.Mode == ModeFollowup:
		return 0
	case m.Hold:
		return 4
	case m.Source == SourceUser:
		return 3
	case m.Source == SourceLead:
		return 2
	}
	return 1
}

// Send checks a message from the actor and queues it. It returns the
// recipients, and warnings of what it changed or ignored.
func Send(tx *db.Tx, a *Actor, m *Message) (to []*Member, warnings []string, err error) {
	m.Source = sourceOfRole[a.Role]
	if err := cmp.Or(CheckText("body", m.Body), CheckLabel("message_type", m.Type, 256)); err != nil {
		return nil, nil, err
	}
	if m.Hold && !a.Leads() {
		return nil, nil, fault.New(fault.Forbidden, `Only the lead and the user can hold a member. Send it with mode "steer" instead.`)
	}
	if m.Hold && m.Mode == ModeFollowup {
		m.Mode = ModeSteer
	}
	if m.ReplyTo != 0 {
		original, err := GetMessage(tx, a, m.ReplyTo)
		if err != nil {
			return nil, nil, fault.In("reply_to", err)
		}
		if m.To == "" && !original.IsNotice() {
			m.To = original.From
		}
		if original.State != "" {
			warnings = Ack(tx, a, m.ReplyTo)
		}
	}
	if m.Replaces != 0 {
		original, err := GetMessage(tx, a, m.Replaces)
		if err != nil {
			return nil, nil, fault.In("replaces", err)
		}
		if original.senderID != a.ID {
			return nil, nil, fault.New(fault.Forbidden, "%s is not yours to replace. Send a new message instead.", m.Replaces)
		}
		m.ReplyTo = cmp.Or(m.ReplyTo, original.ReplyTo) // or correcting an answer would leave its question open
		if m.To = cmp.Or(m.To, original.To); replace(tx, a.Team.ID, m.Replaces) == 0 {
			warnings = append(warnings, fmt.Sprintf("%s was already consumed or replaced, so this message follows it instead.", m.Replaces))
		}
	}
	if to, err = recipients(tx, a, m); err != nil {
		return nil, nil, err
	}
	if len(to) == 0 {
		warnings = append(warnings, "The team has no other member, so nobody got this.")
	}
	if a.ReloadTeam(tx); demote(a.Team, m) {
		warnings = append(warnings, fmt.Sprintf("Sent as a followup: this team's steer_sources leaves out %s.", m.Source))
	}
	for _, recipient := range to {
		if m.Urgency() <= 1 && recipient.inboxBytes+len(m.Body) > inboxLimit {
			return nil, nil, fault.New(fault.InboxFull, "%s has 1 MiB of unread messages, so nothing was sent. Wait until it reads them, or write to the blackboard.", prose.Name(recipient.Name))
		}
	}
	post(tx, a, m, to)
	return to, warnings, nil
}

func recipients(tx *db.Tx, a *Actor, m *Message) ([]*Member, error) {
	switch {
	case m.To == "":
		return nil, fault.Invalid(`to is required: a member's name, "lead" or "user".`)
	case tidy(m.To) != Everyone:
		recipient, err := FindCurrent(tx, a.Team.ID, m.To)
		if err != nil {
			return nil, err
		}
		if m.To = recipient.Name; recipient.ID == a.ID && m.Mode == ModeQuestion {
			return nil, fault.Invalid("You are %s. Ask someone else.", prose.Name(a.Name))
		}
		return []*Member{recipient}, nil
	case m.Mode == ModeQuestion:
		return nil, fault.Invalid(`A question goes to one member or to "user".`)
	case !a.Leads():
		return nil, fault.New(fault.Forbidden, "Only the lead can send to *. Name one member, or write it on the blackboard.")
	}
	m.To = Everyone
	return slices.DeleteFunc(Current(tx, a.Team.ID), func(other *Member) bool { return other.ID == a.ID }), nil
}

// demote makes a followup of a steer whose source the team does not take steers from.
// The user is never steered, and a question to it must stay in needs_user.
func demote(t *Team, m *Message) bool {
	if m.Mode == ModeFollowup || m.To == User || slices.Contains(t.SteerSources(), m.Source) {
		return false
	}
	if m.Mode == ModeQuestion {
		m.Type = typeDemotedQuestion
	}
	m.Mode, m.Hold = ModeFollowup, false
	return true
}

// Tell queues a message from the server. Its body must quote what users wrote.
func Tell(tx *db.Tx, t *Team, to *Member, m Message) {
	if to == nil || to.Status == Removed {
		return
	}
	if current := Get(tx, t.ID); current != nil {
		m.To, m.Source = to.Name, cmp.Or(m.Source, SourceSystem)
		demote(current, &m)
		post(tx, Server(t), &m, []*Member{to})
	}
}

// Announce queues a followup from the actor to the members but one, whatever their inboxes hold.
func Announce(tx *db.Tx, a *Actor, body string, but int64) {
	others := slices.DeleteFunc(Current(tx, a.Team.ID), func(m *Member) bool { return m.ID == a.ID || m.ID == but })
	post(tx, a, &Message{To: Everyone, Source: sourceOfRole[a.Role], Mode: ModeFollowup, Body: body}, others)
}

func post(tx *db.Tx, from *Actor, m *Message, to []*Member) {
	team := from.Team.ID
	m.ID = MessageID(tx.Int(`SELECT last_message FROM teams WHERE id = $1`, team) + 1)
	tx.Exec(`UPDATE teams SET last_message = $2 WHERE id = $1`, team, m.ID)
	m.From, m.SentAt = from.Name, tx.Now
	tx.Exec(`INSERT INTO messages (team_id, number, sender_id, sender, addressee, source, mode, hold, reply_to, replaces, sent_at, message_type, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		team, m.ID, from.ID, m.From, m.To, m.Source, m.Mode, m.Hold, m.ReplyTo, m.Replaces, m.SentAt, m.Type, m.Body)
	for _, recipient := range to {
		tx.Exec(`INSERT INTO receipts (member_id, message, team_id, state, urgency, size) VALUES ($1, $2, $3, 'queued', $4, $5)`,
			recipient.ID, m.ID, team, m.Urgency(), len(m.Body))
	}
}

func replace(tx *db.Tx, team int64, id MessageID) (recipients int64) {
	return tx.Affected(`UPDATE receipts SET state = 'replaced' WHERE team_id = $1 AND message = $2 AND state IN ('queued', 'delivered')`, team, id)
}
