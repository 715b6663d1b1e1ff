package notify

import (
	"encoding/json"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// The table notifications is the outbox. A row is made once for an alert and a target, and stays until it has been
// sent and its alert has ended. So a restart neither loses an alert nor raises it again.

// entry names a row.
type entry struct{ target, alert string }

// standingEntries returns those of a team's rows whose alerts stood when they were last looked at, and whether each
// has been sent.
func standingEntries(tx *db.Tx, teamID int64) map[entry]bool {
	type row struct {
		entry
		sent bool
	}
	scan := func(from db.Row) (r row) {
		from.Scan(&r.target, &r.alert, &r.sent)
		return r
	}
	entries := map[entry]bool{}
	const query = `SELECT target, alert, sent_at > 0 FROM notifications WHERE team_id = $1 AND ended_at = 0`
	for r := range db.Each(tx, scan, query, teamID) {
		entries[r.entry] = r.sent
	}
	return entries
}

func raise(tx *db.Tx, teamID int64, target string, at db.Time, n wire.Notification) {
	content, _ := json.Marshal(n) // these types always encode
	tx.Exec(`INSERT INTO notifications (target, alert, team_id, raised_at, content) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (target, alert) DO UPDATE SET ended_at = 0`, target, n.ID, teamID, at, string(content))
}

// end leaves the row to the pruner. If it has yet to be sent, it still will be.
func end(tx *db.Tx, e entry) {
	tx.Exec(`UPDATE notifications SET ended_at = $3 WHERE target = $1 AND alert = $2`, e.target, e.alert, tx.Now)
}

const unsent = `FROM notifications /* INDEXED BY notifications_unsent */ WHERE target = $1 AND sent_at = 0 `

// claimableAt returns when a target's next notification can be claimed, and whether it has any to send.
func claimableAt(tx *db.Tx, target string) (at db.Time, found bool) {
	found = tx.Row(`SELECT claimed_until `+unsent+`ORDER BY claimed_until LIMIT 1`, target).Scan(&at)
	return at, found
}

// claimable returns the oldest notifications that no server is sending.
func claimable(tx *db.Tx, target string, limit int) []wire.Notification {
	scan := func(row db.Row) (n wire.Notification) {
		var content string
		row.Scan(&n.ID, &content)
		_ = json.Unmarshal([]byte(content), &n) // one that someone has damaged goes out bare, and blocks no other
		return n
	}
	return db.All(tx, scan, `SELECT alert, content `+unsent+`AND claimed_until <= $2 ORDER BY raised_at, alert LIMIT $3`,
		target, tx.Now, limit)
}

// claim keeps other servers from sending notifications until a time. Zero frees them.
func claim(tx *db.Tx, target string, batch []wire.Notification, until db.Time) {
	for _, n := range batch {
		tx.Exec(`UPDATE notifications SET claimed_until = $3 WHERE target = $1 AND alert = $2`, target, n.ID, until)
	}
}

func markSent(tx *db.Tx, target string, batch []wire.Notification) {
	for _, n := range batch {
		tx.Exec(`UPDATE notifications SET sent_at = $3, content = '' WHERE target = $1 AND alert = $2`, target, n.ID, tx.Now)
	}
}
