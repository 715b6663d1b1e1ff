package db

import "context"

// turns lets a few callers with one key run at once, and queues the rest in memory.
// Queued in the database, one team's would take every connection, and hold up the other teams.
type turns[K comparable] struct {
	atOnce  int
	running inUse[K, chan struct{}] // each holds a value for each caller that runs
}

// take waits for a turn, until ctx ends.
func (t *turns[K]) take(ctx context.Context, key K) (release func(), err error) {
	running := t.running.enter(key, func() chan struct{} { return make(chan struct{}, t.atOnce) })
	select {
	case running <- struct{}{}:
		return func() {
			<-running
			t.running.leave(key)
		}, nil
	case <-ctx.Done():
		t.running.leave(key)
		return nil, givenUp(ctx)
	}
}
