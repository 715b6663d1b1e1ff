// Package ledger checks that every write was seen, exactly once, by each of
// its readers, so that a fast wrong run fails. It also times each write.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Ledger follows writes by their values, which must differ from each other.
// It is safe for concurrent use.
type Ledger struct {
	readers int

	mu      sync.Mutex
	writes  map[string]*write
	delays  []time.Duration
	failure error
	failed  chan struct{}
}

type write struct {
	sent     time.Time
	seenBy   []bool
	missing  int
	complete chan struct{}
}

// New returns a ledger whose readers are numbered from 0.
func New(readers int) *Ledger {
	return &Ledger{readers: readers, writes: map[string]*write{}, failed: make(chan struct{})}
}

// Sending starts the clock of a write. Call it just before sending.
func (l *Ledger) Sending(value string) {
	w := &write{seenBy: make([]bool, l.readers), missing: l.readers, complete: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.writes[value] != nil {
		l.fail(fmt.Errorf("%q was written twice", value))
	}
	l.writes[value] = w
	w.sent = time.Now()
}

// Saw notes that a reader holds a value. The channel closes once all do.
func (l *Ledger) Saw(reader int, value string) <-chan struct{} {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.writes[value]
	switch {
	case w == nil:
		l.fail(fmt.Errorf("reader %d saw %q, which was not written", reader, value))
		return l.failed
	case w.seenBy[reader]:
		l.fail(fmt.Errorf("reader %d saw %q twice", reader, value))
		return l.failed
	}
	w.seenBy[reader] = true
	if w.missing--; w.missing == 0 {
		l.delays = append(l.delays, now.Sub(w.sent))
		close(w.complete)
	}
	return w.complete
}

// Fail notes that a reader broke, so that Settle need not wait for it.
func (l *Ledger) Fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fail(err)
}

func (l *Ledger) fail(err error) {
	if l.failure == nil {
		l.failure = err
		close(l.failed)
	}
}

// Settle waits until each reader has seen each write. It returns, for the
// writes since the last call, the time from sending to the last reader.
// Call it while nobody writes.
func (l *Ledger) Settle(ctx context.Context) ([]time.Duration, error) {
	for _, w := range l.open() {
		select {
		case <-w.complete:
		case <-l.failed:
		case <-ctx.Done():
		}
	}
	return l.Verify()
}

// Verify is Settle without the wait, for readers that have finished.
func (l *Ledger) Verify() ([]time.Duration, error) {
	unseen := l.open()
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.failure
	for value, w := range unseen {
		err = errors.Join(err, fmt.Errorf("%d of %d writes were not seen; %d of %d readers lack %q",
			len(unseen), len(l.writes), w.missing, l.readers, value))
		break
	}
	delays := l.delays
	l.delays = nil
	return delays, err
}

func (l *Ledger) open() map[string]*write {
	l.mu.Lock()
	defer l.mu.Unlock()
	open := map[string]*write{}
	for value, w := range l.writes {
		if w.missing > 0 {
			open[value] = w
		}
	}
	return open
}
