package watch

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// tailLimit is how many new changes are worth sorting out. Past it, everyone looks for themselves.
const tailLimit = 1000

// Hub wakes the subscribers of a team when its log grows. It reads the new
// changes once, and wakes only those whom one concerns. A wake-up carries no
// data, so one too many is harmless.
type Hub struct {
	store *db.DB
	mu    sync.Mutex
	feeds map[int64]*feed
}

// feed is a team that has subscribers.
type feed struct {
	team int64
	memo memo

	mu      sync.Mutex
	subs    map[*Subscription]struct{}
	dirty   bool // the log may have grown since the tail began
	tailing bool
	guessed bool      // a waiter has been woken without the tail
	dirtied time.Time // when dirty was set
}

// Subscription is one waiter's place in a [Hub].
type Subscription struct {
	// Wake gets a value when the waiter should look again.
	Wake chan struct{}

	hub   *Hub
	feed  *feed
	wants func(*Change) bool
	seen  int64 // under feed.mu; 0 until the first look has ended
	heard atomic.Pointer[time.Time]
}

// NewHub returns a hub with no subscribers.
func NewHub(store *db.DB) *Hub { return &Hub{store: store, feeds: map[int64]*feed{}} }

// Subscribe must come before the first look. With nil for wants, every commit wakes.
func (h *Hub) Subscribe(team int64, wants func(*Change) bool) *Subscription {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[team]
	if f == nil {
		f = &feed{team: team, subs: map[*Subscription]struct{}{}}
		h.feeds[team] = f
	}
	s := &Subscription{Wake: make(chan struct{}, 1), hub: h, feed: f, wants: wants}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subs[s] = struct{}{}
	return s
}

// Seen says that the waiter has looked at the log up to rev.
func (s *Subscription) Seen(rev int64) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.seen = max(s.seen, rev)
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if delete(s.feed.subs, s); len(s.feed.subs) == 0 {
		delete(s.hub.feeds, s.feed.team)
	}
}

// Heard returns when the hub heard of the first commit that has woken the waiter since it last asked, or the zero time.
func (s *Subscription) Heard() time.Time {
	if heard := s.heard.Swap(nil); heard != nil {
		return *heard
	}
	return time.Time{}
}

func (s *Subscription) wake(heard *time.Time) {
	s.heard.CompareAndSwap(nil, heard)
	select {
	case s.Wake <- struct{}{}:
	default:
	}
}

// Changed says that a team's log may have grown.
func (h *Hub) Changed(team int64) {
	h.mu.Lock()
	feeds := [...]*feed{h.feeds[team], h.feeds[db.AnyTeam]}
	h.mu.Unlock()
	for _, f := range feeds {
		if f != nil {
			h.tailSoon(f)
		}
	}
}

// Sweep is Changed for every team.
func (h *Hub) Sweep() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		h.tailSoon(f)
	}
}

// WakeAll wakes every subscriber, for what leaves no trace in a log.
func (h *Hub) WakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		f.mu.Lock()
		for s := range f.subs {
			s.wake(nil)
		}
		f.mu.Unlock()
	}
}

func (h *Hub) tailSoon(f *feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// A lone waiter is likely to want the first change, and its own look costs no more than the tail.
	if len(f.subs) == 1 && !f.guessed {
		f.guessed = true
		for s := range f.subs {
			s.wake(new(time.Now()))
		}
		return
	}
	if !f.dirty {
		f.dirtied = time.Now()
	}
	if f.dirty = true; !f.tailing {
		f.tailing = true
		go h.tail(f)
	}
}

func (h *Hub) tail(f *feed) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.dirty {
		f.dirty = false
		from, heard := int64(math.MaxInt64), f.dirtied
		for s := range f.subs {
			if s.wants == nil || s.seen == 0 {
				s.wake(&heard)
			} else {
				from = min(from, s.seen)
			}
		}
		if from == math.MaxInt64 {
			continue
		}
		f.mu.Unlock()
		var changes []*Change
		err := h.store.Read(context.TODO(), func(tx *db.Tx) error {
			changes = After(tx, f.team, from, tailLimit)
			return nil
		})
		f.mu.Lock()
		for s := range f.subs {
			switch {
			case s.wants == nil || s.seen < from: // woken above, or its first look came after the commit
			case err != nil || len(changes) == tailLimit:
				s.wake(&heard)
			default:
				s.offer(changes, &heard)
			}
		}
	}
	f.tailing = false
}

func (s *Subscription) offer(changes []*Change, heard *time.Time) {
	for _, c := range changes {
		if c.Rev > s.seen && s.wants(c) {
			s.wake(heard)
			break
		}
	}
	if len(changes) > 0 {
		s.seen = max(s.seen, changes[len(changes)-1].Rev)
	}
}
