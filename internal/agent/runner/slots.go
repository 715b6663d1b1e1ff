package runner

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/sleep"
)

// deadlockCheck is how often the holders of the slots are looked at while a member is queued.
// No event tells that an agent has parked.
const deadlockCheck = time.Second

// slots limits how many agents work at once. A text agent holds a slot while its process runs, and a
// live one during each turn.
type slots struct {
	limit  int
	queued signal

	mu      sync.Mutex
	holders map[*slot]bool
	queue   []*slot
}

// slot is one member's place: first in the queue, then at work.
type slot struct {
	slots   *slots
	member  *member
	granted chan struct{}
	// workingSince is zero while the agent is being started, when its status is still the old one.
	workingSince time.Time
}

func newSlots(limit int) *slots {
	return &slots{limit: limit, queued: newSignal(), holders: map[*slot]bool{}}
}

// request joins the queue. The caller must release the slot, whether or not it was granted.
func (s *slots) request(m *member) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	requested := &slot{slots: s, member: m, granted: make(chan struct{})}
	s.queue = append(s.queue, requested)
	s.fill()
	s.queued.raise()
	return requested
}

// fill needs s.mu held.
func (s *slots) fill() {
	for len(s.queue) > 0 && len(s.holders) < s.limit {
		s.grant(s.queue[0])
	}
}

// grant needs s.mu held.
func (s *slots) grant(to *slot) {
	if at := slices.Index(s.queue, to); at >= 0 {
		s.queue = slices.Delete(s.queue, at, at+1)
		s.holders[to] = true
		close(to.granted)
	}
}

// seize grants the slot now, over the limit if need be.
func (sl *slot) seize() {
	sl.slots.mu.Lock()
	defer sl.slots.mu.Unlock()
	sl.slots.grant(sl)
}

func (sl *slot) isGranted() bool {
	sl.slots.mu.Lock()
	defer sl.slots.mu.Unlock()
	return sl.slots.holders[sl]
}

// beginWork says that from now on the member's status and presence are its agent's.
func (sl *slot) beginWork() {
	sl.slots.mu.Lock()
	defer sl.slots.mu.Unlock()
	sl.workingSince = time.Now()
}

// release gives up the slot or the place in the queue. It may be called again.
func (sl *slot) release() {
	s := sl.slots
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.holders, sl)
	s.queue = slices.DeleteFunc(s.queue, func(other *slot) bool { return other == sl })
	s.fill()
}

// preventDeadlock lets a queued member start whenever no holder is working, since they may all be waiting for it.
func (s *slots) preventDeadlock(ctx context.Context) {
	for s.queued.wait(ctx) {
		for s.first() != nil && sleep.For(ctx, deadlockCheck) {
			if next := s.first(); next != nil && s.allRest(ctx) {
				next.member.log.Info("starting over the limit, since every running agent waits", "max_agents", s.limit)
				next.seize()
			}
		}
	}
}

func (s *slots) first() *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return nil
	}
	return s.queue[0]
}

func (s *slots) allRest(ctx context.Context) bool {
	s.mu.Lock()
	holders := slices.Collect(maps.Keys(s.holders))
	// The server may take a moment to see that the runner no longer waits on a new holder's behalf.
	starting := slices.ContainsFunc(holders, func(holder *slot) bool {
		return holder.workingSince.IsZero() || time.Since(holder.workingSince) < deadlockCheck/2
	})
	s.mu.Unlock()
	if starting {
		return false
	}
	looked := map[*team]bool{}
	for _, holder := range holders {
		m := holder.member
		if !looked[m.team] {
			looked[m.team] = true
			err := m.look(ctx)
			if err != nil {
				return false
			}
		}
		if state := m.current(); state.Status != wire.MemberIdle && state.Presence == wire.PresenceActive {
			return false
		}
	}
	return true
}
