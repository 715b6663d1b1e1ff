package gitwork

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/agent/session"
)

// job is what a member should be doing.
type job struct {
	// name is the same for as long as the job is, and "" if there is none.
	name string
	task *wire.Task // nil for the lead's job of finishing
	text string
}

// findJob returns a member's job, and claims a ready task for one that is free.
func (w *workplace) findJob(ctx context.Context, member runner.Worker) (job, error) {
	assigned, err := w.server.assign(ctx, member.Name)
	if err != nil {
		return job{}, err
	}
	if assigned.Claimed {
		times := w.noteClaim(member.Name, assigned.Task)
		if times > mostClaims {
			return job{}, w.server.giveUp(ctx, assigned.Task)
		}
	}
	if task := assigned.Task; task != nil {
		return job{name: fmt.Sprint(task.ID, " after round ", task.Round), task: task, text: assigned.Text}, nil
	}
	if member.Role != wire.RoleLead {
		return job{}, nil
	}

	// Members go idle instead of done, so nothing else would tell the lead that the work has run out.
	status, err := w.server.status(ctx)
	if err != nil {
		return job{}, err
	}
	counts := status.Tasks
	open := counts[wire.TaskPending] + counts[wire.TaskInProgress] + counts[wire.TaskInReview]
	if open > 0 || counts[wire.TaskCompleted] == 0 || status.Finished != nil {
		return job{}, nil
	}
	return job{name: fmt.Sprint("finish ", w.team.Tip(), counts), text: finishText(w.branch, counts)}, nil
}

// mostClaims is how often a member is handed the same work. One that gives it back each time would do so all night.
const mostClaims = 3

// noteClaim returns how often in a row the member has been handed the task, as it is worded and in this round.
func (w *workplace) noteClaim(member string, task *wire.Task) (times int) {
	work := fmt.Sprint(task.ID, task.Round, task.Subject, task.Description)
	w.withWorker(member, func(state *worker) {
		state.told = "" // it may be the member's last task, which the lead has put back to be done again
		if state.claimed != work || state.claims > mostClaims {
			state.claimed = work
			state.claims = 0
		}
		state.claims++
		times = state.claims
	})
	return times
}

// FindWork reports whether the member has a job that it has not been told of. It claims a task for one that is free.
func (w *workplace) FindWork(ctx context.Context, member runner.Worker) bool {
	if member.Status == wire.MemberFailed || member.Status == wire.MemberBlocked {
		return false
	}
	found, err := w.findJob(ctx, member)
	if err != nil {
		return false // the team has closed or the member has gone, which the runner sees for itself
	}
	if found.name == "" {
		w.withWorker(member.Name, func(state *worker) { state.told = "" })
	}
	return found.name != w.worker(member.Name).told
}

// Folder returns the member's worktree.
func (w *workplace) Folder(ctx context.Context, member runner.Worker) (string, error) {
	return w.team.Folder(ctx, member.Name)
}

// BeginTurn puts the member's worktree on its task, or else on the team's branch.
func (w *workplace) BeginTurn(ctx context.Context, member runner.Worker) (runner.Work, error) {
	w.withWorker(member.Name, func(state *worker) {
		state.lead = member.Role == wire.RoleLead
		state.inTurn = true
		state.steer = ""
		if !state.lead { // the turn may change the files that are being checked
			state.stops++
		}
	})
	w.TasksChanged()
	work, err := w.beginTurn(ctx, member)
	if err != nil {
		_ = w.EndTurn(ctx, member) // it never fails
	}
	return work, err
}

func (w *workplace) beginTurn(ctx context.Context, member runner.Worker) (runner.Work, error) {
	work := runner.Work{Guide: guide(member.Role, w.branch, w.project.Check()), Env: git.Identity(member.Name)}
	// This list is read first, so that a task which comes back in between is seen twice rather than never.
	inReview, err := w.server.inReview(ctx)
	if err != nil {
		return work, err
	}
	found, err := w.findJob(ctx, member)
	if err != nil {
		return work, err
	}
	isNews := found.name != w.worker(member.Name).told

	var place git.Place
	if found.task != nil {
		work.Env = append(work.Env, "TEAMBOARD_TASK="+found.task.ID.String())
		place, err = w.team.Start(ctx, member.Name, found.task.ID.String())
	} else if !slices.ContainsFunc(inReview, func(task wire.Task) bool { return task.Owner == member.Name }) {
		place, err = w.rest(ctx, member.Name)
	}
	if err != nil {
		return work, err
	}
	// A task that waited in the pool may have had blockers merged since this member last worked on it.
	if isNews && place.Stayed && len(found.task.BlockedBy) > 0 {
		if err := w.team.CatchUp(ctx, found.task.ID.String()); err != nil {
			return work, err
		}
		place.Begun = true
	}

	// A text agent remembers nothing, so each of its turns needs its task.
	if isNews || !member.Live && found.task != nil {
		work.Text = jobText(found, place)
	}
	if place.Strays != "" {
		w.log.Warn(fmt.Sprintf("%s edited files outside any task. Those edits are not merged, and are on the branch %s",
			member.Name, place.Strays))
	}
	w.withWorker(member.Name, func(state *worker) { state.told = found.name })
	return work, nil
}

// rest puts the worktree of a member that was given no task on the team's branch. During a pause no member is
// given one, so a member that still has a task in progress keeps its worktree as it is.
func (w *workplace) rest(ctx context.Context, member string) (git.Place, error) {
	status, err := w.server.status(ctx)
	if err != nil || slices.ContainsFunc(status.Members, func(m wire.Member) bool { return m.Name == member && m.Task != 0 }) {
		return git.Place{}, err
	}
	return w.team.Read(ctx, member)
}

// EndTurn lets the queue take the member's work.
func (w *workplace) EndTurn(_ context.Context, member runner.Worker) error {
	w.withWorker(member.Name, func(state *worker) { state.inTurn = false })
	w.TasksChanged()
	return nil
}

// Allows lets any member run the check, exactly as the user gave it,
// and edit all of its worktree, though it may have been started in a subfolder.
func (w *workplace) Allows(member runner.Worker, tool session.Tool) bool {
	check := w.project.Check()
	isCheck := check != "" && strings.TrimSpace(tool.Command) == check
	return isCheck || tool.IsPlainEdit(w.team.Top(member.Name))
}
