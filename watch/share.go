package watch

import (
	"sync"

	"github.com/teamboard/teamboard/internal/db"
)

const mostShared = 32

// memo holds what has been read at a team's latest revision.
type memo struct {
	mu      sync.Mutex
	rev     int64
	results map[any]*shared
}

type shared struct {
	once  sync.Once
	value any
}

// Share lets the waiters that one change has woken share one read. What read
// returns must follow from key and the team's state at rev alone, and nobody
// may change it. With a nil s, Share just calls read.
func Share[T any](s *Subscription, tx *db.Tx, rev int64, key any, read func() T) T {
	if s == nil || tx.Writable() {
		return read()
	}
	result := s.feed.memo.entry(rev, key)
	result.once.Do(func() {
		value := read()
		if !tx.Failed() {
			result.value = value
		}
	})
	if value, ok := result.value.(T); ok {
		return value
	}
	return read()
}

func (m *memo) entry(rev int64, key any) *shared {
	m.mu.Lock()
	defer m.mu.Unlock()
	if rev > m.rev {
		m.rev = rev
		m.results = map[any]*shared{}
	}
	if known := m.results[key]; known != nil && rev == m.rev {
		return known
	}
	result := &shared{}
	if rev == m.rev && len(m.results) < mostShared {
		m.results[key] = result
	}
	return result
}

func (m *memo) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.rev = 0
	m.results = map[any]*shared{}
}
