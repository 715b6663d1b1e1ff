// Package git keeps a team's work in a git repository: a branch for the team, a branch for each task,
// and a worktree for each member. It runs the git program, and knows nothing of the server.
//
// It never touches the user's checkout, index, stash or branches, and never uses the network.
// A process may be killed between any two steps: the next [Repository.Open] goes on from there.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// patience ends a git command that hangs, as one does in a filter that waits for something.
const patience = 10 * time.Minute

// settings turn off whatever in the user's configuration could run a program, ask a question,
// leave a process behind or overlook an edit.
var settings = []string{
	"core.hooksPath=" + os.DevNull,
	"core.fsmonitor=false",
	"core.ignoreStat=false",
	"core.safecrlf=false",
	"core.quotePath=false",
	"commit.gpgSign=false",
	"gc.auto=0",
	"maintenance.auto=false",
	"submodule.recurse=false",
	"i18n.commitEncoding=UTF-8",
}

// redirecting are the variables that point git at another repository, as they do inside a hook.
var redirecting = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
	"GIT_PREFIX",
}

// program runs git in one folder.
type program struct {
	dir      string
	settings []string // more of them, as NAME=value
	env      []string
	input    string

	// lock is inherited by git, so that a process which takes over from a killed one waits for it.
	lock *os.File
}

// in returns the program for a worktree. If that has lost its .git file, git must not find a repository above it.
func (p program) in(worktree string) program {
	p.dir = worktree
	return p.withEnv("GIT_CEILING_DIRECTORIES=" + filepath.Dir(worktree))
}

func (p program) withEnv(env ...string) program {
	p.env = slices.Concat(p.env, env)
	return p
}

func (p program) withSetting(setting string) program {
	p.settings = slices.Concat(p.settings, []string{setting})
	return p
}

func (p program) withInput(input string) program {
	p.input = input
	return p
}

// failure is a git command that ran and did not succeed.
type failure struct {
	command string
	status  int
	said    string
}

func (f *failure) Error() string {
	return fmt.Sprintf("git %s: %s", f.command, f.said)
}

// exitedWith reports whether err is git's exit with this status.
func exitedWith(err error, status int) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.status == status
}

// run runs a command for its effect.
func (p program) run(ctx context.Context, args ...string) error {
	return p.stream(ctx, io.Discard, args...)
}

// text returns what a command prints, without the final line break. It does so after a failure too.
func (p program) text(ctx context.Context, args ...string) (string, error) {
	var output strings.Builder
	err := p.stream(ctx, &output, args...)
	return strings.TrimSuffix(output.String(), "\n"), err
}

// list returns the entries that a command prints under -z.
func (p program) list(ctx context.Context, args ...string) ([]string, error) {
	output, err := p.text(ctx, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

func (p program) stream(ctx context.Context, output io.Writer, args ...string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("git %s did not end in %s", args[0], patience))
	defer cancel()

	var options []string
	for _, setting := range slices.Concat(settings, p.settings) {
		options = append(options, "-c", setting)
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir = p.dir
	cmd.Env = p.environment()
	cmd.Stdin = strings.NewReader(p.input)
	cmd.Stdout = output
	cmd.Stderr = &complaint
	cmd.WaitDelay = 5 * time.Second
	if p.lock != nil {
		cmd.ExtraFiles = []*os.File{p.lock}
	}
	detach(cmd)

	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said := strings.TrimSpace(complaint.String())
		if said == "" {
			said = exit.String()
		}
		return &failure{command: args[0], status: exit.ExitCode(), said: said}
	}
	return err
}

func (p program) environment() []string {
	own := []string{
		"LC_ALL=C",
		"GIT_OPTIONAL_LOCKS=0", // or `git status` would rewrite the user's index
		"GIT_TERMINAL_PROMPT=0",
		"GCM_INTERACTIVE=never",
		"SSH_ASKPASS_REQUIRE=never",
	}
	return slices.Concat(Unredirected(os.Environ()), own, Identity("teamboard"), p.env)
}

// Unredirected returns an environment without the variables that would point git at another repository.
func Unredirected(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(redirecting, name)
	})
}

// commitOf returns the commit that a ref names, or "" if there is no such ref.
func (p program) commitOf(ctx context.Context, ref string) (string, error) {
	commit, err := p.text(ctx, "rev-parse", "--quiet", "--verify", ref+"^{commit}")
	if exitedWith(err, 1) {
		return "", nil
	}
	return commit, err
}

func (p program) treeOf(ctx context.Context, commit string) (string, error) {
	return p.text(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// contains reports whether a commit is in the history of another.
func (p program) contains(ctx context.Context, history, commit string) (bool, error) {
	err := p.run(ctx, "merge-base", "--is-ancestor", commit, history)
	if exitedWith(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// commit makes a commit that no branch has yet.
func (p program) commit(ctx context.Context, author, message, tree string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return p.withEnv(Identity(author)...).withInput(message+"\n").text(ctx, append(args, tree)...)
}
