package db

import (
	"sync"
	"time"
)

// hintDelay gathers hints, so that however many there are they cost a commit's announcement next to nothing.
const hintDelay = 40 * time.Millisecond

// AnyTeam is announced along with whatever else is.
const AnyTeam = -2

// HintsOf returns the id that is announced for the hints about a team.
func HintsOf(team int64) int64 { return AnyTeam - team }

// IsHint reports whether an announced id came from [HintsOf].
func IsHint(id int64) bool { return id < AnyTeam }

// hints are the ids that are about to be announced.
type hints struct {
	ids idSet

	mu     sync.Mutex
	timer  *time.Timer // set while an announcement is due
	closed bool
}

// Hint soon tells every server of a change to a team that is no commit, such as
// a parked wait. It is for those who display the team: no wait hears of it.
func (d *DB) Hint(team int64) {
	h := &d.hints
	h.ids.add(HintsOf(team))
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer == nil && !h.closed {
		h.timer = time.AfterFunc(hintDelay, d.announceHints)
	}
}

func (d *DB) announceHints() {
	d.hints.mu.Lock()
	d.hints.timer = nil
	d.hints.mu.Unlock()

	ids := d.hints.ids.take()
	d.Publish()
	for _, id := range ids {
		d.events.Changed(id)
	}
	d.engine.tellOthers(ids)
}

func (h *hints) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	if h.timer != nil {
		h.timer.Stop()
	}
}
