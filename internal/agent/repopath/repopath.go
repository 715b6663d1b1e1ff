// Package repopath gives a file its one name: its path from the top of its git repository, whatever the spelling,
// link, starting folder or worktree. Members reserve files by that name. The server ignores its letter case.
//
// It reads the .git entries itself, since it runs before each edit and git may not be installed.
package repopath

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Project names files for an agent that was started in one folder.
type Project struct {
	start string // where the agent was started
	top   string // of the checkout that holds start; outside a repository, start itself
	// shared is the folder that all worktrees of the repository share, or "" outside a repository.
	shared string
}

// At returns the project of an agent that was started in dir.
func At(dir string) Project {
	start := Resolve(dir)
	for folder := range Upward(start) {
		if shared := sharedFolder(folder); shared != "" {
			return Project{start: start, top: folder, shared: shared}
		}
	}
	return Project{start: start, top: start}
}

// Top returns the top of the checkout, or outside a repository the starting folder.
func (p Project) Top() string { return p.top }

// Main returns the top of the repository's first checkout, to which its worktrees were added.
func (p Project) Main() string {
	if filepath.Base(p.shared) != ".git" {
		return p.top
	}
	return filepath.Dir(p.shared)
}

// Name returns the one name of a file, which need not exist. A relative path starts from the starting folder.
// A file outside the project is named by its absolute path.
func (p Project) Name(file string) string {
	file = Resolve(p.absolute(file))
	for folder := range Upward(file) {
		if p.isTop(folder) {
			return relative(folder, file)
		}
	}
	return filepath.ToSlash(file)
}

// Names returns every name under which a member may have reserved these files, for a check before an edit.
// Beside each file's one name, those are the names that a client sends if it does not go through `teamboard mcp`.
func (p Project) Names(files ...string) []string {
	var names []string
	for _, file := range files {
		name := p.Name(file)
		asTyped := filepath.Clean(p.absolute(file))
		names = append(names, name, filepath.ToSlash(asTyped))
		if filepath.IsAbs(name) {
			continue
		}
		names = append(names, filepath.ToSlash(filepath.Join(p.top, name)))
		names = append(names, filepath.ToSlash(filepath.Join(p.Main(), name)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Meant returns the one name of a path that a model has typed. Below the top of a checkout, a relative path may start
// from either folder, since teamboard's own results name files from the top. The one under which more of the path
// exists is taken, and in a tie the starting folder.
func (p Project) Meant(typed string) string {
	typed = strings.ReplaceAll(strings.TrimSpace(typed), `\`, "/")
	if typed == "" {
		return ""
	}
	home, err := os.UserHomeDir()
	if err == nil && strings.HasPrefix(typed, "~/") {
		return p.Name(home + typed[1:])
	}
	fromStart := filepath.IsAbs(typed) || strings.HasPrefix(typed, "./") || !filepath.IsLocal(typed)
	if fromStart || missingParts(filepath.Join(p.start, typed)) <= missingParts(filepath.Join(p.top, typed)) {
		return p.Name(typed)
	}
	return p.Name(filepath.Join(p.top, typed))
}

// absolute does not clean the path: after a link, ".." leads somewhere else than the spelling says.
func (p Project) absolute(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return p.start + string(filepath.Separator) + file
}

func (p Project) isTop(folder string) bool {
	if p.shared == "" {
		return Same(folder, p.top)
	}
	return Same(sharedFolder(folder), p.shared)
}

// sharedFolder returns the folder that all worktrees of a repository share, if dir is the top of one of them.
// A submodule counts as a part of the repository around it.
func sharedFolder(dir string) string {
	entry := filepath.Join(dir, ".git")
	info, err := os.Stat(entry)
	if err != nil {
		return ""
	}
	if info.IsDir() && exists(filepath.Join(entry, "HEAD")) { // a sandbox may leave an empty one as a mount point
		return entry
	}
	own := readPointer(entry, "gitdir:")
	if own == "" {
		return ""
	}
	if shared := readPointer(filepath.Join(own, "commondir"), ""); shared != "" {
		return shared
	}
	if isSubmodule(own) {
		return ""
	}
	return own
}

func isSubmodule(gitFolder string) bool {
	for folder := range Upward(gitFolder) {
		if filepath.Base(folder) == "modules" && exists(filepath.Join(filepath.Dir(folder), "HEAD")) {
			return true
		}
	}
	return false
}

// readPointer returns the path that one of git's files holds after prefix, or "".
func readPointer(file, prefix string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	target, found := strings.CutPrefix(string(content), prefix)
	if !found {
		return ""
	}
	target = strings.TrimSpace(target)
	if filepath.IsAbs(target) {
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(file), target)
}

// mostLinks ends a circle of links.
const mostLinks = 40

// Resolve follows the links in as much of a path as exists, and also a link to a file that does not exist yet.
func Resolve(path string) string { return resolve(path, mostLinks) }

func resolve(path string, linksLeft int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if parent == "" || name == "" {
		return filepath.Clean(path)
	}
	parent = resolve(parent, linksLeft)
	path = filepath.Join(parent, name)
	target, err := os.Readlink(path)
	if err != nil || linksLeft == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return resolve(target, linksLeft-1)
}

// Same reports whether two paths lead to one existing file or folder. It asks the file system, which may ignore case.
func Same(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Upward yields a path and each folder above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) {
			parent := filepath.Dir(path)
			if parent == path {
				return
			}
			path = parent
		}
	}
}

// missingParts counts the names at the end of a path that do not exist.
func missingParts(path string) int {
	missing := 0
	for folder := range Upward(path) {
		if exists(folder) {
			break
		}
		missing++
	}
	return missing
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// relative returns the name of file under folder, which is the file itself or one above it.
func relative(folder, file string) string {
	name, _ := filepath.Rel(folder, file) // it cannot fail for such a folder
	return filepath.ToSlash(name)
}
