package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// worktree is a folder of ours. Its methods use only git's plumbing, which runs no hook,
// and moves no branch that an agent may have switched to.
type worktree struct {
	path string
	repo *Repository
	lock *os.File
}

func (r *Repository) worktree(path string, lock *os.File) worktree {
	return worktree{path: path, repo: r, lock: lock}
}

// start is the folder that agents and the check start in.
func (w worktree) start() string {
	return filepath.Join(w.path, w.repo.Subfolder)
}

func (w worktree) git() program {
	git := program{lock: w.lock}.in(w.path)
	if exists(w.ignoreFile()) {
		return git.withSetting("core.excludesFile=" + w.ignoreFile())
	}
	return git
}

// gitDir returns the folder with the worktree's index and HEAD, or "" if it is no longer a worktree.
func (w worktree) gitDir() string {
	link, err := os.ReadFile(filepath.Join(w.path, ".git"))
	if err != nil {
		return ""
	}
	dir := strings.TrimSuffix(strings.TrimPrefix(string(link), "gitdir: "), "\n")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(w.path, dir)
	}
	if !exists(filepath.Join(dir, "HEAD")) {
		return ""
	}
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// add makes the worktree anew, with no files yet.
func (w worktree) add(ctx context.Context, commit string) error {
	if err := w.remove(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(w.path), 0o700); err != nil {
		return err
	}
	git := program{dir: w.repo.Checkout, lock: w.lock}
	// The second --force takes over an entry that a killed command has left locked.
	return git.run(ctx, "worktree", "add", "--force", "--force", "--detach", "--no-checkout", "--", w.path, commit)
}

// remove deletes the folder and git's entry for it. `git worktree prune` would also drop entries of the user's.
func (w worktree) remove(ctx context.Context) error {
	if err := os.RemoveAll(w.ignoreFile()); err != nil {
		return err
	}
	git := program{dir: w.repo.Checkout, lock: w.lock}
	remove := []string{"worktree", "remove", "--force", "--force", "--", w.path}
	err := git.run(ctx, remove...)
	if !exitedWith(err, 128) && !exitedWith(err, 255) {
		return err
	}

	// Git refuses a folder that is half made, and fails on a cache that some tool has made read-only.
	makeWritable(w.path)
	if err := os.RemoveAll(w.path); err != nil {
		return err
	}
	err = git.run(ctx, remove...)
	if err != nil && strings.Contains(err.Error(), "is not a working tree") {
		return nil
	}
	return err
}

func makeWritable(top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // the removal that follows reports what is left
		}
		return nil
	})
}

// leftovers are the files by which git remembers a command that an agent left unfinished, or was killed in.
var leftovers = []string{
	"index.lock", "HEAD.lock", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "CHERRY_PICK_HEAD", "REVERT_HEAD",
	"rebase-merge", "rebase-apply", "sequencer",
}

func (w worktree) forgetUnfinished() error {
	gitDir := w.gitDir()
	if gitDir == "" {
		return fmt.Errorf("%s is no longer a git worktree", w.path)
	}
	for _, name := range leftovers {
		if err := os.RemoveAll(filepath.Join(gitDir, name)); err != nil {
			return err
		}
	}
	return nil
}

// reset makes the files those of a commit, on no branch. Ignored files, such as a build's cache, stay.
func (w worktree) reset(ctx context.Context, commit string) error {
	if err := w.forgetUnfinished(); err != nil {
		return err
	}
	if err := w.git().run(ctx, "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	if err := w.git().run(ctx, "clean", "--force", "--force", "-d", "--quiet"); err != nil {
		return err
	}
	return w.arrive(ctx, commit)
}

// advance is like reset for a worktree that is in use: it keeps edits, and fails if it would overwrite one.
func (w worktree) advance(ctx context.Context, from, to string) error {
	if err := w.git().run(ctx, "update-index", "-q", "--refresh"); err != nil {
		return err
	}
	if err := w.git().run(ctx, "read-tree", "-m", "-u", from, to); err != nil {
		return err
	}
	return w.arrive(ctx, to)
}

// arrive finishes the move to a commit whose files are in place.
func (w worktree) arrive(ctx context.Context, commit string) error {
	if err := w.detach(ctx, commit); err != nil {
		return err
	}
	if err := fillSubmodules(ctx, w.git(), w.repo.Checkout); err != nil {
		return err
	}
	return os.MkdirAll(w.start(), 0o755) // the user may have started in a folder that has no committed file
}

// detach takes the worktree off its branch, and changes no file.
func (w worktree) detach(ctx context.Context, commit string) error {
	return w.git().run(ctx, "update-ref", "--no-deref", "HEAD", commit)
}

// attach puts the worktree on a branch, and changes no file.
func (w worktree) attach(ctx context.Context, branch string) error {
	return w.git().run(ctx, "symbolic-ref", "HEAD", heads+branch)
}
