package team

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

var sourceOfRole = map[wire.Role]wire.Source{
	wire.RoleUser:   wire.SourceUser,
	wire.RoleLead:   wire.SourceLead,
	wire.RoleMember: wire.SourceAgent,
}

// Send checks a message from the actor and queues it. It returns the
// recipients, and warnings of what it changed or ignored.
func Send(tx *db.Tx, a *Actor, m *Message) (to []*Member, warnings []string, err error) {
	m.Source = sourceOfRole[a.Role]
	if err := checkMessage(a, m); err != nil {
		return nil, nil, err
	}
	m.Options, err = cleanOptions(m.Options)
	if err != nil {
		return nil, nil, err
	}
	if m.Hold && m.Mode == wire.ModeFollowup {
		m.Mode = wire.ModeSteer
	}
	labelWarnings := a.dropUsersLabel(m)
	replyWarnings, err := applyReplyTo(tx, a, m)
	if err != nil {
		return nil, nil, err
	}
	replaceWarnings, err := applyReplaces(tx, a, m)
	if err != nil {
		return nil, nil, err
	}
	if posesAsUsersAnswer(tx, a, m) {
		m.ReplyTo = 0
	}
	warnings = slices.Concat(labelWarnings, replyWarnings, replaceWarnings)

	to, err = address(tx, a, m)
	if err != nil {
		return nil, nil, err
	}
	if len(to) == 0 {
		warnings = append(warnings, "The team has no other member, so nobody got this.")
	}
	a.ReloadTeam(tx)
	if !a.Team.keepsUrgent(m) {
		m.demote()
		warnings = append(warnings, fmt.Sprintf("Sent as a followup: this team's steer_sources leaves out %s.", m.Source))
	}
	to, roomWarnings, err := withRoom(tx, a, m, to)
	if err != nil {
		return nil, nil, err
	}
	warnings = append(warnings, roomWarnings...)
	post(tx, a, m, to)
	takePermissionAnswer(tx, a, m)
	if a.Role == wire.RoleUser {
		Unfinish(tx, a.Team)
	}
	return to, warnings, nil
}

func checkMessage(a *Actor, m *Message) error {
	if m.Body == "" {
		return fault.Invalid("body is empty. Say what the recipient should know or do.")
	}
	if err := cmp.Or(CheckText("body", m.Body), CheckLabel("message_type", m.Type, maxLabel)); err != nil {
		return err
	}
	if m.Hold {
		return a.checkHold()
	}
	return nil
}

// applyReplyTo addresses a reply that names nobody, and acks the message that it answers.
func applyReplyTo(tx *db.Tx, a *Actor, m *Message) (warnings []string, err error) {
	if m.ReplyTo == 0 {
		return nil, nil
	}
	original, err := GetMessage(tx, a, m.ReplyTo)
	if err != nil {
		return nil, fault.In("reply_to", err)
	}
	if m.To == "" && !original.IsNotice() {
		// A new member may have the sender's name by now, so go by its id.
		sender := GetMember(tx, original.senderID)
		if sender != nil && sender.Status == wire.MemberRemoved {
			return nil, errRemoved(sender)
		}
		m.To = original.From
	}
	if original.State != "" {
		return Ack(tx, a, m.ReplyTo), nil
	}
	if original.AwaitsAnswer() && original.takesAnswerOnlyFromUser() && original.senderID != a.ID {
		warning := fmt.Sprintf("%s asks the user, so this does not answer it. It arrives as your own message.", m.ReplyTo)
		return []string{warning}, nil
	}
	return nil, nil
}

// applyReplaces withdraws the message that m replaces, and gives m its place.
func applyReplaces(tx *db.Tx, a *Actor, m *Message) (warnings []string, err error) {
	if m.Replaces == 0 {
		return nil, nil
	}
	original, err := GetMessage(tx, a, m.Replaces)
	if err != nil {
		return nil, fault.In("replaces", err)
	}
	if err := a.checkReplace(original); err != nil {
		return nil, err
	}
	if m.To == "" {
		// A new member may have the recipient's name by now, and has nothing to correct.
		if recipient := soleRecipient(tx, a.Team.ID, original); recipient != nil && recipient.Status == wire.MemberRemoved {
			return nil, errRemoved(recipient)
		}
		m.To = original.To
	}
	// Otherwise correcting an answer would leave its question open.
	m.ReplyTo = cmp.Or(m.ReplyTo, original.ReplyTo)

	withdrawn := withdraw(tx, a.Team.ID, m.Replaces)
	if !withdrawn {
		warning := fmt.Sprintf("%s was already consumed or replaced, so this message follows it instead.", m.Replaces)
		return []string{warning}, nil
	}
	return nil, nil
}

