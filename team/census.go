package team

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// Census counts over all open teams.
type Census struct {
	Teams, Members int64
	Offline        int64 // of those that had not finished
	Steers         int64 // from a person or agent, and unconsumed by a member that has not finished
	OldestSteer    time.Duration
	Questions      int64 // open, to the user
}

// TakeCensus reads each member once, and only the messages that are still owed.
func TakeCensus(tx *db.Tx) Census {
	const (
		inOpenTeam = ` p.team_id IN (SELECT id FROM teams WHERE closed_at = 0) `
		unfinished = ` p.status NOT IN ('done', 'failed', 'removed') `
		// CROSS JOIN fixes the order for SQLite.
		owed = ` FROM members p CROSS JOIN receipts r /* INDEXED BY receipts_of_steers */ CROSS JOIN messages m
			WHERE r.member_id = p.id AND r.urgency > 0 AND r.state IN ('queued', 'delivered')
			AND m.team_id = r.team_id AND m.number = r.message AND` + inOpenTeam

		countMembers = `SELECT count(*), count(CASE WHEN p.offline AND` + unfinished + `THEN 1 END) FROM members p
			WHERE p.role <> 'user' AND p.status <> 'removed' AND` + inOpenTeam
		countSteers = `SELECT count(*), coalesce(min(m.sent_at), 0)` + owed + `AND p.role <> 'user'
			AND (SELECT steers FROM inboxes WHERE member_id = p.id) > 0
			AND` + unfinished + `AND m.mode = 'steer' AND m.source NOT IN ('system', 'subagent-settled')`
	)
	var c Census
	c.Teams = tx.Int(`SELECT count(*) FROM teams WHERE closed_at = 0`)
	tx.Row(countMembers).Scan(&c.Members, &c.Offline)

	var oldest db.Time
	tx.Row(countSteers).Scan(&c.Steers, &oldest)
	if oldest != 0 {
		c.OldestSteer = max(0, tx.Now.Sub(oldest))
	}
	c.Questions = tx.Int(`SELECT count(*)` + owed + `AND p.role = 'user' AND` + isOpenQuestion)
	return c
}
