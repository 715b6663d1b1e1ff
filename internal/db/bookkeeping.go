package db

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// flushBatch bounds how long bookkeeping keeps the writer from real writes.
	flushBatch = 200
	flushRetry = time.Second
)

// Record is bookkeeping that a read produces, such as a sign of life. Storing it at once would
// make every read a commit, so it is stored a moment later, and a crash loses the last of it.
type Record interface {
	// Slot names the row that the record writes. A later record for that row takes its place.
	Slot() Slot
	// Statement stores the record. It may run twice.
	Statement() Statement
}

// Slot names a row.
type Slot struct {
	Table string
	ID    int64
	Name  string
}

// Statement is a query with its arguments.
type Statement struct {
	Query string
	Args  []any
}

// SQL returns a statement.
func SQL(query string, args ...any) Statement { return Statement{Query: query, Args: args} }

// bookkeeping holds the records that are yet to be stored.
type bookkeeping struct {
	flushing *semaphore.Weighted // one flush at a time, or an older record could be stored last

	mu      sync.Mutex
	pending map[Slot]*Record // the pointer tells a record from the one that has replaced it
	timer   *time.Timer
	due     time.Time
	closed  bool
}

// StoreLater stores a record within the given time. It takes no team's lock and wakes nobody.
func (d *DB) StoreLater(record Record, within time.Duration) {
	b := &d.bookkeeping
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending[record.Slot()] = &record
	d.flushWithin(within)
}

// Unstored returns the record that waits for a slot, or the zero value if none does.
// A snapshot begun after that answer has every earlier record.
func Unstored[R Record](d *DB, slot Slot) R {
	b := &d.bookkeeping
	b.mu.Lock()
	defer b.mu.Unlock()
	var record R
	if waiting := b.pending[slot]; waiting != nil {
		record, _ = (*waiting).(R)
	}
	return record
}

// Publish shows the waiting records to the other servers, if there can be any.
func (d *DB) Publish() {
	if d.shared {
		d.flush(briefPatience)
	}
}

// Flush stores the waiting records now. Those that fail are tried again later.
func (d *DB) Flush() { d.flush(transactionPatience) }

func (d *DB) flush(patience time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := d.storePending(ctx); err != nil {
		d.bookkeeping.mu.Lock()
		defer d.bookkeeping.mu.Unlock()
		d.flushWithin(flushRetry)
	}
}

func (d *DB) storePending(ctx context.Context) error {
	b := &d.bookkeeping
	records, err := b.beginFlush(ctx)
	if err != nil {
		return err
	}
	defer b.flushing.Release(1)

	// Servers that lock rows in one order cannot deadlock.
	slots := slices.SortedFunc(maps.Keys(records), func(a, b Slot) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Name, b.Name))
	})
	for batch := range slices.Chunk(slots, flushBatch) {
		statements := make([]Statement, len(batch))
		for i, slot := range batch {
			statements[i] = (*records[slot]).Statement()
		}
		if err := d.engine.writeUnsynced(ctx, statements); err != nil {
			return err
		}
		b.forgetStored(batch, records)
	}
	return nil
}

// beginFlush waits for any other flush, and returns the records to store.
func (b *bookkeeping) beginFlush(ctx context.Context) (map[Slot]*Record, error) {
	err := b.flushing.Acquire(ctx, 1)
	b.mu.Lock()
	defer b.mu.Unlock()
	// The timer may be what has called, so it is spent even if the wait failed.
	if b.timer != nil {
		b.timer.Stop()
		b.timer = nil
	}
	if err != nil {
		return nil, err
	}
	return maps.Clone(b.pending), nil
}

func (b *bookkeeping) forgetStored(slots []Slot, stored map[Slot]*Record) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, slot := range slots {
		if b.pending[slot] == stored[slot] {
			delete(b.pending, slot)
		}
	}
}

// flushWithin needs the mutex held.
func (d *DB) flushWithin(within time.Duration) {
	b := &d.bookkeeping
	due := time.Now().Add(within)
	switch {
	case b.closed:
	case b.timer == nil:
		b.timer = time.AfterFunc(within, d.Flush)
		b.due = due
	case due.Before(b.due):
		b.timer.Reset(within)
		b.due = due
	}
}

// closeBookkeeping flushes for the last time.
func (d *DB) closeBookkeeping() {
	d.bookkeeping.mu.Lock()
	d.bookkeeping.closed = true
	d.bookkeeping.mu.Unlock()
	d.flush(briefPatience)
}
