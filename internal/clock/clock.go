// Package clock does what time alone brings about: it takes silent members
// offline, declares stalls and lets alerts mature. One timer is set to the next deadline of any
// team, so an idle server does no work. What it does follows from stored state
// under the team's lock, so it happens once however many servers run.
package clock

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/alert"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	// gather lets a burst of calls share one check.
	gather     = 20 * time.Millisecond
	retryAfter = time.Second
	// A timer that is later than this shows that the process, or the machine, was asleep.
	overslept = time.Second
)

// Clock keeps the deadlines.
type Clock struct {
	store    *db.DB
	presence *team.Presence
	checking sync.Mutex

	mu      sync.Mutex
	teams   map[int64]*schedule
	timer   *time.Timer
	next    db.Time
	stopped bool
}

// schedule is when to check a team.
type schedule struct {
	due db.Time
	// patience is the least time from anything happening in the team to a deadline that it can cause.
	patience time.Duration
}

// New returns a clock with no deadlines yet.
func New(store *db.DB, presence *team.Presence) *Clock {
	c := &Clock{store: store, presence: presence, teams: map[int64]*schedule{}}
	c.timer = time.AfterFunc(math.MaxInt64, c.ring)
	return c
}

// Stop returns once no check is running or will.
func (c *Clock) Stop() {
	c.mu.Lock()
	c.stopped = true
	c.mu.Unlock()
	c.checking.Lock()
	defer c.checking.Unlock()
	c.timer.Stop()
}

// Notice says that something has happened in a team: a commit, or a wait parked or ended.
func (c *Clock) Notice(teamID int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if teamID == db.TeamList { // some team's settings may have changed, and its Notice follows
		for _, s := range c.teams {
			s.patience = 0
		}
		return
	}
	s, now := c.schedule(teamID), db.Now()
	if c.checkBy(s, now.Add(max(gather, s.patience))); c.isLate(now) {
		c.timer.Reset(0)
	}
}

func (c *Clock) reconsider(teamID int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checkBy(c.schedule(teamID), db.Now())
}

// ReconsiderAll checks every open team soon.
func (c *Clock) ReconsiderAll() { c.reconsider(db.TeamList) }

func (c *Clock) schedule(teamID int64) *schedule {
	if c.teams[teamID] == nil {
		c.teams[teamID] = &schedule{}
	}
	return c.teams[teamID]
}

func (c *Clock) checkBy(s *schedule, due db.Time) {
	s.due = db.Sooner(s.due, due)
	if db.Sooner(c.next, due) != c.next {
		now := db.Now()
		c.next = max(due, now)
		c.timer.Reset(c.next.Sub(now))
	}
}

// isLate shows a sleep: timers stand still while a laptop sleeps, and the wall clock does not.
func (c *Clock) isLate(now db.Time) bool { return c.next != 0 && now.Sub(c.next) > overslept }

func (c *Clock) ring() {
	c.checking.Lock()
	defer c.checking.Unlock()
	for _, id := range c.takeDue() {
		found, err := c.check(id)
		c.mu.Lock()
		if err != nil {
			slog.Debug("could not check a team's deadlines", "team", id, "error", err)
			found.due = db.Now().Add(retryAfter)
		}
		s := c.schedule(id)
		s.patience = found.patience
		if c.checkBy(s, found.due); *s == (schedule{}) {
			delete(c.teams, id)
		}
		stopped := c.stopped
		c.mu.Unlock()
		if stopped {
			return
		}
	}
}

// takeDue returns the teams to check now, and sets the timer for the others.
func (c *Clock) takeDue() (due []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	now := db.Now()
	if c.isLate(now) {
		c.presence.Awake()
	}
	c.next = 0
	for id, s := range c.teams {
		if s.due != 0 && s.due <= now {
			s.due, due = 0, append(due, id)
		}
		c.checkBy(s, s.due)
	}
	return due
}

func (c *Clock) check(teamID int64) (found schedule, err error) {
	if teamID == db.TeamList {
		return found, c.store.Read(context.TODO(), func(tx *db.Tx) error {
			for _, t := range team.List(tx, team.Token{Kind: wire.KindOperator}, true, 0, math.MaxInt32) {
				c.reconsider(t.ID)
			}
			return nil
		})
	}
	// Most checks find nothing to do, so look before taking the lock.
	var act bool
	look := func(tx *db.Tx) error {
		found, act = c.review(tx, teamID)
		return nil
	}
	if err = c.store.Read(context.TODO(), look); err == nil && act {
		err = c.store.Write(context.TODO(), teamID, look)
	}
	return found, err
}

// review finds when to check a team next and whether something is due now, and does that if tx may write.
func (c *Clock) review(tx *db.Tx, teamID int64) (next schedule, act bool) {
	t := team.Get(tx, teamID)
	if t == nil || t.State() != wire.TeamOpen {
		return next, false
	}
	next, act = c.reviewMembers(tx, t)
	// Alerts come second, because a stall that has just been declared sets the time of one.
	alertAt, alertIsDue := alert.Mature(tx, t)
	next.due = db.Sooner(next.due, alertAt)
	next.patience = min(next.patience, alert.LimitedAfter)
	return next, act || alertIsDue
}

// reviewMembers is the part of review that takes members offline and declares a stall.
func (c *Clock) reviewMembers(tx *db.Tx, t *team.Team) (next schedule, act bool) {
	if t.FinishedAt != 0 {
		return next, false
	}
	members, present := team.Current(tx, t.ID), c.presence.Attendance(tx, t)
	overdue, due := present.Overdue(members)
	next = schedule{due, min(t.OfflineAfter, t.StallAfter)}
	if len(overdue) > 0 && tx.Writable() {
		for _, m := range overdue {
			team.TakeOffline(tx, t, m)
		}
		task.ApplyConsequences(tx, t)
	}
	_, activeAt := watch.LastActivity(tx, t.ID)
	switch stallsAt := max(activeAt, c.presence.Since(t)).Add(t.StallAfter); {
	case stallsAt > tx.Now:
		next.due = db.Sooner(next.due, stallsAt)
	case task.Stall(tx, t) != "":
	case !task.Stuck(tx, t, members, present):
		next.patience = time.Millisecond // it stalls the moment that the last worker parks
	case tx.Writable():
		task.DeclareStall(tx, t, members, present)
	default:
		return next, true
	}
	return next, len(overdue) > 0
}
