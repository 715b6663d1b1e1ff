package db

import (
	"sync/atomic"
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

type hints struct {
	teamSet
	due atomic.Bool
}

// Hint soon tells every server of a change to a team that is no commit, such as
// a parked wait. It is for those who display the team: no wait hears of it.
func (d *DB) Hint(team int64) {
	if d.hints.add(HintsOf(team)); !d.hints.due.Swap(true) {
		time.AfterFunc(hintDelay, d.announceHints)
	}
}

func (d *DB) announceHints() {
	d.hints.due.Store(false)
	ids := d.hints.take()
	d.Publish()
	for _, id := range ids {
		d.events.Changed(id)
	}
	d.engine.tellOthers(ids)
}
