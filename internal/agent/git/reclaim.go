package git

import (
	"context"
	"os"
	"path/filepath"
)

// reclaimBranch takes the team's branch back from an agent that has switched to it, which would stop every merge.
// It changes no file. What the agent has committed there stays in its worktree, as any other work of its does.
func (t *Team) reclaimBranch(ctx context.Context) error {
	for member := range t.record.Seats {
		w := t.worktree(member)
		if !w.isOn(t.branch) {
			continue
		}
		now, err := t.git.commitOf(ctx, heads+t.branch)
		if err != nil || now == "" {
			return err
		}
		if err := w.detach(ctx, now); err != nil {
			return err
		}
		if now == t.record.Tip || t.record.Merging != nil {
			continue
		}
		if err := t.setBranch(ctx, t.branch, t.record.Tip, now); err != nil {
			return err
		}
	}
	return nil
}

// isOn reads the worktree's HEAD itself, since a git command for each member would slow every merge.
func (w worktree) isOn(branch string) bool {
	gitDir := w.gitDir()
	if gitDir == "" {
		return false
	}
	head, err := os.ReadFile(filepath.Join(gitDir, "HEAD"))
	return err == nil && string(head) == "ref: "+heads+branch+"\n"
}
