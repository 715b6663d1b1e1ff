package team

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// FirstOthers returns up to limit of the current members beside the actor, the lead first.
func FirstOthers(tx *db.Tx, a *Actor, limit int) []*Member {
	return db.All(tx, scanMember, selectMembers+`WHERE m.team_id = $1 AND id <> $2 AND role <> 'user' AND status <> 'removed'
		ORDER BY id LIMIT $3`, a.Team.ID, a.ID, limit)
}

// UnreadSenders names, once each, who has sent a member's oldest undelivered followups, but for some.
func UnreadSenders(tx *db.Tx, member int64, except []wire.MessageID) []string {
	type sent struct {
		id   wire.MessageID
		from string
	}
	scan := func(row db.Row) (s sent) {
		row.Scan(&s.id, &s.from)
		return s
	}
	const query = `SELECT r.message, m.sender FROM receipts r /* INDEXED BY receipts_queued */
		JOIN messages m ON m.team_id = r.team_id AND m.number = r.message
		WHERE r.member_id = $1 AND r.state = 'queued' AND r.urgency = 0 ORDER BY r.message LIMIT $2`
	var senders []string
	for s := range db.Each(tx, scan, query, member, len(except)+wire.DefaultLimit) {
		if !slices.Contains(except, s.id) && !slices.Contains(senders, s.from) {
			senders = append(senders, s.from)
		}
	}
	return senders
}
