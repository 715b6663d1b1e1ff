package safewait

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// firstLookLimit bounds how long a slow source can hold up a condition that is
// met at once.
const firstLookLimit = time.Second

// Condition blocks until it is met and returns its value. It must return
// promptly once ctx ends.
type Condition[T any] func(ctx context.Context) (T, error)

// Receive returns a condition that is met by the next value on ch, or by ch
// being closed.
func Receive[T any](ch <-chan T) Condition[T] {
	return func(ctx context.Context) (value T, err error) {
		select {
		case value = <-ch:
			return value, nil
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}

// Result says how a [Wait] ended. Whatever the reason, it holds all that had
// happened by then, so a value that a condition took is never lost.
type Result[T any] struct {
	Reason Reason
	Value  T         // of the first condition to be met
	Met    map[int]T // the value of each condition that was met, by position
	Steers []Message // now delivered
}

// Wait blocks until a condition is met, a steer or question arrives, or the
// timeout passes. If several hold, the reason is the first in the order of
// [State.Reason]. With nil steers it is a plain race; with no condition, a
// sleep that a steer can end. A timeout of zero or less never passes.
//
// If ctx ends, or a condition or the source fails, Wait returns that error and
// delivers no steer. Every goroutine that it started has ended when it returns.
func Wait[T any](ctx context.Context, timeout time.Duration, steers Source, conditions ...Condition[T]) (Result[T], error) {
	r := race[T]{wake: make(chan struct{}, 1)}
	racing, stop := context.WithCancel(ctx)
	defer stop()
	var racers sync.WaitGroup
	for i, condition := range conditions {
		racers.Go(func() {
			value, err := condition(racing)
			r.finish(racing, err, func() { r.meet(i, value) })
		})
	}
	if steers != nil {
		racers.Go(func() {
			found, err := nextSteers(ctx, racing, timeout, steers)
			if errors.Is(err, ErrClosed) {
				r.finish(racing, nil, func() { r.state.Closed = true })
				return
			}
			r.finish(racing, err, func() { r.hear(found) })
		})
	}
	_, err := Loop(ctx, timeout, r.wake, r.look)
	stop()
	racers.Wait()

	if err != nil {
		r.result.Steers = nil
		return r.result, err
	}
	r.result.Reason = r.state.Reason()
	if len(r.result.Steers) > 0 {
		// A receipt that fails only makes the steer come again.
		_ = steers.Delivered(ctx, idsOf(r.result.Steers)...)
	}
	return r.result, nil
}

// nextSteers looks once before it watches, and the end of the race does not cut
// that look short. Otherwise a loop whose conditions are always met at once
// would never hear a remote source.
func nextSteers(ctx, racing context.Context, timeout time.Duration, steers Source) ([]Message, error) {
	limit := firstLookLimit
	if timeout > 0 {
		limit = min(limit, timeout)
	}
	looking, stop := context.WithTimeout(ctx, limit)
	defer stop()
	q := Query{Modes: []Mode{ModeSteer, ModeQuestion}}
	found, err := steers.Peek(looking, q)
	if len(found) > 0 || err != nil && looking.Err() == nil {
		return found, err
	}
	q.Watch = true
	return steers.Peek(racing, q)
}

// race gathers what the goroutines of one Wait have found.
type race[T any] struct {
	wake chan struct{}

	mu     sync.Mutex
	state  State
	result Result[T]
	err    error
}

// finish records the end of one racer. Failing after the race is over is how a
// racer normally stops, so that is no error.
func (r *race[T]) finish(racing context.Context, err error, record func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		record()
	} else if racing.Err() == nil && r.err == nil {
		r.err = err
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *race[T]) meet(position int, value T) {
	if !r.state.Met {
		r.state.Met, r.result.Value, r.result.Met = true, value, map[int]T{}
	}
	r.result.Met[position] = value
}

func (r *race[T]) hear(steers []Message) {
	r.result.Steers = steers
	r.state.Notice = slices.ContainsFunc(steers, Message.isNotice)
	r.state.Steer = slices.ContainsFunc(steers, func(m Message) bool { return !m.isNotice() })
}

func (r *race[T]) look(expired bool) (Reason, time.Time, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state.Expired = expired
	return r.state.Reason(), time.Time{}, r.err
}
