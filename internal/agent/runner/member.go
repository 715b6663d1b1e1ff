package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	firstBackoff   = time.Second
	longestBackoff = time.Minute

	// courtesy is how long a runner that cannot start a member leaves it to those that can.
	courtesy = 2 * time.Second
)

// member decides when one member's agent runs.
type member struct {
	*team
	name   string
	holder string // names this runner in the lease
	log    *slog.Logger

	state   atomic.Pointer[memberState]
	changed signal
	doubted signal // its token may have stopped working

	setbacks
}

// setbacks is what has gone wrong since the member last finished a turn.
type setbacks struct {
	crashes  int
	silences int
	// unresumable says that its model did not answer in the resumed conversation, so its next process begins a new one.
	unresumable bool
	// failedOn has the messages that were waiting when it failed. Only a newer one starts it again.
	failedOn []string
	// unheardWork is the work that it was last given, until its model has got that. The workplace gives it only once.
	unheardWork string
}

func newMember(t *team, name string) *member {
	m := &member{
		team:    t,
		name:    name,
		holder:  rand.Text(),
		log:     t.log.With("member", name),
		changed: newSignal(),
		doubted: newSignal(),
	}
	m.state.Store(&memberState{})
	return m
}

func (m *member) update(state memberState) {
	earlier := m.state.Swap(&state)
	if state.differs(*earlier) {
		m.changed.raise()
	}
}

func (m *member) current() memberState { return *m.state.Load() }

// errLeftToOthers says that this runner will do nothing for the member until it changes.
var errLeftToOthers = errors.New("left to others")

// serve runs the member's agent each time that it is needed, until ctx ends.
func (m *member) serve(ctx context.Context) {
	backoff := firstBackoff
	var pause respite
	for ctx.Err() == nil {
		err := m.awaitNeed(ctx, pause)
		began := time.Now()
		if err == nil {
			err = m.attempt(ctx)
		} else {
			sleep.For(ctx, firstBackoff)
		}
		if remaining, held := heldByAnother(err); held {
			untilExpiry, cancel := context.WithTimeout(ctx, remaining)
			m.changed.wait(untilExpiry)
			cancel()
			continue
		}
		if errors.Is(err, errLeftToOthers) {
			m.changed.wait(ctx)
			continue
		}
		failed := err != nil && !errors.Is(err, errNotNeeded)
		if !failed || time.Since(began) > longestBackoff {
			backoff = firstBackoff
		}
		pause = respite{until: time.Now().Add(backoff), yieldsToWork: err == nil}
		if failed && ctx.Err() == nil {
			m.log.Error("failed", "error", err, "backoff", backoff)
			backoff = min(2*backoff, longestBackoff)
		}
	}
}

// attempt runs the agent once, if this runner may.
func (m *member) attempt(ctx context.Context) error {
	state := m.current()
	profile, err := m.config.Ready(state.Agent)
	if err != nil {
		return m.decline(ctx, err)
	}
	slot := m.slots.request(m)
	defer slot.release()
	if !slot.isGranted() {
		err := m.queue(ctx, slot, state)
		if err != nil {
			return err
		}
	}
	return m.withLease(ctx, state.Agent, func(l *lease) error { return m.start(ctx, l, slot, profile) })
}

// queue returns when the slot is granted, or with errNotNeeded once the member has moved on
// without this runner. Meanwhile it keeps the member present, or a long queue would take it
// offline and hand its tasks to others.
func (m *member) queue(ctx context.Context, slot *slot, joined memberState) error {
	err := m.probeLease(ctx)
	if err != nil {
		return err
	}
	m.log.Info("waiting for a free slot", "max_agents", m.config.MaxAgents)
	return m.withToken(ctx, func(agent caller) error {
		bell := newBell(ctx, agent, queued)
		defer bell.close()
		for {
			select {
			case <-slot.granted:
				return nil
			case <-bell.rung:
			case <-m.changed:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			if now := m.current(); now.Status != joined.Status || !now.mayRun() || bell.refused.Load() {
				return errNotNeeded
			}
		}
	})
}

// withLease calls act if, with the lease in hand, the member still may run as this agent.
func (m *member) withLease(ctx context.Context, agent string, act func(*lease) error) error {
	l, err := m.takeLease(ctx)
	if err != nil {
		return err
	}
	defer l.release()
	err = m.look(ctx)
	if err != nil {
		return err
	}
	if now := m.current(); !now.mayRun() || now.Agent != agent {
		return errNotNeeded
	}
	return act(l)
}

// decline tells the team that a member cannot be started, unless another runner has it.
func (m *member) decline(ctx context.Context, cause error) error {
	untold := func(s memberState) bool {
		// A member that is at work under an agent unknown here was started some other way.
		_, known := m.config.Profiles[profileKey(s.Agent)]
		told := s.Status == wire.MemberFailed && strings.HasPrefix(s.Note, noteNotStarted)
		return (known || s.Status == wire.MemberStarting) && !told
	}
	before := m.current()
	if !untold(before) {
		return errLeftToOthers
	}
	waited := sleep.For(ctx, courtesy)
	if !waited {
		return errLeftToOthers
	}
	return m.withLease(ctx, before.Agent, func(*lease) error {
		now := m.current()
		queuedElsewhere := now.Presence == wire.PresenceWaiting
		if !untold(now) || now.Status != before.Status || queuedElsewhere {
			return errNotNeeded
		}
		m.log.Error("not started", "error", cause)
		return m.withToken(ctx, func(agent caller) error {
			return agent.setStatus(ctx, wire.MemberFailed, noteNotStarted+cause.Error())
		})
	})
}
