package history

import (
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// pruneMessages deletes those of the messages that expired changes name which
// are finished. One that is kept comes up again with the change that finishes it.
func pruneMessages(tx *db.Tx, teamID int64, expired []*watch.Change, cutoff db.Time) {
	var named []int64
	for _, c := range expired {
		if c.Topic() == watch.Message {
			named = append(named, c.Number)
		}
		if c.Type == "message.consumed" {
			named = append(named, db.Column[int64](tx, selectDisplaced, c.MemberID, c.Number, team.StandingOrders)...)
		}
	}
	slices.Sort(named)
	for _, message := range slices.Compact(named) {
		if tx.Int(selectNeeded, teamID, message, cutoff, team.StandingOrders-1) > 0 {
			continue
		}
		// Finished receipts count towards none of a member's counters.
		deleted := tx.Affected(`DELETE FROM receipts WHERE team_id = $1 AND message = $2`, teamID, message)
		if deleted > 0 {
			tx.Exec(deleteMessage, teamID, message)
		}
	}
}

const (
	// ordersLike are the steers that r's member has consumed and a briefing lists with r.
	ordersLike = `FROM receipts o /* INDEXED BY receipts_of_steers */
		WHERE o.member_id = r.member_id AND o.state = 'consumed' AND o.urgency > 0 AND o.urgency = r.urgency
			AND (SELECT mode FROM messages WHERE team_id = o.team_id AND number = o.message) = 'steer'`

	// selectDisplaced finds the order that a consumed one has pushed out of its member's briefing.
	selectDisplaced = `SELECT coalesce((SELECT o.message ` + ordersLike + `
			AND o.message <= r.message ORDER BY o.message DESC LIMIT 1 OFFSET $3), 0)
		FROM receipts r WHERE r.member_id = $1 AND r.message = $2 AND r.urgency > 1`

	// selectNeeded finds a recipient who is still owed the message, moved it on lately, or has it in their briefing.
	selectNeeded = `SELECT 1 FROM receipts r /* INDEXED BY receipts_by_message */
		WHERE r.team_id = $1 AND r.message = $2 AND (
		r.state = 'queued' OR r.state = 'delivered' AND r.urgency > 0 OR r.delivered_at > $3 OR r.consumed_at > $3
		OR r.state = 'consumed' AND r.urgency > 1
			AND (SELECT mode FROM messages WHERE team_id = $1 AND number = $2) = 'steer'
			AND (SELECT status FROM members WHERE id = r.member_id) <> 'removed'
			AND (SELECT o.message ` + ordersLike + ` AND o.message > r.message ORDER BY o.message LIMIT 1 OFFSET $4) IS NULL)
		LIMIT 1`

	// deleteMessage also takes the messages just before it that reached nobody, since no change names those.
	deleteMessage = `DELETE FROM messages WHERE team_id = $1 AND number <= $2
		AND number > coalesce(
			(SELECT message FROM receipts WHERE team_id = $1 AND message < $2 ORDER BY message DESC LIMIT 1), 0)`
)
