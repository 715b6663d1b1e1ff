package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/lazy"
)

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
var wildcard = lazy.Regexp(`[\\*?\[ ]`)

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
		lines = append(lines, "/"+wildcard().ReplaceAllString(name, `\$0`))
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
