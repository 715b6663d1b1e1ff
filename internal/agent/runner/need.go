package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/sleep"
)

// The notes that a runner leaves on a member. Runners also read all but the last.
const (
	noteStopped    = "stopped with its runner; the next runner starts it again"
	noteNotStarted = "not started: "
	noteLimited    = "its model refuses, and the runner keeps trying: "
	noteAsking     = "waiting for the user's permission: "
	noteExited     = "exited; a message or task starts it again"
)

// memberState is a member as team_status shows it. The zero value is one that has been removed.
type memberState struct {
	wire.Member
	Paused bool
}

// differs leaves out what changes with every call.
func (s memberState) differs(other memberState) bool {
	return s.Agent != other.Agent || s.Status != other.Status || s.Note != other.Note || s.Presence != other.Presence ||
		s.Unread != other.Unread || s.Task != other.Task || s.Paused != other.Paused
}

// owesTurn reports whether a member with no process has yet to begin, or was cut short.
func (s memberState) owesTurn() bool {
	switch s.Status {
	case wire.MemberStarting, wire.MemberBusy:
		return true
	case wire.MemberIdle:
		return s.Note == noteStopped
	}
	return s.blockedByRunner()
}

func (s memberState) blockedByRunner() bool {
	return s.Status == wire.MemberBlocked && (strings.HasPrefix(s.Note, noteLimited) || strings.HasPrefix(s.Note, noteAsking))
}

func (s memberState) mayRun() bool { return s.Agent != "" && !s.Paused }

func hasFinished(status wire.MemberStatus) bool {
	return status == wire.MemberDone || status == wire.MemberFailed
}

// errNotNeeded says that there is nothing to do for the member just now.
var errNotNeeded = errors.New("not needed")

// respite is the time after an agent's end in which it is not started again, so that nothing can spin.
type respite struct {
	until time.Time
	// yieldsToWork is set after a clean end. The workplace gives each piece of work once, so that cannot spin.
	yieldsToWork bool
}

func (r respite) isOver() bool { return !time.Now().Before(r.until) }

// awaitNeed returns when the member, which has no process here, needs one.
// Meanwhile it keeps the member from going offline, if it should.
func (m *member) awaitNeed(ctx context.Context, pause respite) error {
	due := alarm(pause.until)
	for {
		needed := m.findNeed(ctx, pause)
		if needed {
			return nil
		}
		if m.needsWatching(ctx) {
			err := m.withToken(ctx, func(agent caller) error { return m.watch(ctx, agent, pause) })
			if !errors.Is(err, errNotNeeded) {
				return err
			}
			continue
		}
		select {
		case <-m.changed:
		case <-due:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// watch is awaitNeed with a token. It returns errNotNeeded once that is of no more use.
func (m *member) watch(ctx context.Context, agent caller, pause respite) error {
	bell := newBell(ctx, agent, m.presenceAtRest(ctx))
	defer bell.close()
	due := alarm(pause.until)
	for {
		needed := m.findNeed(ctx, pause)
		if needed {
			return nil
		}
		if !m.needsWatching(ctx) {
			return errNotNeeded
		}
		bell.show(m.presenceAtRest(ctx))
		select {
		case <-bell.rung:
		case <-m.changed:
			if m.current().Unread == 0 {
				continue
			}
		case <-due:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		mail, err := readMail(ctx, agent, m.failedOn)
		if err != nil || bell.refused.Load() {
			// The member has gone, or another runner has started it. The team's status will say which.
			sleep.For(ctx, firstRetry)
			return cmp.Or(context.Cause(ctx), errNotNeeded)
		}
		if mail.wakes() && pause.isOver() && m.current().mayRun() {
			return nil
		}
	}
}

// findNeed reports whether the member needs a turn whatever its mail holds. It may claim a task.
func (m *member) findNeed(ctx context.Context, pause respite) bool {
	m.forgetIfNew()
	state := m.current()
	rested := pause.isOver()
	if !rested && !pause.yieldsToWork {
		return false
	}
	if rested && state.mayRun() && state.owesTurn() {
		return true
	}
	return m.findWork(ctx)
}

// findWork reports whether the workplace has something for the member. It may claim a task.
func (m *member) findWork(ctx context.Context) bool {
	state := m.current()
	profile, err := m.config.profile(state.Agent)
	if err != nil || !state.mayRun() {
		return false
	}
	return m.workplace.FindWork(ctx, m.worker(profile))
}

func (m *member) worker(profile Profile) Worker {
	return Worker{Member: m.current().Member, Live: profile.Live(), Dir: profile.Dir}
}

func (m *member) needsWatching(ctx context.Context) bool {
	state := m.current()
	return state.mayRun() && state.Unread > 0 || m.presenceAtRest(ctx) != unseen
}

// presenceAtRest says how to show a member that has no process. A live one is always there. A text
// agent is there while it has an open task, which it would lose by going offline.
func (m *member) presenceAtRest(ctx context.Context) presence {
	state := m.current()
	profile, err := m.config.profile(state.Agent)
	switch {
	case err != nil || hasFinished(state.Status) || state.Paused: // nobody goes offline during a pause
		return unseen
	case state.owesTurn():
		return working
	case profile.Live() || state.Task != 0:
		return resting
	case m.pending.hasOneOf(ctx, m.name) || m.inReview.hasOneOf(ctx, m.name):
		return resting
	}
	return unseen
}

// forgetIfNew keeps a new member from inheriting anything from an earlier one of its name.
func (m *member) forgetIfNew() {
	if state := m.current(); state.Status == wire.MemberStarting || state.Agent == "" {
		m.forgetConversation()
		m.setbacks = setbacks{}
	}
}
