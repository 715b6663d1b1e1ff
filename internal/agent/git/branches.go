package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// taskBranch returns a task's record and the commit of its branch, and makes either if it is missing.
func (t *Team) taskBranch(ctx context.Context, task string) (*taskRecord, string, error) {
	entry := t.record.Tasks[task]
	if entry == nil {
		branch, err := t.freeBranch(ctx, part(task))
		if err != nil {
			return nil, "", err
		}
		entry = &taskRecord{Branch: branch}
		t.record.Tasks[task] = entry
		if err := t.save(); err != nil {
			return nil, "", err
		}
	}
	commit, err := t.git.commitOf(ctx, heads+entry.Branch)
	if err != nil || commit != "" {
		return entry, commit, err
	}
	commit = cmp.Or(entry.Submitted, t.record.Tip)
	return entry, commit, t.setBranch(ctx, entry.Branch, commit)
}

// freeBranch returns a name that no branch has. An earlier team of the same name may have left some.
func (t *Team) freeBranch(ctx context.Context, name string) (string, error) {
	first := taskBranches + "/" + part(t.record.Team) + "/" + name
	branch := first
	for n := 2; ; n++ {
		taken, err := t.git.commitOf(ctx, heads+branch)
		if err != nil || taken == "" {
			return branch, err
		}
		branch = fmt.Sprintf("%s-%d", first, n)
	}
}

// restoreBranch makes the team's branch again if the user has deleted it, as they may after merging it.
func (t *Team) restoreBranch(ctx context.Context) error {
	now, err := t.git.commitOf(ctx, heads+t.branch)
	if err != nil || now != "" {
		return err
	}
	return t.setBranch(ctx, t.branch, t.record.Tip)
}

// setBranch moves or makes a branch of ours. If an old value is given, the branch must have it.
func (t *Team) setBranch(ctx context.Context, branch, commit string, old ...string) error {
	// We hold the team's lock, so git's own on this branch can only be left from a kill.
	if err := os.RemoveAll(filepath.Join(t.repo.common, heads+branch+".lock")); err != nil {
		return err
	}
	args := []string{"update-ref", "--create-reflog", "-m", "teamboard", heads + branch, commit}
	return t.git.run(ctx, append(args, old...)...)
}

// ErrBranch is in the error for a team's branch that the user has moved or checked out.
var ErrBranch = errors.New("nothing can be merged")

// CheckBranch says what the user must do before anything can be merged into the team's branch, if anything.
func (t *Team) CheckBranch(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.checkBranch(ctx)
}

func (t *Team) checkBranch(ctx context.Context) error {
	if err := t.reclaimBranch(ctx); err != nil {
		return err
	}
	now, err := t.git.commitOf(ctx, heads+t.branch)
	if err != nil {
		return err
	}
	merging := t.record.Merging != nil && now == t.record.Merging.Commit
	if now != "" && now != t.record.Tip && !merging {
		return fmt.Errorf("%[1]w: the team's branch %[2]s has been moved to %.12[3]s, which the team has not checked. "+
			"Keep that under another name, and the team puts its branch back: git branch -m %[2]s NEW-NAME",
			ErrBranch, t.branch, now)
	}
	return t.repo.checkNotCheckedOut(ctx, t.branch)
}
