package team

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	messageColumns = `m.number, m.sender_id, m.sender, m.addressee, m.source, m.mode, m.hold, m.reply_to, m.replaces, m.sent_at, m.message_type, m.body, coalesce(r.state, '') `
	joinMessages   = ` JOIN messages m ON m.team_id = r.team_id AND m.number = r.message `
	// selectAsMember reads messages with their state for the member $2.
	selectAsMember = `SELECT ` + messageColumns + `FROM messages m LEFT JOIN receipts r ON r.member_id = $2 AND r.message = m.number WHERE m.team_id = $1 `
	fromSteers     = `FROM receipts r /* INDEXED BY receipts_of_steers */` + joinMessages + `WHERE r.member_id = $1 AND r.urgency > 0 `

	// mostSteers bounds the work that a member who never acks makes for each call.
	mostSteers = 1000
)

func scanMessage(row db.Row) *Message {
	var m Message
	if !row.Scan(&m.ID, &m.senderID, &m.From, &m.To, &m.Source, &m.Mode, &m.Hold, &m.ReplyTo, &m.Replaces, &m.SentAt, &m.Type, &m.Body, &m.State) {
		return nil
	}
	return &m
}

// GetMessage returns a message to its sender, a recipient, the lead, the operator or a viewer.
func GetMessage(tx *db.Tx, a *Actor, id MessageID) (*Message, error) {
	m := scanMessage(tx.Row(selectAsMember+`AND m.number = $3`, a.Team.ID, a.ID, id))
	if m == nil || !a.maySee(m) {
		return nil, fault.New(fault.NotFound, `You have no message %s. read_messages with show "all" lists yours.`, id)
	}
	return m, nil
}

func (a *Actor) maySee(m *Message) bool {
	return a.Role != RoleMember || m.senderID == a.ID || m.State != ""
}

// Reply returns the first answer that the sender of m has got to it, or nil.
func Reply(tx *db.Tx, a *Actor, m *Message) *Message {
	reply := scanMessage(tx.Row(selectAsMember+`AND m.number = (SELECT number FROM messages q /* INDEXED BY messages_replying */
		WHERE team_id = $1 AND reply_to > 0 AND reply_to = $3 AND sender_id <> $4
			AND EXISTS (SELECT 1 FROM receipts WHERE member_id = $4 AND message = q.number AND state <> 'replaced') ORDER BY number LIMIT 1)`,
		a.Team.ID, a.ID, m.ID, m.senderID))
	if reply == nil || !a.maySee(reply) {
		return nil
	}
	return reply
}

// Undelivered yields a member's queued messages with ids above after, oldest first.
func Undelivered(tx *db.Tx, member, after int64, limit int) iter.Seq[*Message] {
	return db.Each(tx, scanMessage, `SELECT `+messageColumns+`FROM receipts r /* INDEXED BY receipts_queued */`+joinMessages+
		`WHERE r.member_id = $1 AND r.state = 'queued' AND r.message > $2 ORDER BY r.message LIMIT $3`, member, after, limit)
}

// Unacked yields the messages that a member has not consumed, with ids above after, oldest first.
func Unacked(tx *db.Tx, member, after int64, limit int) iter.Seq[*Message] {
	return db.Each(tx, scanMessage, `SELECT `+messageColumns+`FROM receipts r`+joinMessages+
		`WHERE r.member_id = $1 AND r.state IN ('queued', 'delivered') AND r.message > $2 ORDER BY r.message LIMIT $3`, member, after, limit)
}

// History yields what the actor has sent and received, or with everyones what
// anyone has, newest first, with ids below before unless that is 0.
func History(tx *db.Tx, a *Actor, everyones bool, before int64, limit int) iter.Seq[*Message] {
	before = cmp.Or(before, math.MaxInt64)
	if everyones {
		return db.Each(tx, scanMessage, selectAsMember+`AND m.number < $3 ORDER BY m.number DESC LIMIT $4`, a.Team.ID, a.ID, before, limit)
	}
	return db.Each(tx, scanMessage, selectAsMember+`AND m.number IN (
		SELECT * FROM (SELECT number FROM messages WHERE sender_id = $2 AND number < $3 ORDER BY number DESC LIMIT $4) sent UNION ALL
		SELECT * FROM (SELECT message FROM receipts WHERE member_id = $2 AND message < $3 AND state <> 'replaced' ORDER BY message DESC LIMIT $4) received)
		ORDER BY m.number DESC LIMIT $4`, a.Team.ID, a.ID, before, limit)
}

// OpenQuestions yields the questions that the user has not answered or acked, oldest first.
// A removed member can take no answer, so its questions are left out.
func OpenQuestions(tx *db.Tx, team int64, limit int) iter.Seq[*Message] {
	return db.Each(tx, scanMessage, `SELECT `+messageColumns+fromSteers+`AND r.state IN ('queued', 'delivered') AND m.mode = 'question'
		AND (SELECT status FROM members WHERE id = m.sender_id) <> 'removed' ORDER BY r.message LIMIT $2`,
		tx.Int(`SELECT id FROM members WHERE team_id = $1 AND role = 'user'`, team), limit)
}

// StandingOrders is how many consumed steers of each urgency a briefing shows. Pruning keeps them.
const StandingOrders = 3

