package team

import (
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// recentFor is longer than storing a sign of life and reading a snapshot can take together.
const recentFor = 30 * time.Second

// recentSightings has this server's latest signs of life. It keeps those that are stored by now
// too, since a snapshot that began before they were does not show them.
type recentSightings struct {
	mu           sync.Mutex
	newer, older map[int64]db.Time // by member
	newerSince   db.Time
}

func (r *recentSightings) add(member int64, at db.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || at.Sub(r.newerSince) > recentFor {
		r.older = r.newer
		r.newer = map[int64]db.Time{}
		r.newerSince = at
	}
	r.newer[member] = at
}

// of returns 0 for a member that has not been seen here lately.
func (r *recentSightings) of(member int64) db.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return max(r.newer[member], r.older[member])
}
