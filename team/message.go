package team

import (
	"cmp"
	"iter"
	"math"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Message is a message, with its state for the one who reads it.
type Message struct {
	wire.Message

	senderID int64
	scope    string // set only on a question for a permission
}

// IsDoneNotice reports whether it only says that a member is done.
func (m *Message) IsDoneNotice() bool {
	return m.Source == wire.SourceSettled && m.Type == string(SettledDone)
}

// size is how much of an inbox the message takes.
func (m *Message) size() int { return len(m.Body) + len(m.ForwardNote) }

// The urgencies, as receipts store them.
const (
	urgencyFollowup = iota
	urgencyOther
	urgencyLead
	urgencyUser
	urgencyHold
)

// Urgency orders an inbox: holds, then the user's steers, the lead's and the others'. A followup has none.
func (m *Message) Urgency() int {
	switch {
	case m.Mode == wire.ModeFollowup:
		return urgencyFollowup
	case m.Hold:
		return urgencyHold
	case m.Source == wire.SourceUser:
		return urgencyUser
	case m.Source == wire.SourceLead:
		return urgencyLead
	default:
		return urgencyOther
	}
}

const (
	messageColumns = `m.number, m.sender_id, m.sender, m.addressee, m.source, m.mode, m.hold, m.reply_to, m.replaces,
		m.sent_at, m.message_type, m.body, m.options, m.scope, coalesce(r.state, ''), m.forwarded_from, m.forward_note `
	// selectAsMember reads the messages of the team $1, with their state for the member $2.
	selectAsMember = `SELECT ` + messageColumns + `FROM messages m
		LEFT JOIN receipts r ON r.member_id = $2 AND r.message = m.number WHERE m.team_id = $1 `
)

func scanMessage(row db.Row) *Message {
	var m Message
	var options string
	var forwardedFrom string
	found := row.Scan(&m.ID, &m.senderID, &m.From, &m.To, &m.Source, &m.Mode, &m.Hold, &m.ReplyTo, &m.Replaces,
		&m.SentAt, &m.Type, &m.Body, &options, &m.scope, &m.State, &forwardedFrom, &m.ForwardNote)
	if !found {
		return nil
	}
	if options != "" {
		m.Options = Lines(options)
	}
	if forwardedFrom != "" {
		m.ForwardedBy = m.From
		m.From = forwardedFrom
	}
	return &m
}

// GetMessage returns a message to its sender, a recipient, the lead, the operator or a viewer.
func GetMessage(tx *db.Tx, a *Actor, id wire.MessageID) (*Message, error) {
	m := scanMessage(tx.Row(selectAsMember+`AND m.number = $3 AND `+a.visibleMessage(), a.Team.ID, a.ID, id))
	if m == nil {
		return nil, fault.New(fault.NotFound, `You have no message %s. read_messages with show "all" lists yours.`, id)
	}
	return m, nil
}

// Reply returns the first answer that the sender of m has got to it, or nil.
func Reply(tx *db.Tx, a *Actor, m *Message) *Message {
	const firstAnswer = `SELECT number FROM messages q /* INDEXED BY messages_replying */
		WHERE team_id = $1 AND reply_to > 0 AND reply_to = $3 AND sender_id <> $4 AND (source = 'user' OR NOT $5)
			AND EXISTS (SELECT 1 FROM receipts WHERE member_id = $4 AND message = q.number AND state <> 'replaced')
		ORDER BY number LIMIT 1`
	return scanMessage(tx.Row(selectAsMember+`AND m.number = (`+firstAnswer+`) AND `+a.visibleMessage(),
		a.Team.ID, a.ID, m.ID, m.senderID, m.takesAnswerOnlyFromUser()))
}

// History yields what the actor has sent and received, or with everyones all
// that it may see, newest first, with ids below before unless that is 0.
func History(tx *db.Tx, a *Actor, everyones bool, before int64, limit int) iter.Seq[*Message] {
	const (
		sent     = `SELECT number FROM messages WHERE sender_id = $2 AND number < $3 ORDER BY number DESC LIMIT $4`
		received = `SELECT message FROM receipts WHERE member_id = $2 AND message < $3 AND state <> 'replaced'
			ORDER BY message DESC LIMIT $4`
	)
	chosen := `m.number IN (SELECT * FROM (` + sent + `) sent UNION ALL SELECT * FROM (` + received + `) received)`
	if everyones && a.SeesAllMessages() {
		chosen = `m.number < $3`
	}
	return db.Each(tx, scanMessage, selectAsMember+`AND `+chosen+` ORDER BY m.number DESC LIMIT $4`,
		a.Team.ID, a.ID, cmp.Or(before, math.MaxInt64), limit)
}

// isOpenQuestion is the SQL condition that the unconsumed message m is a question whose sender can take an answer.
// Removing a member withdraws its questions, but format 1 stored them as still open.
const isOpenQuestion = ` m.mode = 'question' AND (SELECT status FROM members WHERE id = m.sender_id) <> 'removed' `

// OpenQuestions yields the questions that the user has not answered or acked and that the actor may see, oldest first.
func OpenQuestions(tx *db.Tx, a *Actor, limit int) iter.Seq[*Message] {
	user := UserID(tx, a.Team.ID)
	return db.Each(tx, scanMessage, `SELECT `+messageColumns+fromSteers+`AND r.state IN ('queued', 'delivered')
		AND`+isOpenQuestion+`AND `+a.visibleMessage()+` ORDER BY r.message LIMIT $3`, user, a.ID, limit)
}

// Receipts returns a message's receipts.
func Receipts(tx *db.Tx, team int64, id wire.MessageID) []wire.Receipt {
	scan := func(row db.Row) (r wire.Receipt) {
		row.Scan(&r.Member, &r.State, &r.DeliveredAt, &r.ConsumedAt)
		return r
	}
	return db.All(tx, scan, `SELECT m.name, r.state, r.delivered_at, r.consumed_at
		FROM receipts r JOIN members m ON m.id = r.member_id
		WHERE r.team_id = $1 AND r.message = $2 ORDER BY r.member_id`, team, id)
}
