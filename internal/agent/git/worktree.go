package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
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

// snapshot returns a commit with the files as they are: HEAD, or a new one on top of it.
// Files that git cannot take are left out, and omitted then says why.
func (w worktree) snapshot(ctx context.Context, author, message string) (commit, omitted string, err error) {
	if err := w.forgetUnfinished(); err != nil {
		return "", "", err
	}
	if err := w.dissolveNested(ctx); err != nil {
		return "", "", err
	}
	git := w.git()
	err = git.run(ctx, "add", "--all", "--ignore-errors")
	if failed, ok := errors.AsType[*failure](err); ok && failed.status == 1 {
		omitted = failed.said
	} else if err != nil {
		return "", "", err
	}
	tree, err := git.text(ctx, "write-tree")
	if err != nil {
		return "", "", err
	}
	head, err := git.commitOf(ctx, "HEAD")
	if err != nil {
		return "", "", err
	}
	if head == "" { // the agent has deleted its branch, or begun an orphan
		commit, err = git.commit(ctx, author, message, tree)
		return commit, omitted, err
	}
	headTree, err := git.treeOf(ctx, head)
	if err != nil || tree == headTree {
		return head, omitted, err
	}
	commit, err = git.commit(ctx, author, message, tree, head)
	return commit, omitted, err
}

// dissolveNested moves away the .git of each repository that an agent has made inside the worktree,
// as project generators do. Git would otherwise commit none of that folder's files.
func (w worktree) dissolveNested(ctx context.Context) error {
	untracked, err := w.git().list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	nested := slices.DeleteFunc(untracked, func(name string) bool { return !strings.HasSuffix(name, "/") })
	if len(nested) == 0 {
		return nil
	}
	for _, folder := range nested {
		if err := w.rescue(filepath.Join(w.path, folder, ".git")); err != nil {
			return err
		}
	}
	return w.dissolveNested(ctx) // they may have had more inside them
}

// rescue moves something that is in the way to a folder beside the team's, which is never removed.
func (w worktree) rescue(path string) error {
	teamFolder := filepath.Dir(w.path)
	name := fmt.Sprintf(".rescued-%s-%d", filepath.Base(w.path), time.Now().UnixNano())
	return os.Rename(path, filepath.Join(filepath.Dir(teamFolder), name))
}

func (w worktree) ignoreFile() string {
	return filepath.Join(filepath.Dir(w.path), "."+filepath.Base(w.path)+".ignore")
}

// wildcard matches what has a meaning in a line of .gitignore.
var wildcard = regexp.MustCompile(`[\\*?\[ ]`)

// ignoreUntracked keeps the files that are untracked now out of every commit, and safe from reset.
func (w worktree) ignoreUntracked(ctx context.Context) error {
	untracked, err := w.git().list(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--directory",
		"--no-empty-directory")
	if err != nil || len(untracked) == 0 {
		return err
	}
	// Our file takes the place of the user's own, so it starts with that one's lines.
	lines := []string{w.usersIgnoreLines(ctx)}
	for _, name := range untracked {
		lines = append(lines, "/"+wildcard.ReplaceAllString(name, `\$0`))
	}
	return os.WriteFile(w.ignoreFile(), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

func (w worktree) usersIgnoreLines(ctx context.Context) string {
	usual := "~/.config/git/ignore"
	if folder := os.Getenv("XDG_CONFIG_HOME"); folder != "" {
		usual = filepath.Join(folder, "git", "ignore")
	}
	// Most users have no such file.
	path, _ := w.git().text(ctx, "config", "--type=path", "--default", usual, "core.excludesFile")
	text, _ := os.ReadFile(path)
	return string(text)
}
