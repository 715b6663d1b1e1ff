package clock

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
)

const (
	beatEvery = 500 * time.Millisecond
	// beatsAfterChange is how long the pulse goes on after a commit, before it asks whether any path is reserved.
	beatsAfterChange = 5 * time.Second
	// makeUpPatience is how long calls may be held up after a sleep.
	makeUpPatience = 2 * time.Second
)

// pulse beats while a path may be reserved. A beat that comes late shows
// when the server fell asleep, which a process that is stopped is not told.
type pulse struct {
	last  atomic.Int64 // the time of the last beat, or 0 while it is not beating
	until atomic.Int64 // the time that it beats until, at least
	// othersRun is set while other servers share the database. Their time goes on while this one sleeps.
	othersRun atomic.Bool

	mu    sync.Mutex // held during a beat
	timer *time.Timer
}

// SetAlone says whether this is the only server on its database.
func (c *Clock) SetAlone(alone bool) { c.pulse.othersRun.Store(!alone) }

// Resumed says that the process has been stopped for a while.
func (c *Clock) Resumed() {
	c.presence.Awake()
	c.CatchUp()
}

// CatchUp returns once any sleep that has just ended has been made up for.
// A call does this before it looks at anything, since it may be the first to run after the sleep.
func (c *Clock) CatchUp() {
	if c.pulse.isLate() {
		c.beat()
	}
}

func (p *pulse) isLate() bool {
	last := db.Time(p.last.Load())
	return last != 0 && db.Now().Sub(last) > beatEvery+overslept
}

// keepPulse is called after each commit, which may have reserved a path. It does not block.
func (c *Clock) keepPulse() {
	p := &c.pulse
	now := db.Now()
	// This may shorten the time, which only brings the next look at the reservations forward.
	p.until.Store(int64(now.Add(beatsAfterChange)))
	started := p.last.CompareAndSwap(0, int64(now))
	if started && c.ctx.Err() == nil {
		p.timer.Reset(beatEvery)
	}
}

func (c *Clock) beat() {
	p := &c.pulse
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.ctx.Err() != nil || p.last.Load() == 0 {
		return
	}
	if p.isLate() {
		c.makeUpForSleep(db.Time(p.last.Load()))
	}
	p.last.Store(int64(db.Now()))
	p.timer.Reset(beatEvery)
	if db.Now() >= db.Time(p.until.Load()) {
		c.stopPulseUnlessReserved()
	}
}

func (c *Clock) makeUpForSleep(asleepAt db.Time) {
	c.presence.Awake()
	if c.pulse.othersRun.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(c.ctx, makeUpPatience)
	defer cancel()
	err := c.store.WriteUrgent(ctx, db.NoTeam, func(tx *db.Tx) error {
		task.MakeUpForSleep(tx, asleepAt, tx.Now.Sub(asleepAt))
		return nil
	})
	if err != nil {
		slog.Warn("could not extend the reservations by the time that the server has slept", "error", err)
	}
}

func (c *Clock) stopPulseUnlessReserved() {
	p := &c.pulse
	until := p.until.Load()
	// Waiting any longer would make the next beat late.
	ctx, cancel := context.WithTimeout(c.ctx, overslept)
	defer cancel()
	var lastEnd db.Time
	err := c.store.Read(ctx, func(tx *db.Tx) error {
		lastEnd = task.LastReservationEnd(tx)
		return nil
	})
	if err != nil {
		lastEnd = db.Now().Add(beatsAfterChange)
	}
	if lastEnd > db.Now() {
		p.until.CompareAndSwap(until, int64(lastEnd))
		return
	}
	p.last.Store(0)
	// A commit since the look found the pulse beating, and so did not start it.
	if p.until.Load() != until {
		c.keepPulse()
	}
}

// stop waits for a beat that is under way.
func (p *pulse) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer.Stop()
}
