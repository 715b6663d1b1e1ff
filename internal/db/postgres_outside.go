package db

import (
	"context"
	"sync"
	"time"
)

// settlePatience is how long a wake-up waits for the rules that follow from another program's write.
const settlePatience = 250 * time.Millisecond

// settler takes in other programs' commits. That needs the team's lock, which the
// program may hold again, so each team has a goroutine of its own while there is work.
type settler struct {
	*postgres
	ctx context.Context

	mu    sync.Mutex
	again map[int64]bool // has the teams that are being settled
}

func (s *settler) add(team int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, running := s.again[team]
	if s.again[team] = true; !running {
		s.db.running.Go(func() { s.settle(team) })
	}
}

func (s *settler) take(team int64) (again bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if again, s.again[team] = s.again[team] && s.ctx.Err() == nil, false; !again {
		delete(s.again, team)
	}
	return again
}

func (s *settler) settle(team int64) {
	wake := func() { s.db.events.Changed(team) }
	for s.take(team) {
		impatient := time.AfterFunc(settlePatience, wake)
		err := s.write(team, urgent, func(tx *Tx) error {
			s.db.events.Outside(tx, team)
			return nil
		})
		impatient.Stop()
		wake()
		if err != nil {
			s.add(team)
			time.Sleep(reconnectAfter)
		}
	}
}
