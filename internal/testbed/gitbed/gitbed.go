// Package gitbed makes real git repositories for tests.
package gitbed

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// Files maps paths to contents. A file that starts with #! is made executable.
type Files map[string]string

// Isolated is an environment in which git has none of the developer's settings, and so no user.name.
var Isolated = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

// Repo is a checkout.
type Repo struct {
	T   testing.TB
	Dir string
}

// TempDir is a folder whose path has no symbolic link, as the paths that git prints have none.
func TempDir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return dir
}

// New makes a repository with one commit, on main. Its path has a space and letters outside ASCII.
func New(t testing.TB, files Files) Repo {
	testbed.Need(t, "git")
	r := Repo{T: t, Dir: filepath.Join(TempDir(t), "my проект")}
	require.NoError(t, os.Mkdir(r.Dir, 0o755))
	r.Git("init", "--initial-branch=main")
	r.Commit(files)
	return r
}

// Git runs git as the user would, and returns its output.
func (r Repo) Git(args ...string) string {
	r.T.Helper()
	asUser := []string{
		"-c", "user.name=User", "-c", "user.email=user@example.com", "-c", "core.quotePath=false",
		"-c", "protocol.file.allow=always", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
		"--no-optional-locks",
	}
	cmd := exec.Command("git", append(asUser, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), Isolated...)
	output, err := cmd.CombinedOutput()
	require.NoError(r.T, err, "git %q: %s", args, output)
	return strings.TrimSuffix(string(output), "\n")
}

// Lines is Git for a command that prints a list.
func (r Repo) Lines(args ...string) []string {
	r.T.Helper()
	return strings.FieldsFunc(r.Git(args...), func(c rune) bool { return c == '\n' })
}

// Write writes files, and commits nothing.
func (r Repo) Write(files Files) {
	r.T.Helper()
	for name, content := range files {
		path := filepath.Join(r.Dir, name)
		mode := os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		require.NoError(r.T, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(r.T, os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file's content.
func (r Repo) Read(name string) string {
	r.T.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, name))
	require.NoError(r.T, err)
	return string(content)
}

// Commit writes files and commits everything.
func (r Repo) Commit(files Files) {
	r.T.Helper()
	r.Write(files)
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message=By the user")
}

// Dirty leaves the checkout as a person does in the evening: with a stash, and staged, unstaged and untracked edits.
func (r Repo) Dirty(tracked string) {
	r.Write(Files{tracked: "stashed\n"})
	r.Git("stash")
	r.Write(Files{tracked: "staged\n"})
	r.Git("add", tracked)
	r.Write(Files{tracked: "not staged\n", "untracked.txt": "mine\n"})
}

// Fingerprint has a digest of each of the user's files, and of their index, HEAD, settings, stash and branches.
func (r Repo) Fingerprint() map[string]string {
	r.T.Helper()
	prints := map[string]string{}
	add := func(path string) {
		content, err := os.ReadFile(path)
		require.NoError(r.T, err)
		prints[path] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	require.NoError(r.T, filepath.WalkDir(r.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case !entry.IsDir():
			add(path)
		}
		return nil
	}))
	for _, name := range []string{"index", "HEAD", "config"} {
		add(r.Git("rev-parse", "--path-format=absolute", "--git-path", name))
	}
	for _, ref := range r.Lines("for-each-ref") {
		if !strings.Contains(ref, "refs/heads/teamboard") {
			prints[ref] = ""
		}
	}
	prints["stash"] = r.Git("stash", "list")
	return prints
}
