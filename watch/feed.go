package watch

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// mostSorted is how many new changes are worth sorting out. Past it, everyone looks for themselves.
const mostSorted = 1000

// feed is a team that has subscribers.
type feed struct {
	store *db.DB
	team  int64
	memo  memo

	mu        sync.Mutex
	subs      map[*Subscription]struct{}
	changedAt time.Time // when the log may have grown, if it has not been read since; else zero
	reading   bool      // a goroutine runs readUntilCurrent
	guessed   bool      // a waiter has been woken without a read
}

// changed does not block.
func (f *feed) changed() {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	// A lone waiter is likely to want the first change, and its own look costs no more than ours.
	if len(f.subs) == 1 && !f.guessed {
		f.guessed = true
		for s := range f.subs {
			s.wake(&now)
		}
		return
	}
	if f.changedAt.IsZero() {
		f.changedAt = now
	}
	if !f.reading {
		f.reading = true
		go f.readUntilCurrent()
	}
}

func (f *feed) startOver() {
	f.memo.forget()
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.subs {
		s.seen = 0
		s.wake(nil)
	}
}

func (f *feed) readUntilCurrent() {
	for {
		round, found := f.beginRound()
		if !found {
			return
		}
		if round.from == nobodyToSortFor {
			continue
		}
		var changes []*Change
		err := f.store.Read(context.Background(), func(tx *db.Tx) error {
			changes = After(tx, f.team, round.from, mostSorted)
			return nil
		})
		f.offer(round, changes, err == nil && len(changes) < mostSorted)
	}
}

// round is one read of the log.
type round struct {
	from  int64 // the revision that the subscriber furthest behind has seen
	heard *time.Time
}

const nobodyToSortFor = math.MaxInt64

// beginRound wakes those for whom there is nothing to sort out. If the log has not changed, the reading ends.
func (f *feed) beginRound() (r round, found bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changedAt.IsZero() {
		f.reading = false
		return r, false
	}
	r = round{from: nobodyToSortFor, heard: new(f.changedAt)}
	f.changedAt = time.Time{}
	for s := range f.subs {
		if s.wants == nil || s.seen == 0 {
			s.wake(r.heard)
		} else {
			r.from = min(r.from, s.seen)
		}
	}
	return r, true
}

// offer wakes those who want one of the changes. Unless they are complete, it wakes everyone.
func (f *feed) offer(r round, changes []*Change, complete bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.subs {
		switch {
		case s.wants == nil || s.seen == 0:
			// It was woken as the round began, or its look began after the commit.
		case !complete || s.seen < r.from:
			// The second has just ended a look at an older snapshot than the round allowed for.
			s.wake(r.heard)
		case s.kept != nil:
			s.keep(changes)
		case len(changes) > 0:
			isWanted := func(c *Change) bool { return c.Rev > s.seen && s.wants(c) }
			if slices.ContainsFunc(changes, isWanted) {
				s.wake(r.heard)
			}
			s.seen = max(s.seen, changes[len(changes)-1].Rev)
		}
	}
}
