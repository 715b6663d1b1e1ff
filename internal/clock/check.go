package clock

import (
	"math"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// offlineAtOnce is how many members one transaction takes offline.
const offlineAtOnce = 250

// check does what is due in a team, and returns when to check it next.
func (c *Clock) check(teamID int64) (next schedule, err error) {
	if teamID == db.TeamList {
		return next, c.store.Read(c.ctx, c.reconsiderOpenTeams)
	}
	var isDue bool
	review := func(tx *db.Tx) error {
		next, isDue = c.review(tx, teamID)
		return nil
	}
	// Most checks find nothing to do, so look before taking the lock.
	err = c.store.Read(c.ctx, review)
	if err == nil && isDue {
		err = c.store.Write(c.ctx, teamID, review)
	}
	return next, err
}

func (c *Clock) reconsiderOpenTeams(tx *db.Tx) error {
	for _, t := range team.List(tx, team.Token{Kind: wire.KindOperator}, true, 0, math.MaxInt32) {
		c.reconsider(t.ID)
	}
	return nil
}

// review finds when to check a team next and whether something is due now, and does that if tx may write.
func (c *Clock) review(tx *db.Tx, teamID int64) (next schedule, isDue bool) {
	t := team.Get(tx, teamID)
	if t == nil || t.State() != wire.TeamOpen {
		return next, false
	}
	next, isDue = c.reviewMembers(tx, t)
	// Alerts come second, because a stall that has just been declared sets the time of one.
	alertAt, alertIsDue := alert.Mature(tx, t)
	next.due = db.Sooner(next.due, alertAt)
	next.patience = min(next.patience, alert.LimitedAfter)
	return next, isDue || alertIsDue
}

// reviewMembers is the part of review that takes members offline and declares a stall.
func (c *Clock) reviewMembers(tx *db.Tx, t *team.Team) (next schedule, isDue bool) {
	if t.FinishedAt != 0 {
		return next, false
	}
	members := team.Current(tx, t.ID)
	present := c.presence.Attendance(tx, t)
	overdue, nextOverdue := present.Overdue(members)
	next = schedule{due: nextOverdue, patience: min(t.OfflineAfter, t.StallAfter)}
	if len(overdue) > 0 && tx.Writable() {
		for _, m := range overdue[:min(len(overdue), offlineAtOnce)] {
			team.TakeOffline(tx, t, m)
		}
		task.ApplyConsequences(tx, t)
	}
	if len(overdue) > offlineAtOnce {
		next.due = tx.Now
		return next, true
	}

	_, activeAt := watch.LastActivity(tx, t.ID)
	stallsAt := max(activeAt, c.presence.Since(t)).Add(task.StallAfter(tx, t))
	switch {
	case stallsAt > tx.Now:
		next.due = db.Sooner(next.due, stallsAt)
	case task.Stall(tx, t) != "": // It has been declared.
	case !task.Stuck(members, present):
		next.patience = time.Millisecond // It stalls the moment that the last worker parks.
	case tx.Writable():
		task.DeclareStall(tx, t, members, present)
	default:
		return next, true
	}
	return next, len(overdue) > 0
}
