package runner

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/sleep"
)

// A lease is renewed after a quarter of its length. With no renewal the agent
// is asked to stop at three quarters, and is dead before the end. So it rides
// out any outage shorter than half a lease.
func renewAfter(length time.Duration) time.Duration { return length / 4 }
func stopAfter(length time.Duration) time.Duration  { return length * 3 / 4 }
func grace(length time.Duration) time.Duration      { return min(length/6, 5*time.Second) }

var errLeaseLost = errors.New("its lease was lost")

// lease is this runner's sole right to run one member.
type lease struct {
	held    context.Context // ends when the agent must stop
	renewed signal
	stopAt  atomic.Pointer[time.Time]
	release func()
}

// hasLapsed reports whether it has gone unrenewed for so long that the guard stops the agent.
func (l *lease) hasLapsed() bool { return passed(*l.stopAt.Load()) }

// takeLease takes the member's lease, and keeps renewing it until it is released.
func (m *member) takeLease(ctx context.Context) (*lease, error) {
	length := m.config.Lease
	l := &lease{renewed: newSignal()}
	renew := func(ctx context.Context) error {
		// One request that hangs must not use up the whole lease.
		ctx, cancel := context.WithTimeout(ctx, renewAfter(length))
		defer cancel()
		stopAt := time.Now().Add(stopAfter(length)) // counted from before the server's own count begins
		err := m.owner.client.Lease(ctx, m.name, m.holder, length)
		if err != nil {
			return err
		}
		l.stopAt.Store(&stopAt)
		l.renewed.raise()
		return nil
	}
	err := m.owner.persist(ctx, renew)
	if err != nil {
		return nil, err
	}

	// The lease outlasts ctx, because stopping the agent takes time.
	held, lose := context.WithCancelCause(context.WithoutCancel(ctx))
	l.held = held
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for sleep.For(held, renewAfter(length)) {
			inTime, cancel := context.WithDeadline(held, *l.stopAt.Load())
			err := m.owner.persist(inTime, renew)
			if err != nil {
				lose(fmt.Errorf("%w: %w", errLeaseLost, err))
			}
			cancel()
		}
	}()
	l.release = func() {
		lose(nil)
		<-ended
		m.releaseLease(ctx)
	}
	return l, nil
}

func (m *member) releaseLease(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = m.owner.client.Lease(ctx, m.name, m.holder, 0) // if this fails it runs out
}

// probeLease fails if another runner holds the member, and holds nothing itself.
func (m *member) probeLease(ctx context.Context) error {
	err := m.owner.persist(ctx, func(ctx context.Context) error {
		return m.owner.client.Lease(ctx, m.name, m.holder, time.Second)
	})
	if err == nil {
		m.releaseLease(ctx)
	}
	return err
}

// heldByAnother says whether err is another runner's lease, and for how long that stands.
func heldByAnother(err error) (time.Duration, bool) {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Code != "already_exists" {
		return 0, false
	}
	text, _ := refusal.Details["expires_at"].(string)
	expiry, _ := time.Parse(time.RFC3339, text)
	// The bounds are for a server whose clock is not ours.
	return min(max(time.Until(expiry), time.Second), time.Minute), true
}
