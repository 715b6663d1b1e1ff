package gitwork

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	firstRetry   = time.Second
	longestRetry = time.Minute
)

// view is the server's state as the queue last read it.
type view struct {
	status   *wire.TeamStatus
	inReview []wire.Task
}

func (w *workplace) look(ctx context.Context) (view, error) {
	status, err := w.server.status(ctx)
	if err != nil {
		return view{}, err
	}
	tasks, err := w.server.inReview(ctx)
	return view{status: status, inReview: tasks}, err
}

// serveQueue takes one task at a time, until ctx ends. Checking several at once would gain nothing:
// after each merge the others would have to be checked again.
func (w *workplace) serveQueue(ctx context.Context) {
	retry := firstRetry
	var lastTrouble string
	for ctx.Err() == nil {
		err := w.serveNext(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, errStopped) {
			retry = firstRetry
			lastTrouble = ""
			continue
		}
		// Any other error is no fault of the task's, so the task waits until the user has mended the cause.
		if err.Error() != lastTrouble && !client.Refused(err, wire.CodeTeamClosed) {
			w.log.Warn("merging has stopped, and goes on once this is mended", "error", err)
		}
		lastTrouble = err.Error()
		sleep.For(ctx, retry)
		if !errors.Is(err, git.ErrBranch) { // a look at the branch costs nothing, and the user is waiting
			retry = min(2*retry, longestRetry)
		}
	}
}

// serveNext takes the next step of the next task, or else waits for a change.
func (w *workplace) serveNext(ctx context.Context) error {
	if err := w.team.Recover(ctx, w.confirm); err != nil {
		return err
	}
	now, err := w.look(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(w.passed, func(id wire.TaskID, _ *checked) bool {
		return !slices.ContainsFunc(now.inReview, func(task wire.Task) bool { return task.ID == id })
	})
	due := slices.DeleteFunc(slices.Clone(now.inReview), func(task wire.Task) bool {
		return !w.mayGoOn(task, now) || w.ownerIsAtWork(task)
	})
	if len(due) == 0 {
		if now.status.Tasks[wire.TaskInProgress] > 0 && len(w.project.settings.Check) > 0 {
			if err := w.team.PrepareStage(ctx); err != nil {
				return err
			}
		}
		select {
		case <-w.changed:
		case <-ctx.Done():
		}
		return nil
	}
	return w.serveTask(ctx, slices.MinFunc(due, firstInQueue), now)
}

// firstInQueue puts accepted work first, which saves checking it again, and then what has waited longest.
func firstInQueue(a, b wire.Task) int {
	if a.Stage != b.Stage && a.Stage == wire.StageMerge {
		return -1
	}
	if a.Stage != b.Stage {
		return 1
	}
	return cmp.Compare(a.UpdatedAt, b.UpdatedAt)
}

// mayGoOn reports whether it is the runner's turn with a task, and no pause or steer stands against that.
func (w *workplace) mayGoOn(task wire.Task, now view) bool {
	if now.status.State != wire.TeamOpen || task.Stage != wire.StageCheck && task.Stage != wire.StageMerge {
		return false
	}
	if w.worker(task.Owner).steer == "" {
		return true
	}
	// The steer holds the task until the owner's turn begins, if the owner is going to have one.
	return !slices.ContainsFunc(now.status.Members, func(m wire.Member) bool {
		return m.Name == task.Owner && m.Agent != "" && m.Unread > 0 && m.Status != wire.MemberFailed
	})
}

// ownerIsAtWork reports whether the task's files may still change. The lead's turn does not count,
// since it may be spent waiting for this very task.
func (w *workplace) ownerIsAtWork(task wire.Task) bool {
	owner := w.worker(task.Owner)
	return owner.inTurn && !owner.lead
}

var errStopped = errors.New("stopped by a steer, a pause, a turn of its owner or a change to the task")

// unlessStopped calls work with a context that ends when the task may no longer go on.
func (w *workplace) unlessStopped(ctx context.Context, task wire.Task, work func(context.Context) error) error {
	stops := w.worker(task.Owner).stops
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ended := make(chan error, 1)
	go func() { ended <- work(ctx) }()
	for {
		select {
		case err := <-ended:
			if err == nil {
				err = context.Cause(ctx)
			}
			return err
		case <-w.changed:
		}
		if w.worker(task.Owner).stops != stops || w.ownerIsAtWork(task) || !w.stillDue(ctx, task) {
			stop(errStopped)
		}
	}
}

// stillDue reads the server's state again, and reports whether the task is as it was and may go on.
func (w *workplace) stillDue(ctx context.Context, task wire.Task) bool {
	now, err := w.look(ctx)
	return err == nil && slices.ContainsFunc(now.inReview, func(other wire.Task) bool {
		return other.ID == task.ID && other.Round == task.Round && other.Stage == task.Stage && w.mayGoOn(other, now)
	})
}
