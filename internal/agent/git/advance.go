package git

import (
	"context"
	"errors"
)

// Confirm tells whoever keeps the tasks that a merge is on the team's branch, and reports whether that stands.
// It may be called again for the same merge.
type Confirm func(ctx context.Context, m *Merge) (bool, error)

// ErrOutdated says that the team's branch has moved since a merge was made.
var ErrOutdated = errors.New("the team's branch has moved on")

// Tip returns the newest commit of the team's branch.
func (t *Team) Tip() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.record.Tip
}

// Advance moves the team's branch to a merge that has passed. If confirm says no, as it does
// for a task that was cancelled that very moment, the branch moves back. No task starts in between.
func (t *Team) Advance(ctx context.Context, m *Merge, confirm Confirm) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.Base != t.record.Tip || t.record.Merging != nil {
		return ErrOutdated
	}
	if err := t.checkBranch(ctx); err != nil {
		return err
	}
	if err := t.restoreBranch(ctx); err != nil {
		return err
	}
	t.record.Merging = m
	if err := t.save(); err != nil {
		return err
	}
	if err := t.setBranch(ctx, t.branch, m.Commit, m.Base); err != nil {
		return err
	}
	return t.conclude(ctx, confirm)
}

// Recover finishes an Advance that a kill or an error has cut short, if there is one.
// Call it after Open, before any task starts.
func (t *Team) Recover(ctx context.Context, confirm Confirm) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := t.record.Merging
	if m == nil {
		return nil
	}
	now, err := t.git.commitOf(ctx, heads+t.branch)
	if err != nil {
		return err
	}
	if now == m.Commit {
		return t.conclude(ctx, confirm)
	}
	t.record.Merging = nil
	return t.save()
}

func (t *Team) conclude(ctx context.Context, confirm Confirm) error {
	m := t.record.Merging
	stands, err := confirm(ctx, m)
	if err != nil {
		return err
	}
	if stands {
		err = t.retire(ctx, m.Task)
	} else {
		err = t.setBranch(ctx, t.branch, m.Base, m.Commit)
	}
	if err != nil {
		return err
	}
	if stands {
		t.record.Tip = m.Commit
	}
	t.record.Merging = nil
	return t.save()
}

// retire forgets a task that is merged. Whatever its owner has edited since counts as outside any task.
func (t *Team) retire(ctx context.Context, task string) error {
	entry := t.record.Tasks[task]
	if member := t.holder(task); member != "" {
		if err := t.worktree(member).forgetUnfinished(); err != nil {
			return err
		}
		if err := t.worktree(member).detach(ctx, entry.Submitted); err != nil {
			return err
		}
		t.record.Seats[member] = &seat{At: entry.Submitted}
	}
	t.deleteBranch(ctx, entry.Branch, entry.Submitted)
	delete(t.record.Tasks, task)
	return nil
}
