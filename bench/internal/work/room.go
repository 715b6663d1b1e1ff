package work

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/bench/internal/ledger"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	// breath lets a watcher park again before the next write.
	breath = 2 * time.Millisecond
	// lostAfter is how long a write may stay unseen.
	lostAfter = 30 * time.Second
)

// room is a space in which agent 0 writes and all the others watch.
type room struct {
	space    system.Space
	writer   system.Writer
	watchers int
	ledger   *ledger.Ledger
	// patient watchers wait until all have seen a write before they ask for
	// the next, as agents do that first think about it.
	patient atomic.Bool
}

func newRoom(ctx context.Context, sys system.System, name string, watchers int) (*room, error) {
	space, err := sys.Space(ctx, name, 1+watchers)
	if err != nil {
		return nil, err
	}
	r := &room{space: space, watchers: watchers, ledger: ledger.New(watchers)}
	if r.writer, err = space.Writer(ctx, 0); err != nil {
		return nil, err
	}
	err = parallel(watchers, func(reader int) error {
		next, err := space.Watcher(ctx, 1+reader)
		if err == nil {
			go r.watch(ctx, reader, next)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r, r.parked(ctx)
}

func (r *room) watch(ctx context.Context, reader int, next system.Watcher) {
	for ctx.Err() == nil {
		values, err := next(ctx)
		if err != nil {
			r.ledger.Fail(err)
			return
		}
		for _, value := range values {
			if seenByAll := r.ledger.Saw(reader, value); r.patient.Load() {
				select {
				case <-seenByAll:
				case <-ctx.Done():
				}
			}
		}
	}
}

func (r *room) parked(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lostAfter)
	defer cancel()
	return r.space.Parked(ctx, r.watchers)
}

// sender sends a value to a room's watchers.
type sender func(ctx context.Context, w system.Writer, value string) error

func overwrite(ctx context.Context, w system.Writer, value string) error {
	return w.Put(ctx, "key", value)
}

// newKey is for writes that may pass a watcher by: changes to one key merge.
func newKey(ctx context.Context, w system.Writer, value string) error {
	return w.Put(ctx, "k"+value[len(value)-9:], value)
}

func steerFirst(ctx context.Context, w system.Writer, value string) error {
	return system.Steer(ctx, w, 1, value)
}

func (r *room) send(ctx context.Context, send sender) error {
	value := system.NewValue()
	r.ledger.Sending(value)
	return send(ctx, r.writer, value)
}

func (r *room) settle(ctx context.Context) ([]time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, lostAfter)
	defer cancel()
	return r.ledger.Settle(ctx)
}

// ping sends one value and returns the time until the last watcher held it.
func (r *room) ping(ctx context.Context, send sender) ([]time.Duration, error) {
	if err := r.send(ctx, send); err != nil {
		return nil, err
	}
	return r.settle(ctx)
}

// pings sends one value after another for that long.
func (r *room) pings(ctx context.Context, send sender, length time.Duration) ([]time.Duration, error) {
	var all []time.Duration
	err := repeat(length, func() error {
		began := time.Now()
		delays, err := r.ping(ctx, send)
		all = append(all, delays...)
		// To park again after a steer takes two more commits, its receipt and its ack, so a slow disk needs longer.
		time.Sleep(max(breath, 2*time.Since(began)))
		return err
	})
	return all, err
}

// parallel does n steps of a set-up, several at a time.
func parallel(n int, step func(i int) error) error {
	steps, failed := errgroup.WithContext(context.Background())
	steps.SetLimit(32)
	for i := 0; i < n && failed.Err() == nil; i++ {
		steps.Go(func() error { return step(i) })
	}
	return steps.Wait()
}