// PastOrders returns the latest few steers from the user and from the lead that a member has consumed, oldest first.
func PastOrders(tx *db.Tx, member int64) []*Message {
	var orders []*Message
	for urgency := 2; urgency <= 4; urgency++ {
		orders = slices.AppendSeq(orders, db.Each(tx, scanMessage, `SELECT `+messageColumns+fromSteers+
			`AND r.state = 'consumed' AND r.urgency = $2 AND m.mode = 'steer' ORDER BY r.message DESC LIMIT $3`, member, urgency, StandingOrders))
	}
	slices.SortFunc(orders, func(a, b *Message) int { return cmp.Compare(a.ID, b.ID) })
	return orders
}

// Steer is an unconsumed steer, question or notice, without the body: GetMessage reads that if it is shown.
type Steer struct {
	Message
	Rounds int // how often it has ended a wait
	DueAt  db.Time
}

// Steers returns the actor's steers as of its last Refresh, the most urgent
// first, and among equals those not yet delivered.
func Steers(tx *db.Tx, a *Actor) []Steer {
	if a.steerList != nil || !a.IsMember() {
		return a.steerList
	}
	for _, state := range []string{Queued, Delivered} {
		if len(a.steerList) < a.Steers {
			a.steerList = slices.AppendSeq(a.steerList, db.Each(tx, func(row db.Row) (s Steer) {
				row.Scan(&s.ID, &s.Source, &s.Mode, &s.Hold, &s.Type, &s.State, &s.Rounds, &s.DueAt)
				return s
			}, `SELECT r.message, m.source, m.mode, m.hold, m.message_type, r.state, r.rounds, r.due_at `+fromSteers+
				`AND r.state = $2 ORDER BY r.urgency DESC, r.message LIMIT $3`, a.ID, state, mostSteers))
		}
	}
	slices.SortStableFunc(a.steerList, func(a, b Steer) int { return cmp.Compare(b.Urgency(), a.Urgency()) })
	return a.steerList
}

// Postpone records that a steer has ended a wait. It is due again after 1 s, then 4, 16, 64 and 256.
func Postpone(tx *db.Tx, member int64, s Steer) {
	tx.Exec(`UPDATE receipts SET rounds = rounds + 1, due_at = $4 WHERE member_id = $1 AND message = $2 AND rounds = $3`,
		member, s.ID, s.Rounds, tx.Now.Add(time.Second<<(2*min(s.Rounds, 4))))
}

// Deliver records that a queued message's text was handed to the member. That consumes a notice.
func Deliver(tx *db.Tx, member int64, m *Message) {
	state, consumedAt := m.StateOnceDelivered(), db.Time(0)
	if state == Consumed {
		consumedAt = tx.Now
	}
	changed := tx.Affected(`UPDATE receipts SET state = $3, delivered_at = $4, consumed_at = $5 WHERE member_id = $1 AND message = $2 AND state = 'queued'`,
		member, m.ID, state, tx.Now, consumedAt)
	if changed > 0 {
		m.timeSteer(tx, metrics.SteerDelivered)
	}
}

// timeSteer records a steer's age. Those to the user are left out: it is no agent.
func (m *Message) timeSteer(tx *db.Tx, ages prometheus.ObserverVec) {
	if m.Mode == ModeSteer && m.To != User {
		tx.OnCommit(func() { ages.WithLabelValues(m.Source).Observe(max(0, tx.Now.Sub(m.SentAt)).Seconds()) })
	}
}

// StateOnceDelivered is the state that Deliver gives a queued message.
func (m *Message) StateOnceDelivered() string {
	if m.IsNotice() {
		return Consumed
	}
	return Delivered
}

// Ack consumes the messages that the actor has been handed, and warns of the others.
func Ack(tx *db.Tx, a *Actor, ids ...MessageID) (warnings []string) {
	for _, id := range ids {
		m, err := GetMessage(tx, a, id)
		// The user reads on a dashboard, which delivers nothing.
		if err == nil && m.State == Queued && a.Role == RoleUser {
			Deliver(tx, a.ID, m)
			m.State = m.StateOnceDelivered()
		}
		switch {
		case err != nil || m.State == "":
			warnings = append(warnings, fmt.Sprintf("%s was not acked: you have received no such message.", id))
		case m.State == Queued:
			warnings = append(warnings, fmt.Sprintf("%s was not acked: it had not been delivered to you. Read it, then ack it.", id))
		case m.State == Delivered:
			tx.Exec(`UPDATE receipts SET state = 'consumed', consumed_at = $3 WHERE member_id = $1 AND message = $2`, a.ID, id, tx.Now)
			m.timeSteer(tx, metrics.SteerConsumed)
		}
	}
	return warnings
}

// Receipt is how far a message has got with one recipient.
type Receipt struct {
	Member      string  `json:"member"`
	State       string  `json:"state"`
	Presence    string  `json:"presence,omitempty"`
	DeliveredAt db.Time `json:"delivered_at,omitempty"`
	ConsumedAt  db.Time `json:"consumed_at,omitempty"`
}

// Receipts returns a message's receipts.
func Receipts(tx *db.Tx, team int64, id MessageID) []Receipt {
	return db.All(tx, func(row db.Row) (r Receipt) {
		row.Scan(&r.Member, &r.State, &r.DeliveredAt, &r.ConsumedAt)
		return r
	}, `SELECT m.name, r.state, r.delivered_at, r.consumed_at FROM receipts r JOIN members m ON m.id = r.member_id
		WHERE r.team_id = $1 AND r.message = $2 ORDER BY r.member_id`, team, id)
}
