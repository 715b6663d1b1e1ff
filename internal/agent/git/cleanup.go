package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RemoveWorktrees commits whatever is left in the team's worktrees, and removes them.
// A task's branch stays if it has work that is not merged.
func (t *Team) RemoveWorktrees(ctx context.Context) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, member := range slices.Sorted(maps.Keys(t.record.Seats)) {
		if _, err := t.vacate(ctx, member); err != nil {
			return err
		}
		delete(t.record.Seats, member)
		if err := t.save(); err != nil {
			return err
		}
	}
	// The folder also has those that were never finished, and so have no seat.
	entries, _ := os.ReadDir(t.record.Folder)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := t.repo.worktree(filepath.Join(t.record.Folder, entry.Name()), t.lock).remove(ctx); err != nil {
			return err
		}
	}
	// These fail, as they should, while another team has worktrees there.
	_ = os.Remove(t.record.Folder)
	_ = os.Remove(filepath.Dir(t.record.Folder))
	return t.deleteEmptyBranches(ctx)
}

func (t *Team) deleteEmptyBranches(ctx context.Context) error {
	for _, task := range t.record.Tasks {
		commit, err := t.git.commitOf(ctx, heads+task.Branch)
		if err != nil {
			return err
		}
		if commit == "" {
			continue
		}
		empty, err := t.git.contains(ctx, t.record.Tip, commit)
		if err != nil {
			return err
		}
		if empty {
			t.deleteBranch(ctx, task.Branch, commit)
		}
	}
	return nil
}

// deleteBranch deletes a task's branch if it is still at the commit and nobody is on it. One that stays does no harm.
func (t *Team) deleteBranch(ctx context.Context, branch, commit string) {
	if t.repo.checkNotCheckedOut(ctx, branch) == nil {
		_ = t.git.run(ctx, "update-ref", "-d", heads+branch, commit)
	}
}

// Known names a team that has worktrees.
type Known struct{ Team, ID string }

// WithWorktrees lists the teams that have worktrees under home.
func (r *Repository) WithWorktrees(home string) ([]Known, error) {
	folder, err := r.folder(home)
	if err != nil {
		return nil, err
	}
	var known []Known
	entries, _ := os.ReadDir(r.records()) // there is no such folder before the first team
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		found, err := readRecord(filepath.Join(r.records(), entry.Name()))
		if err != nil {
			return nil, err
		}
		if found != nil && filepath.Dir(found.Folder) == folder && exists(found.Folder) {
			known = append(known, Known{Team: found.Team, ID: found.ID})
		}
	}
	return known, nil
}

// RemoveWorktrees is [Team.RemoveWorktrees] for a team that nobody has open.
func (r *Repository) RemoveWorktrees(ctx context.Context, team string) error {
	t, err := r.lockTeam(ctx, team)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.record == nil {
		return nil
	}
	return t.RemoveWorktrees(ctx)
}
