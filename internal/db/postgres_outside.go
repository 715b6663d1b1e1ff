package db

import (
	"context"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

// rulesPatience is how long a wake-up waits for the rules that follow from another program's write.
const rulesPatience = 250 * time.Millisecond

// outsideWriters takes in other programs' commits. That needs the team's lock, which the
// program may hold again, so each team has a goroutine of its own while there is work.
type outsideWriters struct {
	*postgres
	ctx context.Context

	mu sync.Mutex
	// again has the teams that have a goroutine, and says whether each has work left.
	again map[int64]bool
}

func (o *outsideWriters) add(team int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, running := o.again[team]
	o.again[team] = true
	if !running {
		o.db.running.Go(func() { o.applyUntilDone(team) })
	}
}

func (o *outsideWriters) applyUntilDone(team int64) {
	for {
		hasWork := o.takeWork(team)
		if !hasWork {
			return
		}
		if err := o.apply(team); err != nil {
			o.add(team)
			sleep.For(o.ctx, reconnectAfter)
		}
	}
}

// takeWork reports whether there is any. If there is none, the team's goroutine must end.
func (o *outsideWriters) takeWork(team int64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.again[team] || o.ctx.Err() != nil {
		delete(o.again, team)
		return false
	}
	o.again[team] = false
	return true
}

func (o *outsideWriters) apply(team int64) error {
	wake := func() { o.db.events.Changed(team) }
	early := time.AfterFunc(rulesPatience, wake)
	err := o.write(o.ctx, team, urgent, func(tx *Tx) error {
		o.db.events.Outside(tx, team)
		return nil
	})
	early.Stop()
	wake()
	return err
}
