package db

import (
	"maps"
	"slices"
	"sync"

	"github.com/teamboard/teamboard/internal/sleep"
)

// idSet gathers ids for a goroutine that handles them in batches.
type idSet struct {
	// filled, if it is set, holds a value once an id has been added.
	filled chan struct{}

	mu  sync.Mutex
	ids map[int64]bool
}

func (s *idSet) add(ids ...int64) {
	if len(ids) == 0 {
		return
	}
	s.mu.Lock()
	if s.ids == nil {
		s.ids = map[int64]bool{}
	}
	for _, id := range ids {
		s.ids[id] = true
	}
	s.mu.Unlock()
	sleep.Wake(s.filled)
}

func (s *idSet) take() []int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	ids := slices.Sorted(maps.Keys(s.ids))
	clear(s.ids)
	return ids
}
