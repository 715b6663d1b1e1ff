package db

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// flushBatch bounds how long bookkeeping keeps the writer from real writes.
	flushBatch = 200
	flushRetry = time.Second
)

// Slot names the row that a deferred statement writes.
type Slot struct {
	Table string
	ID    int64
	Name  string
}

type statement struct {
	query string
	args  []any
}

// deferred is bookkeeping that reads produce, such as signs of life. Writing
// it at once would make every read a commit. A crash loses the last of it.
type deferred struct {
	flushing sync.Mutex

	mu      sync.Mutex
	pending map[Slot]*statement
	timer   *time.Timer
	due     time.Time
}

// Defer runs a statement within the given time, unless another takes its slot
// first. It takes no team's lock and wakes nobody.
func (d *DB) Defer(slot Slot, within time.Duration, query string, args ...any) {
	d.deferred.mu.Lock()
	defer d.deferred.mu.Unlock()
	if d.deferred.pending == nil {
		d.deferred.pending = map[Slot]*statement{}
	}
	d.deferred.pending[slot] = &statement{query, args}
	d.flushWithin(within)
}

// Deferred returns the arguments of the statement that waits in slot, or nil.
// A snapshot begun after a nil answer has every earlier one.
func (d *DB) Deferred(slot Slot) []any {
	d.deferred.mu.Lock()
	defer d.deferred.mu.Unlock()
	if waiting := d.deferred.pending[slot]; waiting != nil {
		return waiting.args
	}
	return nil
}

// Publish shows the deferred statements to the other servers, if there can be any.
func (d *DB) Publish() {
	if d.shared {
		d.Flush()
	}
}

// Flush runs the deferred statements now. Those that fail are tried again later.
func (d *DB) Flush() {
	q := &d.deferred
	q.flushing.Lock()
	defer q.flushing.Unlock()
	q.mu.Lock()
	taken := maps.Clone(q.pending)
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
	q.mu.Unlock()

	// Servers that lock rows in one order cannot deadlock.
	slots := slices.SortedFunc(maps.Keys(taken), func(a, b Slot) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name))
	})
	for batch := range slices.Chunk(slots, flushBatch) {
		statements := make([]*statement, len(batch))
		for i, slot := range batch {
			statements[i] = taken[slot]
		}
		err := d.engine.jot(statements)
		q.mu.Lock()
		if err != nil {
			d.flushWithin(flushRetry)
			q.mu.Unlock()
			return
		}
		for _, slot := range batch {
			if q.pending[slot] == taken[slot] {
				delete(q.pending, slot)
			}
		}
		q.mu.Unlock()
	}
}

func (d *DB) flushWithin(within time.Duration) {
	q := &d.deferred
	due := time.Now().Add(within)
	switch {
	case q.timer == nil:
		q.timer, q.due = time.AfterFunc(within, d.Flush), due
	case due.Before(q.due):
		q.timer.Reset(within)
		q.due = due
	}
}