// soleRecipient returns the member that a message went to, or nil if it went to everyone.
func soleRecipient(tx *db.Tx, team int64, m *Message) *Member {
	if m.To == wire.NameEveryone {
		return nil
	}
	return GetMember(tx, tx.Int(`SELECT member_id FROM receipts WHERE team_id = $1 AND message = $2`, team, m.ID))
}

// address returns a message's recipients, and spells its To as they are stored.
func address(tx *db.Tx, a *Actor, m *Message) ([]*Member, error) {
	if m.To == "" {
		return nil, fault.Invalid(`to is required: a member's name, "lead" or "user".`)
	}
	if tidy(m.To) == wire.NameEveryone {
		if m.Mode == wire.ModeQuestion {
			return nil, fault.Invalid(`A question goes to one member or to "user".`)
		}
		if err := a.checkBroadcast(); err != nil {
			return nil, err
		}
		m.To = wire.NameEveryone
		return everyoneBut(tx, a), nil
	}
	recipient, err := FindCurrent(tx, a.Team.ID, m.To)
	if err != nil {
		return nil, err
	}
	if recipient.ID == a.ID && m.Mode == wire.ModeQuestion {
		return nil, fault.Invalid("You are %s. Ask someone else.", prose.Name(a.Name))
	}
	m.To = recipient.Name
	return []*Member{recipient}, nil
}

// keepsUrgent reports whether steer_sources lets a message keep its mode.
// The user is never steered, and a question to it must stay in needs_user.
func (t *Team) keepsUrgent(m *Message) bool {
	return m.Mode == wire.ModeFollowup || m.To == wire.NameUser || slices.Contains(t.SteerSources(), m.Source)
}

// demote makes a followup of a steer or a question.
func (m *Message) demote() {
	if m.Mode == wire.ModeQuestion {
		m.Type = wire.TypeDemotedQuestion
	}
	m.Mode = wire.ModeFollowup
	m.Hold = false
}

// Tell queues a message from the server, and returns its id unless nobody got it. Its body must quote what users wrote.
func Tell(tx *db.Tx, t *Team, to *Member, notice wire.Message) wire.MessageID {
	if to == nil || to.Status == wire.MemberRemoved {
		return 0
	}
	// The caller's copy of the team may not have the latest steer_sources.
	stored := Get(tx, t.ID)
	if stored == nil {
		return 0
	}
	m := stored.address(notice, to)
	post(tx, Server(t), m, []*Member{to})
	return m.ID
}

// announce queues a followup from the actor to the other members, whatever their inboxes hold.
func announce(tx *db.Tx, a *Actor, body string) {
	m := wire.Message{To: wire.NameEveryone, Source: sourceOfRole[a.Role], Mode: wire.ModeFollowup, Body: body}
	post(tx, a, &Message{Message: m}, everyoneBut(tx, a))
}

// post numbers and stores a message, with a receipt for each recipient.
func post(tx *db.Tx, from *Actor, m *Message, to []*Member) {
	team := from.Team.ID
	var last wire.MessageID
	var chatterBefore int
	tx.Row(`SELECT last_message, chatter FROM teams WHERE id = $1`, team).Scan(&last, &chatterBefore)
	chatter := chatterAfter(chatterBefore, m.Source)
	m.ID = last + 1
	if m.ForwardedBy == "" {
		m.From = from.Name
	}
	m.senderID = from.ID
	m.SentAt = tx.Now
	tx.Exec(`UPDATE teams SET last_message = $2, chatter = $3 WHERE id = $1`, team, m.ID, chatter)
	tx.Exec(`INSERT INTO messages (team_id, number, sender_id, sender, addressee, source, mode, hold,
			reply_to, replaces, sent_at, message_type, body, options, scope)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`,
		team, m.ID, from.ID, from.Name, m.To, m.Source, m.Mode, m.Hold, m.ReplyTo, m.Replaces, m.SentAt, m.Type, m.Body,
		strings.Join(m.Options, "\n"), m.scope)
	storeForward(tx, team, m)
	var receipts [][]any
	for _, recipient := range to {
		receipts = append(receipts, m.receiptOf(team, recipient))
	}
	tx.InsertRows(receiptColumns, receipts)
	if chatterBefore < LoopAfter && chatter == LoopAfter {
		declareLoop(tx, from.Team, m.ID)
	}
}

const receiptColumns = `receipts (member_id, message, team_id, state, urgency, size)`

func (m *Message) receiptOf(team int64, recipient *Member) []any {
	return []any{recipient.ID, int64(m.ID), team, string(wire.MessageQueued), m.Urgency(), m.size()}
}

// withdraw takes a message back from those who have not consumed it, and reports whether there were any.
func withdraw(tx *db.Tx, team int64, id wire.MessageID) bool {
	changed := tx.Affected(`UPDATE receipts SET state = 'replaced'
		WHERE team_id = $1 AND message = $2 AND state IN ('queued', 'delivered')`, team, id)
	return changed > 0
}
