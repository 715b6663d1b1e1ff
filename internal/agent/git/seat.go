package git

import (
	"context"
	"path/filepath"
)

// checker takes the place of a member's name for the worktree in which the check runs.
// No real member's name has a slash.
const checker = "/check"

func (t *Team) worktree(member string) worktree {
	name := part(member)
	if member == checker {
		name = ".check"
	}
	return t.repo.worktree(filepath.Join(t.record.Folder, name), t.lock)
}

// Top returns the top of a member's worktree.
func (t *Team) Top(member string) string {
	return t.worktree(member).path
}

// Folder returns the folder that a member works in. It makes and prepares the member's worktree if there is none.
func (t *Team) Folder(ctx context.Context, member string) (string, error) {
	w := t.worktree(member)
	tip, added, err := t.addIfMissing(ctx, member)
	if err != nil || !added {
		return w.start(), err
	}

	// These steps may take minutes, so they hold no lock.
	if err := w.reset(ctx, tip); err != nil {
		return "", err
	}
	if t.prepare != nil {
		if err := t.prepare(ctx, w.start()); err != nil {
			return "", err
		}
		if err := w.ignoreUntracked(ctx); err != nil {
			return "", err
		}
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.record.Seats[member] = &seat{}
	return w.start(), t.save()
}

func (t *Team) addIfMissing(ctx context.Context, member string) (tip string, added bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seat(member) != nil {
		return "", false, nil
	}
	if t.record.Seats[member] != nil {
		if _, err := t.vacate(ctx, member); err != nil {
			return "", false, err
		}
		delete(t.record.Seats, member)
		if err := t.save(); err != nil {
			return "", false, err
		}
	}
	return t.record.Tip, true, t.worktree(member).add(ctx, t.record.Tip)
}

// seat returns the member's seat, or nil if it has no worktree that git can use.
func (t *Team) seat(member string) *seat {
	if t.worktree(member).gitDir() == "" {
		return nil
	}
	return t.record.Seats[member]
}

// holder returns the member whose worktree is on a task, or "".
func (t *Team) holder(task string) string {
	for member, s := range t.record.Seats {
		if s.Task == task && t.seat(member) != nil {
			return member
		}
	}
	return ""
}

// Place says where a member's worktree has been put.
type Place struct {
	Branch string // the task's, or "" with no task
	// Stayed says that the worktree was on that branch already, and is as the member left it.
	Stayed bool
	// Begun says that the branch has earlier work on the task, which the member did not have.
	Begun bool
	// Strays is the branch that took the edits which the member had made outside any task, if it had.
	Strays string
}

// Start puts a member's worktree on a task's branch, which is made from the team's if the task is new.
// If the worktree is on that task already, nothing changes.
func (t *Team) Start(ctx context.Context, member, task string) (Place, error) {
	if _, err := t.Folder(ctx, member); err != nil {
		return Place{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	holder := t.holder(task)
	if holder == member {
		return Place{Branch: t.record.Tasks[task].Branch, Stayed: true}, nil
	}
	if holder != "" {
		if err := t.leaveTask(ctx, holder); err != nil {
			return Place{}, err
		}
	}
	strays, err := t.vacate(ctx, member)
	if err != nil {
		return Place{}, err
	}
	entry, commit, err := t.taskBranch(ctx, task)
	if err != nil {
		return Place{}, err
	}

	// The task's blockers may have been merged since an earlier owner began it.
	commit, err = t.catchUp(ctx, member, entry.Branch, commit)
	if err != nil {
		return Place{}, err
	}
	place := Place{Branch: entry.Branch, Begun: commit != t.record.Tip, Strays: strays}
	return place, t.occupy(ctx, member, task, commit)
}

// Read puts the worktree of a member that has no task on the newest commit of the team's branch.
func (t *Team) Read(ctx context.Context, member string) (Place, error) {
	if _, err := t.Folder(ctx, member); err != nil {
		return Place{}, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	strays, err := t.vacate(ctx, member)
	if err != nil {
		return Place{}, err
	}
	return Place{Strays: strays}, t.occupy(ctx, member, "", t.record.Tip)
}

// Follow is like Read for a member that is in the middle of a turn. It leaves alone one that is on a task,
// keeps its edits, and fails if a merge has changed the same files.
func (t *Team) Follow(ctx context.Context, member string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.seat(member)
	if s == nil || s.Task != "" || s.At == "" || s.At == t.record.Tip {
		return nil
	}
	if err := t.worktree(member).advance(ctx, s.At, t.record.Tip); err != nil {
		return err
	}
	s.At = t.record.Tip
	return t.save()
}

// occupy replaces the files of a worktree that has been vacated.
func (t *Team) occupy(ctx context.Context, member, task, commit string) error {
	w := t.worktree(member)
	if err := w.reset(ctx, commit); err != nil {
		return err
	}
	if task != "" {
		if err := w.attach(ctx, t.record.Tasks[task].Branch); err != nil {
			return err
		}
	}
	t.record.Seats[member] = &seat{At: commit, Task: task}
	return t.save()
}

// vacate commits all that a worktree has, and records that its files may now be replaced.
// It returns the branch that took edits which belong to no task, if there were any.
func (t *Team) vacate(ctx context.Context, member string) (strays string, err error) {
	s := t.record.Seats[member]
	switch {
	case s.At == "":
		return "", nil
	case t.seat(member) == nil:
		err = t.moveAside(member)
	case s.Task != "":
		_, err = t.commitTask(ctx, member)
	default:
		strays, err = t.commitStrays(ctx, member)
	}
	if err != nil {
		return "", err
	}
	*s = seat{}
	return strays, t.save()
}

// moveAside keeps the files of a folder that git no longer takes for a worktree.
func (t *Team) moveAside(member string) error {
	w := t.worktree(member)
	if !exists(w.path) {
		return nil
	}
	return w.rescue(w.path)
}

// leaveTask commits a member's work and takes it off its task. It changes no file, since the member may be at work.
func (t *Team) leaveTask(ctx context.Context, member string) error {
	if _, err := t.commitTask(ctx, member); err != nil {
		return err
	}
	s := t.record.Seats[member]
	if err := t.worktree(member).detach(ctx, s.At); err != nil {
		return err
	}
	s.Task = ""
	return t.save()
}

// commitTask commits what is left in a member's worktree to its task's branch, and leaves that commit
// in the seat's At. It returns git's reason for any file that it had to leave out.
func (t *Team) commitTask(ctx context.Context, member string) (omitted string, err error) {
	if err := t.reclaimBranch(ctx); err != nil {
		return "", err
	}
	s := t.record.Seats[member]
	w := t.worktree(member)
	commit, omitted, err := w.snapshot(ctx, member, "Work on "+s.Task)
	if err != nil {
		return "", err
	}
	branch := t.record.Tasks[s.Task].Branch
	if err := t.setBranch(ctx, branch, commit); err != nil {
		return "", err
	}
	s.At = commit
	return omitted, w.attach(ctx, branch)
}

func (t *Team) commitStrays(ctx context.Context, member string) (string, error) {
	if err := t.reclaimBranch(ctx); err != nil {
		return "", err
	}
	commit, _, err := t.worktree(member).snapshot(ctx, member, "Edits made outside any task")
	if err != nil || commit == t.record.Seats[member].At {
		return "", err
	}
	// An agent that has only looked at an older commit has made nothing.
	known, err := t.git.contains(ctx, t.record.Tip, commit)
	if err != nil || known {
		return "", err
	}
	branch, err := t.freeBranch(ctx, "stray-"+part(member))
	if err != nil {
		return "", err
	}
	return branch, t.setBranch(ctx, branch, commit)
}
