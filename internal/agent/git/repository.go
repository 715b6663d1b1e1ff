package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// Repository is the user's repository, as seen from the folder that they gave.
type Repository struct {
	// Checkout is the top of the user's own worktree.
	Checkout string
	// Subfolder leads from there to the folder that they gave. Agents and the check start in it.
	Subfolder string

	common string // the .git folder that all its worktrees share
	git    program
}

// Find returns the repository that a folder is in, or says what the user must do first.
func Find(ctx context.Context, dir string) (*Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	git := program{dir: dir}
	if err := checkVersion(ctx, git); err != nil {
		return nil, err
	}
	checkout, err := git.text(ctx, "rev-parse", "--show-toplevel")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, fmt.Errorf("%s is not in a git repository. Go to your project, or make one here: "+
			"git init && git add -A && git commit -m Start", dir)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a checkout that git can use: %w", dir, err)
	}
	subfolder, err := git.text(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	common, err := git.text(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	head, err := git.commitOf(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	if head == "" {
		return nil, fmt.Errorf("the repository in %s has no commit for the team to start from. Make one: "+
			"git add -A && git commit --allow-empty -m Start", checkout)
	}
	return &Repository{Checkout: checkout, Subfolder: subfolder, common: common, git: program{dir: checkout}}, nil
}

// checkVersion requires the git that can merge without a worktree.
func checkVersion(ctx context.Context, git program) error {
	version, err := git.text(ctx, "version")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("there is no git on PATH: install git 2.38 or later")
	}
	if err != nil {
		return err
	}
	var major, minor int
	_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	if err != nil || major < 2 || major == 2 && minor < 38 {
		return fmt.Errorf("%s is too old: install git 2.38 or later", version)
	}
	return nil
}

// Key names the repository in a way that is fit for a file, and the same from each of its worktrees.
func (r *Repository) Key() string {
	name := filepath.Base(strings.TrimSuffix(r.common, string(filepath.Separator)+".git"))
	return part(name) + "-" + digest(r.common)
}

// Uncommitted lists the files in the user's checkout that a team would not see as they are.
func (r *Repository) Uncommitted(ctx context.Context) ([]string, error) {
	entries, err := r.git.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal")
	if err != nil {
		return nil, err
	}
	files := make([]string, len(entries))
	for i, entry := range entries {
		files[i] = entry[len("XY "):]
	}
	return files, nil
}

// FindProgram says why a command that starts with this program could not run in a new worktree, if it could not.
func (r *Repository) FindProgram(ctx context.Context, name string) error {
	if filepath.IsAbs(name) || !strings.Contains(name, "/") {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("there is no program %q: install it, or correct the command", name)
		}
		return nil
	}
	file := path.Join(r.Subfolder, name)
	entry, err := r.git.text(ctx, "ls-tree", "HEAD", "--", ":(literal)"+file)
	if err != nil {
		return fmt.Errorf("%s is outside the repository: give its whole path", name)
	}
	if strings.HasPrefix(entry, "100644") {
		return fmt.Errorf("%s is not executable in the last commit: run chmod +x on it, and commit it", name)
	}
	if entry != "" {
		return nil
	}
	if _, err := os.Stat(filepath.Join(r.Checkout, file)); err == nil {
		return fmt.Errorf("%s is not committed, so the team's worktrees would lack it: commit it", name)
	}
	return fmt.Errorf("there is no file %s in the repository: correct the command", name)
}

// HasBranch reports whether a team of this name has left a branch.
func (r *Repository) HasBranch(ctx context.Context, team string) (bool, error) {
	commit, err := r.git.commitOf(ctx, heads+Branch(team))
	return commit != "", err
}

// checkNotCheckedOut refuses a branch that some worktree is on, since moving it would change what that shows.
func (r *Repository) checkNotCheckedOut(ctx context.Context, branch string) error {
	lines, err := r.git.list(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return err
	}
	var folder string
	for _, line := range lines {
		if name, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = name
		}
		if line == "branch "+heads+branch {
			return fmt.Errorf("%w: the team's branch %s is checked out in %s. Run `git switch --detach` there, "+
				"which keeps its files, or switch to another branch", ErrBranch, branch, folder)
		}
	}
	return nil
}

// CheckHome refuses a folder that cannot hold worktrees.
func (r *Repository) CheckHome(home string) error {
	_, err := r.folder(home)
	return err
}

// folder returns the folder under home for this repository's worktrees, which must be outside the checkout.
func (r *Repository) folder(home string) (string, error) {
	home, err := filepath.Abs(home)
	if err != nil {
		return "", err
	}
	home = resolveLinks(home)
	fromCheckout, err := filepath.Rel(r.Checkout, home)
	if err == nil && filepath.IsLocal(fromCheckout) {
		return "", fmt.Errorf("the worktrees would be in %s, inside your checkout. "+
			"Give --data a folder outside it, or set worktrees under [git] in the runner's file", home)
	}
	return filepath.Join(home, r.Key()), nil
}

// resolveLinks follows the symbolic links in as much of a path as exists.
func resolveLinks(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if filepath.Dir(name) == name {
		return name
	}
	return filepath.Join(resolveLinks(filepath.Dir(name)), filepath.Base(name))
}

// Try calls use in a new worktree of HEAD under home, and then removes that.
func (r *Repository) Try(ctx context.Context, home string, use func(dir string) error) error {
	folder, err := r.folder(home)
	if err != nil {
		return err
	}
	lock, err := takeLock(ctx, filepath.Join(r.records(), ".trial.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	head, err := r.git.commitOf(ctx, "HEAD")
	if err != nil {
		return err
	}

	w := r.worktree(filepath.Join(folder, ".trial"), lock)
	defer w.remove(context.WithoutCancel(ctx)) //nolint:errcheck // the next trial starts by removing it
	if err := w.add(ctx, head); err != nil {
		return err
	}
	if err := w.reset(ctx, head); err != nil {
		return err
	}
	return use(w.start())
}

// records is the folder with what is remembered of this repository's teams.
func (r *Repository) records() string {
	return filepath.Join(r.common, "teamboard")
}

// HasSubmodules reports whether the user's checkout declares any.
func (r *Repository) HasSubmodules() bool {
	_, err := os.Stat(filepath.Join(r.Checkout, ".gitmodules"))
	return err == nil
}
