package db

import (
	"context"
	"sync"
)

// TeamLock lets one caller on this server work for a team at a time. Its zero value is ready for use.
type TeamLock struct {
	once  sync.Once
	turns turns
}

// Take waits for the lock as long as a write would.
func (l *TeamLock) Take(ctx context.Context, team int64) (release func(), err error) {
	l.once.Do(func() { l.turns.atOnce = 1 })
	ctx, cancel := context.WithTimeout(ctx, queuePatience)
	defer cancel()
	return l.turns.take(ctx, team)
}
