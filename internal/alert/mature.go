package alert

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// LimitedAfter is how long a model must refuse a member until the user is alerted.
const LimitedAfter = 5 * time.Minute

// Mature stores, if tx may write, that a cause has lasted long enough to be an alert. The commit then tells all who
// wait for alerts, so none needs a timer. It returns when the next cause will have lasted, and whether one has now.
func Mature(tx *db.Tx, t *team.Team) (next db.Time, due bool) {
	limitAt := limitMaturesAt(tx, t)
	limitIsDue := limitAt != 0 && limitAt <= tx.Now
	if limitIsDue && tx.Writable() {
		tx.Exec(`UPDATE members SET limit_alert_at = $2
			WHERE team_id = $1 AND limited_at > 0 AND limited_at <= $3 AND limit_alert_at = 0`,
			t.ID, tx.Now, tx.Now.Add(-LimitedAfter))
		limitAt = limitMaturesAt(tx, t)
	}
	stallAt := stallMaturesAt(tx, t)
	stallIsDue := stallAt != 0 && stallAt <= tx.Now
	if stallIsDue && tx.Writable() {
		tx.Exec(`UPDATE teams SET stall_alert_rev = stall_rev, stall_alert_at = $2 WHERE id = $1`, t.ID, tx.Now)
		stallAt = 0
	}
	return db.Sooner(limitAt, stallAt), limitIsDue || stallIsDue
}

func limitMaturesAt(tx *db.Tx, t *team.Team) db.Time {
	since := db.Time(tx.Int(`SELECT min(limited_at) FROM members /* INDEXED BY members_limited */
		WHERE team_id = $1 AND limited_at > 0 AND limit_alert_at = 0`, t.ID))
	if since == 0 {
		return 0
	}
	return since.Add(LimitedAfter)
}

func stallMaturesAt(tx *db.Tx, t *team.Team) db.Time {
	// The change after stall_rev is the stall itself. If that has been pruned, it was long ago.
	var stalledAt db.Time
	young := tx.Row(`SELECT coalesce((SELECT at FROM log WHERE team_id = $1 AND rev = stall_rev + 1), 1)
		FROM teams WHERE id = $1 AND stall_alert_rev <> stall_rev`, t.ID).Scan(&stalledAt)
	if !young || task.Stall(tx, t) == "" {
		return 0
	}
	return stalledAt.Add(t.StallAfter)
}
