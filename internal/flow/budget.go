// Package flow bounds the memory that large requests and answers take while
// they are on their way, whatever the clients do. Small ones pass uncounted, so
// a steer never queues behind them.
package flow

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/teamboard/teamboard/internal/metrics"
)

// Budget is a number of bytes, of which one holder can have only a share.
type Budget struct {
	all   *semaphore.Weighted
	share int64
	held  prometheus.Gauge

	mu       sync.Mutex
	accounts map[int64]*account
}

type account struct {
	*semaphore.Weighted
	users int
}

// NewBudget returns a budget. Its stage names it in the metrics.
func NewBudget(stage string, total, share int64) *Budget {
	return &Budget{all: semaphore.NewWeighted(total), share: share, held: metrics.HeldBytes.WithLabelValues(stage), accounts: map[int64]*account{}}
}

// Take waits for size bytes until ctx ends. It returns the way to give them back, which works once, or nil if it got none.
// A holder queues for its own share first, so its backlog is in nobody else's way.
func (b *Budget) Take(ctx context.Context, holder, size int64) (release func()) {
	return b.take(holder, size, func(s *semaphore.Weighted) bool { return s.Acquire(ctx, size) == nil })
}

// TryTake is Take without the wait.
func (b *Budget) TryTake(holder, size int64) (release func()) {
	return b.take(holder, size, func(s *semaphore.Weighted) bool { return s.TryAcquire(size) })
}

func (b *Budget) take(holder, size int64, acquire func(*semaphore.Weighted) bool) func() {
	own := b.use(holder, 1)
	hasOwn := acquire(own.Weighted)
	if !hasOwn {
		b.use(holder, -1)
		return nil
	}
	hasShared := acquire(b.all)
	if !hasShared {
		own.Release(size)
		b.use(holder, -1)
		return nil
	}
	b.held.Add(float64(size))
	return sync.OnceFunc(func() {
		b.held.Sub(float64(size))
		b.all.Release(size)
		own.Release(size)
		b.use(holder, -1)
	})
}

// use keeps an account for as long as anyone uses it.
func (b *Budget) use(holder int64, more int) *account {
	b.mu.Lock()
	defer b.mu.Unlock()
	own := b.accounts[holder]
	if own == nil {
		own = &account{Weighted: semaphore.NewWeighted(b.share)}
		b.accounts[holder] = own
	}
	own.users += more
	if own.users == 0 {
		delete(b.accounts, holder)
	}
	return own
}
