package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Options say which team to open.
type Options struct {
	Team string
	// ID tells the team from an earlier one of the same name.
	ID string
	// Home is the folder for worktrees.
	Home string
	// Prepare, if it is set, is called once in each new worktree.
	Prepare func(ctx context.Context, dir string) error
}

// Team is one team's branches and worktrees. One process at a time has it open.
// Its methods may be called together, but for one member only one after another.
type Team struct {
	repo    *Repository
	prepare func(ctx context.Context, dir string) error
	branch  string
	lock    *os.File
	git     program

	mu     sync.Mutex // guards the record, the branches and the members' files
	record *record
}

// Open takes up a team's work where it was left, or makes its branch from HEAD.
func (r *Repository) Open(ctx context.Context, options Options) (*Team, error) {
	folder, err := r.folder(options.Home)
	if err != nil {
		return nil, err
	}
	t, err := r.lockTeam(ctx, options.Team)
	if err != nil {
		return nil, err
	}
	t.prepare = options.Prepare
	if t.record == nil || t.record.ID != options.ID {
		err = t.begin(ctx, options, filepath.Join(folder, part(options.Team)))
	}
	if err == nil {
		err = t.restoreBranch(ctx)
	}
	if err == nil {
		err = t.CheckBranch(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// CheckOpen says why Open would fail for a team, and starts nothing. An empty ID stands for a team yet to be made.
func (r *Repository) CheckOpen(ctx context.Context, options Options) error {
	t, err := r.lockTeam(ctx, options.Team)
	if err != nil {
		return err
	}
	defer t.Close()
	if t.record == nil || t.record.ID != options.ID {
		return t.checkNameFree(ctx)
	}
	return t.CheckBranch(ctx)
}

func (r *Repository) lockTeam(ctx context.Context, name string) (*Team, error) {
	lock, err := takeLock(ctx, filepath.Join(r.records(), part(name)+".lock"))
	if err != nil {
		return nil, fmt.Errorf("cannot open the team %s: %w", name, err)
	}
	t := &Team{repo: r, branch: Branch(name), lock: lock, git: program{dir: r.Checkout, lock: lock}}
	t.record, err = readRecord(r.recordPath(name))
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (r *Repository) recordPath(team string) string {
	return filepath.Join(r.records(), part(team)+".json")
}

func (t *Team) save() error {
	return t.record.write(t.repo.recordPath(t.record.Team))
}

// Close lets another process open the team. Its worktrees stay.
func (t *Team) Close() error {
	return t.lock.Close()
}

// checkNameFree refuses a new team whose branch would replace work that the user has not merged.
func (t *Team) checkNameFree(ctx context.Context) error {
	for _, folder := range []string{teamBranches, taskBranches} {
		inTheWay, err := t.git.commitOf(ctx, heads+folder)
		if err != nil {
			return err
		}
		if inTheWay != "" {
			return fmt.Errorf("git cannot make branches under %[1]s/ while you have a branch called %[1]s. "+
				"Rename it: git branch -m %[1]s NEW-NAME", folder)
		}
	}
	earlier, err := t.git.commitOf(ctx, heads+t.branch)
	if err != nil || earlier == "" {
		return err
	}
	merged, err := t.git.contains(ctx, "HEAD", earlier)
	if err != nil {
		return err
	}
	if !merged {
		return fmt.Errorf("the branch %[1]s already has work that is not in HEAD. Give the team another name, "+
			"or merge the branch, or rename it: git branch -m %[1]s NEW-NAME", t.branch)
	}
	return t.repo.checkNotCheckedOut(ctx, t.branch)
}

// begin makes the branch and the record of a new team. The branch comes first, since doing that again is harmless.
func (t *Team) begin(ctx context.Context, options Options, folder string) error {
	if err := t.checkNameFree(ctx); err != nil {
		return err
	}
	if t.record != nil {
		if err := t.RemoveWorktrees(ctx); err != nil {
			return err
		}
	}
	head, err := t.git.commitOf(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := t.setBranch(ctx, t.branch, head); err != nil {
		return err
	}
	t.record = &record{
		Team:   options.Team,
		ID:     options.ID,
		Folder: folder,
		Start:  head,
		Tip:    head,
		Seats:  map[string]*seat{},
		Tasks:  map[string]*taskRecord{},
	}
	return t.save()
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
