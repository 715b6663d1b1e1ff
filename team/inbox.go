package team

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/metrics"
)

const (
	joinMessages = ` JOIN messages m ON m.team_id = r.team_id AND m.number = r.message `
	// fromSteers reads what the member $1 has received, but for followups.
	fromSteers = `FROM receipts r /* INDEXED BY receipts_of_steers */` + joinMessages +
		`WHERE r.member_id = $1 AND r.urgency > 0 `

	// mostSteers bounds the work that a member who never acks makes for each call.
	mostSteers = 1000
)

// Undelivered yields a member's queued messages with ids above after, oldest first.
func Undelivered(tx *db.Tx, member, after int64, limit int) iter.Seq[*Message] {
	const query = `SELECT ` + messageColumns + `FROM receipts r /* INDEXED BY receipts_queued */` + joinMessages +
		`WHERE r.member_id = $1 AND r.state = 'queued' AND r.message > $2 ORDER BY r.message LIMIT $3`
	return db.Each(tx, scanMessage, query, member, after, limit)
}

// Unacked yields the messages that a member has not consumed, with ids above after, oldest first.
func Unacked(tx *db.Tx, member, after int64, limit int) iter.Seq[*Message] {
	const query = `SELECT ` + messageColumns + `FROM receipts r` + joinMessages +
		`WHERE r.member_id = $1 AND r.state IN ('queued', 'delivered') AND r.message > $2 ORDER BY r.message LIMIT $3`
	return db.Each(tx, scanMessage, query, member, after, limit)
}

// StandingOrders is how many consumed steers of each urgency a briefing shows. Pruning keeps them.
const StandingOrders = 3

// PastOrders returns the latest few steers from the user and from the lead that a member has consumed, oldest first.
func PastOrders(tx *db.Tx, member int64) []*Message {
	const query = `SELECT ` + messageColumns + fromSteers +
		`AND r.state = 'consumed' AND r.urgency = $2 AND m.mode = 'steer' ORDER BY r.message DESC LIMIT $3`
	var orders []*Message
	for _, urgency := range []int{urgencyLead, urgencyUser, urgencyHold} {
		orders = slices.AppendSeq(orders, db.Each(tx, scanMessage, query, member, urgency, StandingOrders))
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

func scanSteer(row db.Row) (s Steer) {
	row.Scan(&s.ID, &s.Source, &s.Mode, &s.Hold, &s.Type, &s.State, &s.Rounds, &s.DueAt)
	return s
}

// Steers returns the actor's steers as of its last Refresh, the most urgent
// first, and among equals those not yet delivered.
func Steers(tx *db.Tx, a *Actor) []Steer {
	if a.steerList != nil || !a.IsMember() {
		return a.steerList
	}
	const query = `SELECT r.message, m.source, m.mode, m.hold, m.message_type, r.state, r.rounds, r.due_at ` +
		fromSteers + `AND r.state = $2 ORDER BY r.urgency DESC, r.message LIMIT $3`
	for _, state := range []wire.MessageState{wire.MessageQueued, wire.MessageDelivered} {
		// Refresh has counted them, so a member with none costs no query.
		if len(a.steerList) < a.Steers {
			a.steerList = slices.AppendSeq(a.steerList, db.Each(tx, scanSteer, query, a.ID, state, mostSteers))
		}
	}
	slices.SortStableFunc(a.steerList, func(a, b Steer) int { return cmp.Compare(b.Urgency(), a.Urgency()) })
	return a.steerList
}

// isHeldByUser reports whether a member has yet to ack a hold from the user.
func isHeldByUser(tx *db.Tx, member int64) bool {
	return tx.Int(`SELECT 1 `+fromSteers+`AND r.state IN ('queued', 'delivered') AND r.urgency = $2 AND m.source = 'user'
		LIMIT 1`, member, urgencyHold) == 1
}

// Postpone records that a steer has ended a wait. It is due again after 1 s, then 4, 16, 64 and 256.
func Postpone(tx *db.Tx, member int64, s Steer) {
	delay := time.Second << (2 * min(s.Rounds, 4))
	tx.Exec(`UPDATE receipts SET rounds = rounds + 1, due_at = $4 WHERE member_id = $1 AND message = $2 AND rounds = $3`,
		member, s.ID, s.Rounds, tx.Now.Add(delay))
}

// StateOnceDelivered is the state that Deliver gives a queued message. A notice needs no ack.
func (m *Message) StateOnceDelivered() wire.MessageState {
	if m.IsNotice() {
		return wire.MessageConsumed
	}
	return wire.MessageDelivered
}

// Deliver records that a queued message's text was handed to the member.
func Deliver(tx *db.Tx, member int64, m *Message) {
	state := m.StateOnceDelivered()
	var consumedAt db.Time
	if state == wire.MessageConsumed {
		consumedAt = tx.Now
	}
	changed := tx.Affected(`UPDATE receipts SET state = $3, delivered_at = $4, consumed_at = $5
		WHERE member_id = $1 AND message = $2 AND state = 'queued'`, member, m.ID, state, tx.Now, consumedAt)
	if changed > 0 {
		m.timeSteer(tx, metrics.SteerDelivered)
	}
}

// Ack consumes the messages that the actor has been handed, and warns of the others.
func Ack(tx *db.Tx, a *Actor, ids ...wire.MessageID) (warnings []string) {
	for _, id := range ids {
		obstacle := consume(tx, a, id)
		if obstacle != "" {
			warnings = append(warnings, fmt.Sprintf("%s was not acked: %s", id, obstacle))
		}
	}
	return warnings
}

// Received returns those of some messages that a member has been sent, in order and each once.
func Received(tx *db.Tx, member int64, ids []wire.MessageID) []wire.MessageID {
	if len(ids) == 0 {
		return nil
	}
	ids = slices.Sorted(slices.Values(ids))
	between := db.Column[wire.MessageID](tx, `SELECT message FROM receipts
		WHERE member_id = $1 AND message >= $2 AND message <= $3 ORDER BY message`, member, ids[0], ids[len(ids)-1])
	return slices.DeleteFunc(between, func(id wire.MessageID) bool {
		_, isNamed := slices.BinarySearch(ids, id)
		return !isNamed
	})
}

// consume acks one message, or says why it cannot.
func consume(tx *db.Tx, a *Actor, id wire.MessageID) (obstacle string) {
	m, err := GetMessage(tx, a, id)
	if err != nil || m.State == "" {
		return "you have received no such message."
	}
	// The user reads on a dashboard, which delivers nothing.
	if m.State == wire.MessageQueued && a.Role == wire.RoleUser {
		Deliver(tx, a.ID, m)
		m.State = m.StateOnceDelivered()
	}
	switch m.State {
	case wire.MessageQueued:
		return "it had not been delivered to you. Read it, then ack it."
	case wire.MessageDelivered:
		tx.Exec(`UPDATE receipts SET state = 'consumed', consumed_at = $3 WHERE member_id = $1 AND message = $2`,
			a.ID, id, tx.Now)
		m.timeSteer(tx, metrics.SteerConsumed)
	}
	return ""
}

// timeSteer records a steer's age. Those to the user are left out: it is no agent.
func (m *Message) timeSteer(tx *db.Tx, ages prometheus.ObserverVec) {
	if m.Mode != wire.ModeSteer || m.To == wire.NameUser {
		return
	}
	age := max(0, tx.Now.Sub(m.SentAt))
	tx.OnCommit(func() { ages.WithLabelValues(string(m.Source)).Observe(age.Seconds()) })
}
