package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/client"
)

// The notes that a runner leaves on a member. Runners also read the first two.
const (
	noteStopped    = "stopped with its runner; the next runner starts it again"
	noteNotStarted = "not started: "
	noteExited     = "exited; a message or task starts it again"
)

const (
	firstBackoff   = time.Second
	longestBackoff = time.Minute

	// courtesy is how long a runner that cannot start a member leaves it to those that can.
	courtesy = 2 * time.Second
)

// memberState is a member as team_status shows it. The zero value is one that has been removed.
type memberState struct {
	Name, Agent, Status, Note, Presence string
	Unread                              int
	Paused                              bool `json:"-"`
}

// shouldRun says whether a member with no process needs one. A task that is
// assigned or unblocked comes with a message, so it counts as unread.
func (s memberState) shouldRun() bool {
	cutShort := s.Status == "busy" || s.Status == "idle" && s.Note == noteStopped
	return !s.Paused && (s.Status == "starting" || cutShort || s.Unread > 0)
}

// member decides when one member's agent runs.
type member struct {
	*team
	name   string
	holder string // names this runner in the lease
	log    *slog.Logger

	state   atomic.Pointer[memberState]
	changed signal
	doubted signal // its token may have stopped working
}

func newMember(t *team, name string) *member {
	m := &member{team: t, name: name, holder: rand.Text(), log: t.log.With("member", name), changed: newSignal(), doubted: newSignal()}
	m.state.Store(&memberState{})
	return m
}

func (m *member) update(state memberState) {
	if *m.state.Swap(&state) != state {
		m.changed.raise()
	}
}

func (m *member) current() memberState { return *m.state.Load() }

// errNotNeeded ends an attempt that has found nothing to do until the member changes.
var errNotNeeded = errors.New("not needed")

func (m *member) serve(ctx context.Context) {
	backoff := firstBackoff
	for ctx.Err() == nil {
		began := time.Now()
		err := m.attempt(ctx)
		if remaining, held := heldByAnother(err); held {
			untilExpiry, cancel := context.WithTimeout(ctx, remaining)
			m.changed.wait(untilExpiry)
			cancel()
			continue
		}
		if errors.Is(err, errNotNeeded) {
			m.changed.wait(ctx)
			continue
		}
		if err == nil || time.Since(began) > longestBackoff {
			backoff = firstBackoff
		}
		if err != nil && ctx.Err() == nil {
			m.log.Error("failed", "error", err, "backoff", backoff)
		}
		sleep(ctx, backoff)
		if err != nil {
			backoff = min(2*backoff, longestBackoff)
		}
	}
}

// attempt runs the agent once, if it should run and this runner may.
func (m *member) attempt(ctx context.Context) error {
	state := m.current()
	if !state.shouldRun() {
		return errNotNeeded
	}
	profile, err := m.config.Ready(state.Agent)
	if err != nil {
		return m.decline(ctx, err)
	}
	if !m.slots.TryAcquire(1) {
		if err := m.queue(ctx, state); err != nil {
			return err
		}
	}
	defer m.slots.Release(1)
	return m.withLease(ctx, state.Agent, func(l *lease) error { return m.run(ctx, l, profile) })
}

// withLease calls act if, with the lease in hand, the member still should run as this agent.
func (m *member) withLease(ctx context.Context, agent string, act func(*lease) error) error {
	l, err := m.takeLease(ctx)
	if err != nil {
		return err
	}
	defer l.release()
	if err := m.look(ctx); err != nil {
		return err
	}
	if now := m.current(); !now.shouldRun() || now.Agent != agent {
		return errNotNeeded
	}
	return act(l)
}

// decline tells the team that a member cannot be started, unless another runner has it.
func (m *member) decline(ctx context.Context, cause error) error {
	open := func(s memberState) bool {
		// A member that is at work under an agent unknown here was started some other way.
		_, known := m.config.Profiles[profileKey(s.Agent)]
		told := s.Status == "failed" && strings.HasPrefix(s.Note, noteNotStarted)
		return (known || s.Status == "starting") && !told && s.Presence != "waiting"
	}
	before := m.current()
	if !open(before) || !sleep(ctx, courtesy) {
		return errNotNeeded
	}
	return m.withLease(ctx, before.Agent, func(*lease) error {
		if !open(m.current()) {
			return errNotNeeded
		}
		return m.withToken(ctx, func(agent *client.Client) error {
			if err := m.checkWanted(ctx, agent); err != nil {
				return err
			}
			m.log.Error("not started", "error", cause)
			return m.setStatus(ctx, agent, "failed", noteNotStarted+cause.Error())
		})
	})
}
