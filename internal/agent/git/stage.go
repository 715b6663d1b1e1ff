package git

import (
	"context"
	"errors"
)

// PrepareStage does ahead of time what would make the first Stage slow.
func (t *Team) PrepareStage(ctx context.Context) error {
	_, err := t.Folder(ctx, checker)
	return err
}

// Stage returns a folder with the files of a merge, for the check. It is the same folder each time,
// so that what a build has cached there lasts. The error may be a [*Refusal].
func (t *Team) Stage(ctx context.Context, m *Merge) (string, error) {
	dir, err := t.Folder(ctx, checker)
	if err != nil {
		return "", err
	}
	err = t.worktree(checker).reset(ctx, m.Commit)
	if errors.Is(err, ErrSubmodule) {
		why := err.Error() + ". Put the submodule back, and do the task without changing it."
		return "", &Refusal{Branch: m.Branch, Commit: m.Commit, Why: why}
	}
	return dir, err
}
