package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
