package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrSubmodule is in the error for a commit that needs a version of a submodule which the user does not have.
var ErrSubmodule = errors.New("a submodule cannot be checked out")

type submodule struct{ path, commit string }

// submodules lists those in a worktree's index.
func submodules(ctx context.Context, git program) ([]submodule, error) {
	if !exists(filepath.Join(git.dir, ".gitmodules")) {
		return nil, nil
	}
	entries, err := git.list(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var found []submodule
	for _, entry := range entries { // MODE OBJECT STAGE<tab>PATH
		about, path, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(about); fields[0] == "160000" {
			found = append(found, submodule{path: path, commit: fields[1]})
		}
	}
	return found, nil
}

// fillSubmodules checks out each submodule that the user has, from the user's copy under origin.
// `git submodule update` would use the network, and write to the configuration that all worktrees share.
func fillSubmodules(ctx context.Context, git program, origin string) error {
	all, err := submodules(ctx, git)
	if err != nil {
		return err
	}
	for _, module := range all {
		source := filepath.Join(origin, module.path)
		if !exists(filepath.Join(source, ".git")) {
			continue
		}
		if err := fillSubmodule(ctx, git, module, source); err != nil {
			return err
		}
	}
	return nil
}

func fillSubmodule(ctx context.Context, git program, module submodule, source string) error {
	inside := program{lock: git.lock}.in(filepath.Join(git.dir, module.path))
	if !exists(filepath.Join(inside.dir, ".git")) {
		if err := os.RemoveAll(inside.dir); err != nil {
			return err
		}
		cloner := git.withSetting("protocol.file.allow=always")
		if err := cloner.run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--", source, inside.dir); err != nil {
			return err
		}
	}
	err := inside.run(ctx, "checkout", "--quiet", "--force", "--detach", module.commit)
	if _, refused := errors.AsType[*failure](err); refused {
		return fmt.Errorf("%w: %s has no commit %.12s", ErrSubmodule, source, module.commit)
	}
	if err != nil {
		return err
	}
	if err := inside.run(ctx, "clean", "--force", "--force", "-d", "--quiet"); err != nil {
		return err
	}
	return fillSubmodules(ctx, inside, source)
}

// editedSubmodules lists the submodules with edits, which no commit of the repository around them can hold.
func editedSubmodules(ctx context.Context, git program) ([]string, error) {
	all, err := submodules(ctx, git)
	if err != nil {
		return nil, err
	}
	var edited []string
	for _, module := range all {
		inside := program{lock: git.lock}.in(filepath.Join(git.dir, module.path))
		if !exists(filepath.Join(inside.dir, ".git")) {
			continue
		}
		changes, err := inside.text(ctx, "status", "--porcelain", "--untracked-files=no")
		if err != nil {
			return nil, err
		}
		if changes != "" {
			edited = append(edited, module.path)
		}
	}
	return edited, nil
}
