package runner

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

var (
	// ErrTeamClosed is why the service of a team ends when the team closes.
	ErrTeamClosed = errors.New("its team was closed")
	errRemoved    = errors.New("it was removed")
)

// team keeps one goroutine for each member that names an agent.
type team struct {
	*runner
	owner     caller // has the runner's own token
	log       *slog.Logger
	pending   *taskList
	inReview  *taskList
	workplace Workplace

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup
	changed signal

	looking sync.Mutex // so that an older answer never replaces a newer one
	members sync.Map   // name → *member
}

func (r *runner) serveTeam(ctx context.Context, c *client.Client) error {
	log := r.log.With("team", c.Team)
	t := &team{runner: r, owner: newCaller(*c, log), log: log, changed: newSignal()}
	t.pending = &taskList{owner: t.owner, status: wire.TaskPending}
	t.inReview = &taskList{owner: t.owner, status: wire.TaskInReview}
	t.life, t.end = context.WithCancelCause(ctx)
	defer t.end(nil)
	closeWorkplace, err := t.openWorkplace()
	if err != nil {
		return err
	}

	t.running.Go(func() { t.owner.follow(t.life, "/v1/teams/"+url.PathEscape(c.Team)+"/events", t.hear) })
	var announce sync.Once
	for t.changed.wait(t.life) {
		err := t.look(t.life)
		if err != nil {
			t.end(err)
			break
		}
		announce.Do(func() { t.log.Info("serving") })
	}
	// A look that is under way elsewhere may still start a member's goroutine.
	t.looking.Lock()
	t.looking.Unlock() //nolint:staticcheck // taking the lock is the wait
	t.running.Wait()
	closeWorkplace()

	err = context.Cause(t.life)
	if !errors.Is(err, ErrTeamClosed) {
		return err
	}
	for _, m := range t.everyMember() {
		m.forgetConversation()
	}
	t.log.Info("the team is closed")
	return nil
}

// openWorkplace starts the team's workplace. It outlasts the members, which use it until they have stopped.
func (t *team) openWorkplace() (closeIt func(), err error) {
	if t.config.Workplace == nil {
		t.workplace = newSharedFolder(t.pending, t.wake)
	} else {
		t.workplace, err = t.config.Workplace(t.life, Site{Client: t.owner.client, Log: t.log, Wake: t.wake})
		if err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(t.life))
	var running sync.WaitGroup
	running.Go(func() {
		err := t.workplace.Run(ctx)
		if err != nil {
			t.end(err)
		}
	})
	return func() {
		cancel(context.Cause(t.life))
		running.Wait()
	}, nil
}

// hear takes a change in the team.
func (t *team) hear(changeType string) {
	if strings.HasPrefix(changeType, "key.") {
		return
	}
	if changeType == gap || changeType == "member.removed" || changeType == "team.closed" {
		for _, m := range t.everyMember() {
			m.doubted.raise()
		}
	}
	if changeType == gap || strings.HasPrefix(changeType, "task.") {
		t.pending.changed()
		t.inReview.changed()
		t.workplace.TasksChanged()
		t.wake()
	}
	t.changed.raise()
}

// wake makes every member think again about whether it has work.
func (t *team) wake() {
	for _, m := range t.everyMember() {
		m.changed.raise()
	}
}

func (t *team) everyMember() []*member {
	var all []*member
	for _, m := range t.members.Range {
		all = append(all, m.(*member))
	}
	return all
}

// look reads the team's status and tells each member's goroutine its part.
func (t *team) look(ctx context.Context) error {
	t.looking.Lock()
	defer t.looking.Unlock()
	states, err := t.readStates(ctx)
	if err != nil {
		return err
	}
	for _, m := range t.everyMember() {
		m.update(states[m.name])
		delete(states, m.name)
	}
	if t.life.Err() != nil {
		return nil //nolint:nilerr // members that are stopping still need their state, but no new one may start
	}
	for name, state := range states {
		added := newMember(t, name)
		added.update(state)
		t.members.Store(name, added)
		t.running.Go(func() { added.serve(t.life) })
	}
	return nil
}

// readStates returns the current members that name an agent, by name.
func (t *team) readStates(ctx context.Context) (map[string]memberState, error) {
	states := map[string]memberState{}
	status, err := allpages.Status(ctx, fetcher(t.owner, (*client.Client).TeamStatus))
	if err != nil {
		return nil, err
	}
	if status.State == wire.TeamClosed {
		return nil, ErrTeamClosed
	}
	// Such a team belongs to a runner that can merge its work.
	if status.Settings.MergeQueue && t.config.Workplace == nil {
		return states, nil
	}
	for _, m := range status.Members {
		if m.Agent != "" && m.Status != wire.MemberRemoved {
			states[m.Name] = memberState{Member: m, Paused: status.State == wire.TeamPaused}
		}
	}
	return states, nil
}
