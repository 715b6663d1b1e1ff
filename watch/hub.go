package watch

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/sleep"
)

// Hub wakes the subscribers of a team when its log grows. It reads the new
// changes once, and wakes only those whom one concerns. A wake-up carries no
// data, so one too many is harmless.
type Hub struct {
	store *db.DB

	mu    sync.Mutex
	feeds map[int64]*feed // has only the teams with subscribers
}

// Subscription is one waiter's place in a [Hub].
type Subscription struct {
	// Wake gets a value when the waiter should look again.
	Wake chan struct{}

	hub   *Hub
	feed  *feed
	wants func(*Change) bool
	// seen is the revision up to which no change is left to offer. It is 0 while that is not known,
	// as before the first look has ended. The feed's mutex guards it.
	seen  int64
	kept  *KeptChanges // nil unless Keep has been called; the feed's mutex guards it too
	heard atomic.Pointer[time.Time]
}

// NewHub returns a hub with no subscribers.
func NewHub(store *db.DB) *Hub { return &Hub{store: store, feeds: map[int64]*feed{}} }

// Subscribe must come before the first look. With nil for wants, every commit wakes.
func (h *Hub) Subscribe(team int64, wants func(*Change) bool) *Subscription {
	return h.subscribe(team, wants, make(chan struct{}, 1))
}

// Also makes every announcement of another id wake the same waiter. Both subscriptions must be closed.
func (s *Subscription) Also(id int64) *Subscription { return s.hub.subscribe(id, nil, s.Wake) }

func (h *Hub) subscribe(team int64, wants func(*Change) bool, wake chan struct{}) *Subscription {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := h.feeds[team]
	if f == nil {
		f = &feed{store: h.store, team: team, subs: map[*Subscription]struct{}{}}
		h.feeds[team] = f
	}
	s := &Subscription{Wake: wake, hub: h, feed: f, wants: wants}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.subs[s] = struct{}{}
	return s
}

// Changed says that a team's log may have grown.
func (h *Hub) Changed(team int64) {
	h.mu.Lock()
	feeds := [...]*feed{h.feeds[team], h.feeds[db.AnyTeam]}
	h.mu.Unlock()
	for _, f := range feeds {
		if f != nil {
			f.changed()
		}
	}
}

// Sweep is Changed for every team.
func (h *Hub) Sweep() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		f.changed()
	}
}

// WakeAll wakes every subscriber, for what leaves no trace in a log. It also forgets
// all revisions: a database that has failed over may number other changes with them.
func (h *Hub) WakeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, f := range h.feeds {
		f.startOver()
	}
}

// Seen says that the waiter's latest look was at the log up to rev.
func (s *Subscription) Seen(rev int64) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if s.kept != nil {
		rev = max(rev, s.seen) // what the hub has sorted during the look has been kept
	}
	s.seen = rev
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	_, wasOpen := s.feed.subs[s]
	delete(s.feed.subs, s)
	// Closed a second time, it would remove the feed of whoever has subscribed since.
	if wasOpen && len(s.feed.subs) == 0 {
		delete(s.hub.feeds, s.feed.team)
	}
}

// Heard returns when the hub heard of the first commit that has woken
// the waiter since it last asked, or the zero time if none has.
func (s *Subscription) Heard() time.Time {
	heard := s.heard.Swap(nil)
	if heard == nil {
		return time.Time{}
	}
	return *heard
}

// wake has the waiter look. It needs the feed's mutex held.
func (s *Subscription) wake(heard *time.Time) {
	s.heard.CompareAndSwap(nil, heard)
	if s.kept != nil {
		s.kept.MustLook = true
	}
	s.signal()
}

func (s *Subscription) signal() { sleep.Wake(s.Wake) }
