package db

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// writesBehind are the writes that go on after their call has been answered.
type writesBehind struct {
	running sync.WaitGroup

	mu     sync.Mutex
	byTeam map[int64][]chan struct{} // each is closed when its write has ended
	closed bool
}

// WriteBehind is WriteUrgent for a write whose loss is harmless, and that need
// not delay an answer. Whoever calls CatchUp afterwards sees it.
func (d *DB) WriteBehind(team int64, fn func(*Tx) error) {
	write := func() {
		if err := d.WriteUrgent(context.Background(), team, fn); err != nil {
			slog.Warn("could not record a receipt", "error", err)
		}
	}
	if d.shared { // The next call may go to another server, which could not wait for it.
		write()
		return
	}
	d.behind.start(team, write)
}

// CatchUp waits for the team's writes that WriteBehind has begun, unless they are held up.
func (d *DB) CatchUp(team int64) {
	begun := d.behind.of(team)
	if len(begun) == 0 {
		return
	}
	overdue := time.After(briefPatience)
	for _, done := range begun {
		select {
		case <-done:
		case <-overdue:
			return
		}
	}
}

func (w *writesBehind) start(team int64, write func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	if w.byTeam == nil {
		w.byTeam = map[int64][]chan struct{}{}
	}
	done := make(chan struct{})
	w.byTeam[team] = append(w.byTeam[team], done)
	w.running.Go(func() {
		write()
		close(done)
		w.forget(team, done)
	})
}

func (w *writesBehind) of(team int64) []chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.byTeam[team])
}

func (w *writesBehind) forget(team int64, done chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byTeam[team] = slices.DeleteFunc(w.byTeam[team], func(other chan struct{}) bool { return other == done })
	if len(w.byTeam[team]) == 0 {
		delete(w.byTeam, team)
	}
}

// close waits for the writes that have begun, and starts no more.
func (w *writesBehind) close() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.running.Wait()
}
