package history

import (
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/watch"
)

// pruneLog deletes the oldest changes, and what they made history: a key's
// change says when the version before it was replaced, and a message's when it
// may have been finished. So nothing that is kept is ever searched through.
//
// The latest change that has expired stays as the log's first row. It numbers
// the next, and its cursor was the current one until a change that is still kept.
func (p *Pruner) pruneLog(team int64, cutoff db.Time) deleter {
	var first int64
	var deleteMarks deleter
	return func(tx *db.Tx) bool {
		if deleteMarks != nil {
			return deleteMarks(tx)
		}
		first = tx.Int(`SELECT rev FROM log WHERE team_id = $1 AND rev >= $2 ORDER BY rev LIMIT 1`, team, first)
		expired := expiredAfter(tx, team, first, cutoff)
		if len(expired) == 0 {
			// The log is done. A watch from a mark before it starts afresh, as it does from none.
			deleteMarks = rows{"marks", "member_id", "rev < $2"}.deleter(nil, team, first-1)
			return true
		}
		last := expired[len(expired)-1].Rev
		if slices.ContainsFunc(expired, func(c *watch.Change) bool { return c.Topic() == watch.Key }) {
			tx.Exec(deleteVersions(`team_id = $1 AND rev > $2 AND rev <= $3`), team, first, last)
		}
		// A receipt has the server's time and its change the database's.
		// Were it to seem the later, it would be kept for ever.
		pruneMessages(tx, team, expired, cutoff.Add(p.slack()))
		// A stall stands while the log shows no activity after it, so one that has ended must not be left to come back.
		tx.Exec(`UPDATE teams SET stall_why = '' WHERE id = $1 AND stall_why <> '' AND stall_rev < (
			SELECT max(rev) FROM log WHERE team_id = $1 AND rev >= $2 AND rev < $3 AND weight > 0)`, team, first, last)
		tx.Exec(`DELETE FROM log WHERE team_id = $1 AND rev >= $2 AND rev < $3`, team, first, last)
		first = last
		return true
	}
}

// expiredAfter returns the next few changes after a revision, as far as they have expired.
func expiredAfter(tx *db.Tx, team, rev int64, cutoff db.Time) []*watch.Change {
	changes := watch.After(tx, team, rev, rowsAtOnce)
	future := tx.Now.Add(fromTheFuture)
	var expiredUpTo int64
	for i, c := range changes {
		if c.At <= cutoff || c.Rev < expiredUpTo {
			continue
		}
		if c.At < future {
			return changes[:i]
		}
		// The clock was wrong then. The change is at least as old as the next one with a right time.
		var at db.Time
		found := tx.Row(`SELECT rev, at FROM log WHERE team_id = $1 AND rev > $2 AND at < $3 ORDER BY rev LIMIT 1`,
			team, c.Rev, future).Scan(&expiredUpTo, &at)
		if !found || at > cutoff {
			return changes[:i]
		}
	}
	return changes
}

// deleteVersions is the statement that deletes the versions which some changes replaced.
// One that is stored as its size rests only on later ones, and those go later.
func deleteVersions(changes string) string {
	return `DELETE FROM versions WHERE (entry_id, version) IN (
		SELECT (SELECT id FROM entries WHERE team_id = $1 AND key = log.name),
			number - CASE type WHEN 'key.written' THEN 1 ELSE 0 END
		FROM log WHERE ` + changes + ` AND type IN ('key.written', 'key.deleted'))`
}
