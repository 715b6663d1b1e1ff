package call

import (
	"sync"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// slotHolder is whom a sleeping wait counts against: a member, or else a token.
// Observers count apart from their member, so that neither can shut out the other.
type slotHolder struct {
	token, member int64
	observing     bool
	alerts        bool // waits for alerts count apart
	streaming     bool // and so do event streams
}

// slots counts the waits that sleep on this server.
type slots struct {
	mu    sync.Mutex
	taken map[slotHolder]int
}

func (s *slots) take(holder slotHolder, limit int) (free func(), ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken[holder] >= limit {
		return nil, false
	}
	if s.taken == nil {
		s.taken = map[slotHolder]int{}
	}
	s.taken[holder]++
	return func() { s.free(holder) }, true
}

func (s *slots) free(holder slotHolder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[holder]--
	if s.taken[holder] == 0 {
		delete(s.taken, holder)
	}
}

func (c *call) takeSlot() error {
	if c.freeSlot != nil {
		return nil
	}
	holder := slotHolder{token: c.Token().ID}
	limit := wire.MaxParkedPerToken
	if c.actor.IsMember() {
		holder = slotHolder{member: c.actor.ID, observing: c.request.Observe}
		limit = wire.MaxParked
	}
	free, ok := c.service.slots.take(holder, limit)
	if !ok {
		return fault.New(fault.TooMany,
			"You have %d waits parked, which is the limit. Let one end; a safe_wait can hold many conditions.", limit)
	}
	c.freeSlot = free
	return nil
}

func (c *call) releaseSlot() {
	if c.freeSlot != nil {
		c.freeSlot()
	}
}

func (c *call) KeepPlace(tx *db.Tx) error {
	err := c.takeSlot()
	if err != nil || !c.isMember() {
		return err
	}
	return c.service.presence.CheckRoom(tx, c.actor)
}
