package db

import (
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/fault"
)

// writersPerTeam is one that holds the team's lock and one ready to take it.
const writersPerTeam = 2

// turns queues a team's writes of one lane in memory. Queued at the team's lock
// they would fill the pool, and hold up the other lane and the other teams.
type turns struct {
	mu    sync.Mutex
	lines map[int64]*line
}

type line struct {
	admitted chan struct{}
	length   int
}

func (t *turns) take(team int64) (release func(), err error) {
	t.mu.Lock()
	if t.lines == nil {
		t.lines = map[int64]*line{}
	}
	l := t.lines[team]
	if l == nil {
		l = &line{admitted: make(chan struct{}, writersPerTeam)}
		t.lines[team] = l
	}
	l.length++
	t.mu.Unlock()
	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if l.length--; l.length == 0 {
			delete(t.lines, team)
		}
	}
	select {
	case l.admitted <- struct{}{}:
		return func() {
			<-l.admitted
			leave()
		}, nil
	case <-time.After(statementPatience):
		leave()
		return nil, fault.New(fault.Unavailable, "The team's writes are held up, so nothing was written. Try again in a moment.")
	}
}
