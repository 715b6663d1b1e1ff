package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/safewait"
)

// run is one start of a member's agent, and all that it holds until the agent has ended.
type run struct {
	*member
	profile Profile
	lease   *lease
	slot    *slot
	agent   caller // has the token that the agent is given
	bell    *bell
	dir     string
	output  *agentLog
	// isFirst says that the member has never run. Its status does not for long: a claim makes it busy.
	isFirst bool
	// turnOpen says that the workplace has been told of a turn, and not yet of its end.
	turnOpen bool
}

// failure is an end of a run that sets the member failed. It is the member's note.
type failure struct {
	note string
	// verdictStands keeps the status of a member that has set itself done or failed.
	verdictStands bool
	// ofTurn says that the program has reported an error, which may be the conversation's own.
	ofTurn bool
}

func (f *failure) Error() string { return f.note }

func notStarted(cause error) *failure { return &failure{note: noteNotStarted + cause.Error()} }

// ending says how an agent's process ended.
type ending struct {
	stopped bool  // by the runner, for no fault of its own
	between bool  // a live agent was between turns, so its status is already right
	err     error // a *failure, or another error after which it is started again
}

// start runs the agent until it ends, and tells the team how that went.
func (m *member) start(ctx context.Context, l *lease, slot *slot, profile Profile) error {
	m.forgetIfNew()
	isFirst := m.current().Status == wire.MemberStarting
	err := m.revokeEarlierTokens(ctx)
	if err != nil {
		return err
	}
	return m.withToken(ctx, func(agent caller) error {
		r := &run{member: m, profile: profile, lease: l, slot: slot, agent: agent, isFirst: isFirst}
		end := r.work(ctx)

		tidying, cancel := lingering(ctx)
		defer cancel()
		tidying, cancel = within(tidying, l.held)
		defer cancel()
		err := r.endTurn(tidying)
		if end.err == nil {
			end.err = err
		}
		err = r.report(tidying, end)
		if err != nil && !retry.IsUseless(err) {
			m.log.Warn("could not tell the team that it has ended", "error", err)
		}
		// What comes next must not go by a status from before the end.
		_ = m.look(tidying) // the team's own goroutine deals with a failure
		if end.err != nil && r.output != nil {
			return fmt.Errorf("%w; see %s", end.err, r.output.path())
		}
		return end.err
	})
}

// work lasts until the agent ends, or until ctx, the lease or the member does.
func (r *run) work(ctx context.Context) ending {
	ctx, cancel := within(ctx, r.lease.held)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stopWatching := background(ctx, func(ctx context.Context) { r.watchToken(ctx, stop) })
	defer stopWatching()
	r.bell = newBell(ctx, r.agent, working)
	defer r.bell.close()

	work, err := r.prepare(ctx)
	if ctx.Err() != nil {
		return ending{stopped: true, between: true}
	}
	if err != nil {
		return ending{between: true, err: err}
	}
	defer r.output.close()
	if r.profile.Live() {
		return r.converse(ctx, work)
	}
	return r.runText(ctx, work)
}

// prepare readies the folder, the work and the log of the first turn.
func (r *run) prepare(ctx context.Context) (Work, error) {
	mail, err := readMail(ctx, r.agent, r.failedOn)
	if err != nil {
		return Work{}, err
	}
	wanted := mail.wakes() || r.current().owesTurn()
	if !wanted {
		wanted = r.findWork(ctx)
	}
	if !wanted {
		return Work{}, errNotNeeded
	}
	r.dir, err = r.workplace.Folder(ctx, r.worker(r.profile))
	if err != nil {
		return Work{}, notStarted(err)
	}
	work, err := r.beginTurn(ctx)
	if err != nil {
		return Work{}, err
	}
	if !wanted && work.Text == "" {
		return Work{}, errNotNeeded
	}
	r.output, err = openLog(r.config.LogDir, r.owner.client.Team, r.name, r.profile.Command)
	if err != nil {
		return Work{}, notStarted(fmt.Errorf("%w. Mend that, or change the runner's log_dir", err))
	}
	return work, nil
}

func (r *run) beginTurn(ctx context.Context) (Work, error) {
	work, err := r.workplace.BeginTurn(ctx, r.worker(r.profile))
	if err != nil {
		return Work{}, notStarted(err)
	}
	r.turnOpen = true
	return work, nil
}

func (r *run) endTurn(ctx context.Context) error {
	if !r.turnOpen {
		return nil
	}
	r.turnOpen = false
	err := r.workplace.EndTurn(ctx, r.worker(r.profile))
	if err != nil {
		return &failure{note: err.Error()}
	}
	return nil
}

// opening is how a conversation begins. The workplace's guide, if it has one, replaces the usual.
func (r *run) opening(work Work, usualGuide func(wire.Role) string) string {
	role := r.current().Role
	text := preface(role) + cmp.Or(work.Guide, usualGuide(role))
	if !r.isFirst {
		text += "\n" + forgotten
	}
	return text
}

// showBusy hands the member's status over to its agent.
func (r *run) showBusy(ctx context.Context) error {
	err := r.agent.setStatus(ctx, wire.MemberBusy, "")
	r.slot.beginWork()
	return err
}

// watchToken calls stop once the member is gone. The token, not the name, says whether this is
// still the member: it may have been removed and added again.
func (r *run) watchToken(ctx context.Context, stop context.CancelCauseFunc) {
	for r.doubted.wait(ctx) {
		self, err := r.agent.peek(ctx, client.PeekRequest{})
		if retry.IsUseless(err) {
			stop(errRemoved)
		} else if err == nil && self.Reason == string(safewait.ReasonClosed) {
			stop(ErrTeamClosed)
		}
	}
}

// report sets the status that the agent's end calls for. Its own verdict on its work stands.
func (r *run) report(ctx context.Context, end ending) error {
	failed, hasFailed := errors.AsType[*failure](end.err)
	if !hasFailed && end.between {
		return nil
	}
	err := r.look(ctx)
	if err != nil {
		return err
	}
	state := r.current()
	switch {
	case hasFailed && failed.verdictStands && hasFinished(state.Status):
		return nil
	case hasFailed:
		return r.fail(ctx, failed.note)
	case hasFinished(state.Status), state.Status == wire.MemberBlocked && !state.blockedByRunner():
		return nil
	case end.stopped:
		return r.agent.setStatus(ctx, wire.MemberIdle, noteStopped)
	case end.err != nil:
		// A busy member with no process is started again, and keeps its tasks meanwhile.
		return r.agent.setStatus(ctx, wire.MemberBusy, "starting again: "+end.err.Error())
	case state.Status == wire.MemberBusy:
		return r.agent.setStatus(ctx, wire.MemberIdle, noteExited)
	}
	return nil
}

// fail sets the member failed. Its mail stays undelivered, but cannot start it again: that would never end.
// A message that is sent in answer to the failure does.
func (r *run) fail(ctx context.Context, note string) error {
	failedOn := r.failedOn
	if r.profile.Live() || r.output == nil { // a text agent's briefing has delivered what it was started for
		mail, err := readMail(ctx, r.agent, r.failedOn)
		if err != nil {
			return err
		}
		failedOn = append(failedOn, idsOf(mail.messages)...)
	}
	r.setbacks = setbacks{failedOn: failedOn}
	return r.agent.setStatus(ctx, wire.MemberFailed, note)
}
