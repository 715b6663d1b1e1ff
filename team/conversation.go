package team

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

// The lists in this file have only ids. GetMessage decides which of those messages someone may read.

// UserID returns the id of the team's row for the human.
func UserID(tx *db.Tx, team int64) int64 {
	return tx.Int(`SELECT id FROM members WHERE team_id = $1 AND role = 'user'`, team)
}

// MessagesOf lists what a member has sent and received, or for the member 0 all of the team's messages.
// They come newest first, with ids below before unless that is 0.
func MessagesOf(tx *db.Tx, team, member, before int64, limit int) []wire.MessageID {
	before = cmp.Or(before, math.MaxInt64)
	if member == 0 {
		return db.Column[wire.MessageID](tx, `SELECT number FROM messages
			WHERE team_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3`, team, before, limit)
	}
	return db.Column[wire.MessageID](tx, `
		SELECT * FROM (SELECT number FROM messages
			WHERE sender_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3) sent
		UNION
		SELECT * FROM (SELECT message FROM receipts
			WHERE member_id = $1 AND message < $2 ORDER BY message DESC LIMIT $3) received
		ORDER BY 1 DESC LIMIT $3`, member, before, limit)
}

// SentBy lists the latest messages of one sender, newest first.
func SentBy(tx *db.Tx, sender int64, limit int) []wire.MessageID {
	return db.Column[wire.MessageID](tx, `SELECT number FROM messages
		WHERE sender_id = $1 ORDER BY number DESC LIMIT $2`, sender, limit)
}

// RepliesTo lists the replies to a message, oldest first.
func RepliesTo(tx *db.Tx, team int64, id wire.MessageID, limit int) []wire.MessageID {
	return db.Column[wire.MessageID](tx, `SELECT number FROM messages /* INDEXED BY messages_replying */
		WHERE team_id = $1 AND reply_to > 0 AND reply_to = $2 ORDER BY number LIMIT $3`, team, id, limit)
}

// UnconsumedSteers lists the steers that a member has yet to act on, newest first, with ids below before
// unless that is 0. It leaves out a steer to all that only finished members still owe: they never will consume it.
func UnconsumedSteers(tx *db.Tx, team, before int64, limit int) []wire.MessageID {
	// CROSS JOIN fixes the order for SQLite.
	return db.Column[wire.MessageID](tx, `SELECT DISTINCT r.message
		FROM members p CROSS JOIN receipts r /* INDEXED BY receipts_of_steers */ CROSS JOIN messages m
		WHERE p.team_id = $1 AND (SELECT steers FROM inboxes WHERE member_id = p.id) > 0 AND p.role <> 'user'
			AND r.member_id = p.id AND r.urgency > 0 AND r.state IN ('queued', 'delivered') AND r.message < $2
			AND m.team_id = $1 AND m.number = r.message AND m.mode = 'steer' AND m.sender_id > 0
			AND (m.addressee <> '*' OR p.status NOT IN ('done', 'failed'))
		ORDER BY r.message DESC LIMIT $3`, team, cmp.Or(before, math.MaxInt64), limit)
}

// SteersToUser lists the steers that the user has not dealt with, oldest first. OpenQuestions has the questions.
func SteersToUser(tx *db.Tx, user int64, limit int) []wire.MessageID {
	return db.Column[wire.MessageID](tx, `SELECT r.message
		FROM receipts r /* INDEXED BY receipts_of_steers */ CROSS JOIN messages m
		WHERE r.member_id = $1 AND r.urgency > 0 AND r.state IN ('queued', 'delivered')
			AND m.team_id = r.team_id AND m.number = r.message AND m.mode = 'steer'
		ORDER BY r.message LIMIT $2`, user, limit)
}

// FollowupsToUser lists the followups that the user has not read, newest first.
// A followup needs no ack, so one that was delivered anywhere is dealt with.
func FollowupsToUser(tx *db.Tx, user int64, limit int) []wire.MessageID {
	return db.Column[wire.MessageID](tx, `SELECT message FROM receipts /* INDEXED BY receipts_queued */
		WHERE member_id = $1 AND state = 'queued' AND urgency = 0 ORDER BY message DESC LIMIT $2`, user, limit)
}

// ReceiptCounts says how many of a message's recipients have reached each state.
type ReceiptCounts struct {
	All, Delivered, Consumed, Replaced, Undeliverable int
	// When the last recipient got there.
	DeliveredAt, ConsumedAt db.Time
}

// Unconsumed is how many recipients have yet to consume the message.
func (c ReceiptCounts) Unconsumed() int { return c.All - c.Consumed - c.Replaced - c.Undeliverable }

// CountReceipts sums up the receipts of a message.
func CountReceipts(tx *db.Tx, team int64, id wire.MessageID) ReceiptCounts {
	var c ReceiptCounts
	tx.Row(`SELECT count(*), count(nullif(delivered_at, 0)), count(nullif(consumed_at, 0)),
			count(*) FILTER (WHERE state = 'replaced'), count(*) FILTER (WHERE state = 'undeliverable'),
			coalesce(max(delivered_at), 0), coalesce(max(consumed_at), 0)
		FROM receipts WHERE team_id = $1 AND message = $2`, team, id).
		Scan(&c.All, &c.Delivered, &c.Consumed, &c.Replaced, &c.Undeliverable, &c.DeliveredAt, &c.ConsumedAt)
	return c
}

// AwaitingAnswer completes "ada waits for …" for a member that waits for the reply to a message.
func AwaitingAnswer(from string, id wire.MessageID) string {
	return fmt.Sprintf("an answer from %s to %s", prose.Name(from), id)
}

// AwaitedFromUser returns the question to the user that a member is parked on, even one that the user
// has acked. It is nil if there is none that the actor may see.
func AwaitedFromUser(tx *db.Tx, a *Actor, asker *Standing) *Message {
	if asker.At.Wait == nil {
		return nil
	}
	// What a wait is for is stored only in words, which end with the id.
	awaited := asker.At.Wait.Awaited
	var id wire.MessageID
	err := id.UnmarshalText([]byte(awaited[strings.LastIndex(awaited, " ")+1:]))
	if err != nil || awaited != AwaitingAnswer(wire.NameUser, id) {
		return nil
	}
	m, err := GetMessage(tx, a, id)
	if err != nil || m.senderID != asker.ID || !m.AwaitsAnswer() || Reply(tx, a, m) != nil {
		return nil
	}
	return m
}

// AnswersSince lists the replies to questions that were sent since a moment, those to the latest questions first.
func AnswersSince(tx *db.Tx, team int64, since db.Time, limit int) []wire.MessageID {
	return db.Column[wire.MessageID](tx, `SELECT m.number
		FROM messages m /* INDEXED BY messages_replying */ CROSS JOIN messages q
		WHERE m.team_id = $1 AND m.reply_to > 0 AND m.sent_at >= $2
			AND q.team_id = $1 AND q.number = m.reply_to AND q.mode = 'question' AND q.sender_id <> m.sender_id
			AND NOT EXISTS (SELECT 1 FROM receipts WHERE team_id = $1 AND message = m.number AND state = 'replaced')
		ORDER BY m.reply_to DESC, m.number DESC LIMIT $3`, team, since, limit)
}
