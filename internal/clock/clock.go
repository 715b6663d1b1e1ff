// Package clock does what time alone brings about: it takes silent members offline, declares
// stalls and lets alerts mature. One timer is set to the next deadline of any team, so an idle
// server does no work. What it does follows from stored state under the team's lock, so it
// happens once however many servers run. It also makes up for the time that the server sleeps.
package clock

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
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
	pulse    pulse

	ctx      context.Context // ends with Stop
	stop     context.CancelFunc
	checking sync.Mutex // held while teams are checked

	mu    sync.Mutex
	teams map[int64]*schedule // has the open teams, and any other until its next check
	timer *time.Timer
	next  db.Time // when the timer is to ring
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
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.timer = time.AfterFunc(math.MaxInt64, c.ring)
	c.pulse.timer = time.AfterFunc(math.MaxInt64, c.beat)
	return c
}

// Stop returns once no check is running or will.
func (c *Clock) Stop() {
	c.stop()
	c.pulse.stop()
	c.checking.Lock()
	defer c.checking.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.timer.Stop()
}

// Notice says that something has happened in a team: a commit, or a wait parked or ended.
func (c *Clock) Notice(teamID int64) {
	c.keepPulse()
	c.mu.Lock()
	defer c.mu.Unlock()
	if teamID == db.TeamList { // Some team's settings may have changed, and its Notice follows.
		for _, s := range c.teams {
			s.patience = 0
		}
		return
	}
	now := db.Now()
	s := c.scheduleOf(teamID)
	c.checkBy(s, now.Add(max(gather, s.patience)))
	if c.isLate(now) {
		c.timer.Reset(0)
	}
}

// ReconsiderAll checks every open team soon.
func (c *Clock) ReconsiderAll() {
	c.keepPulse()
	c.reconsider(db.TeamList)
}

func (c *Clock) reconsider(teamID int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.checkBy(c.scheduleOf(teamID), db.Now())
}

func (c *Clock) scheduleOf(teamID int64) *schedule {
	if c.teams[teamID] == nil {
		c.teams[teamID] = &schedule{}
	}
	return c.teams[teamID]
}

// checkBy brings a team's check forward to due, unless that is never or later. It needs the mutex held.
func (c *Clock) checkBy(s *schedule, due db.Time) {
	s.due = db.Sooner(s.due, due)
	if db.Sooner(c.next, due) == c.next || c.ctx.Err() != nil {
		return
	}
	now := db.Now()
	c.next = max(due, now)
	c.timer.Reset(c.next.Sub(now))
}

// isLate shows a sleep: timers stand still while a laptop sleeps, and the wall clock does not.
func (c *Clock) isLate(now db.Time) bool { return c.next != 0 && now.Sub(c.next) > overslept }

func (c *Clock) ring() {
	c.checking.Lock()
	defer c.checking.Unlock()
	for _, teamID := range c.takeDue() {
		if c.ctx.Err() != nil {
			return
		}
		next, err := c.check(teamID)
		if err != nil {
			slog.Debug("could not check a team's deadlines", "team", teamID, "error", err)
			next.due = db.Now().Add(retryAfter)
		}
		c.reschedule(teamID, next)
	}
}

// takeDue returns the teams to check now, and sets the timer for the others.
func (c *Clock) takeDue() (due []int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := db.Now()
	if c.isLate(now) {
		c.presence.Awake()
	}
	c.next = 0
	for teamID, s := range c.teams {
		if s.due != 0 && s.due <= now {
			s.due = 0
			due = append(due, teamID)
		}
		c.checkBy(s, s.due)
	}
	return due
}

func (c *Clock) reschedule(teamID int64, next schedule) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.scheduleOf(teamID)
	s.patience = next.patience
	c.checkBy(s, next.due)
	if *s == (schedule{}) {
		delete(c.teams, teamID)
	}
}
