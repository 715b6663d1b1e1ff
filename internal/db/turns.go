package db

import (
	"context"
	"sync"
)

// turns lets a few of each team's transactions run at once, and queues the rest in memory.
// Queued in the database they would take every connection, and hold up the other teams.
type turns struct {
	atOnce int

	mu    sync.Mutex
	lines map[int64]*line // has only the teams with a transaction running or queued
}

type line struct {
	running chan struct{} // holds a value for each that runs
	length  int           // counts those that run and those that wait
}

// take waits for the team's turn, until ctx ends.
func (t *turns) take(ctx context.Context, team int64) (release func(), err error) {
	l := t.join(team)
	select {
	case l.running <- struct{}{}:
		return func() {
			<-l.running
			t.leave(team, l)
		}, nil
	case <-ctx.Done():
		t.leave(team, l)
		return nil, givenUp(ctx)
	}
}

func (t *turns) join(team int64) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[int64]*line{}
	}
	l := t.lines[team]
	if l == nil {
		l = &line{running: make(chan struct{}, t.atOnce)}
		t.lines[team] = l
	}
	l.length++
	return l
}

func (t *turns) leave(team int64, l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l.length--
	if l.length == 0 {
		delete(t.lines, team)
	}
}
