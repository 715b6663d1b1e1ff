//go:build unix

package git_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

func TestAStartThatCannotWorkNamesTheFix(t *testing.T) {
	r := usual(t, files{"check.sh": "#!/bin/sh\n", "plain.sh": "true\n"})
	ctx := t.Context()
	empty := gitbed.Repo{T: t, Dir: t.TempDir()}
	_, err := git.Find(ctx, empty.Dir)
	require.ErrorContains(t, err, "git init")
	empty.Git("init")
	_, err = git.Find(ctx, empty.Dir)
	require.ErrorContains(t, err, "has no commit")

	r.user.Write(files{"new.sh": "#!/bin/sh\n"})
	require.NoError(t, r.repo.FindProgram(ctx, "./check.sh"))
	require.NoError(t, r.repo.FindProgram(ctx, "sh"))
	require.ErrorContains(t, r.repo.FindProgram(ctx, "./new.sh"), "commit it")
	require.ErrorContains(t, r.repo.FindProgram(ctx, "./plain.sh"), "chmod +x")
	require.ErrorContains(t, r.repo.FindProgram(ctx, "./none.sh"), "no file ./none.sh")
	require.ErrorContains(t, r.repo.FindProgram(ctx, "no-such-program"), "install it")
	uncommitted, err := r.repo.Uncommitted(ctx)
	require.NoError(t, err)
	require.Equal(t, []string{"new.sh"}, uncommitted)

	require.ErrorContains(t, r.repo.CheckHome(filepath.Join(r.user.Dir, "data")), "inside your checkout")
	require.ErrorIs(t, r.repo.CheckOpen(ctx, r.options), git.ErrInUse)

	crowded := newRig(t, gitbed.New(t, nil))
	crowded.user.Git("branch", "teamboard")
	require.ErrorContains(t, crowded.tryOpen(), "git branch -m teamboard NEW-NAME")
}

func TestTheUserMayCheckOutOrMoveTheTeamsBranch(t *testing.T) {
	r := usual(t, nil)
	r.work("ada", "t1", files{"one": "1"})
	m := r.merge("ada", "t1", 1)
	r.user.Git("switch", r.branch())
	require.ErrorContains(t, r.Advance(t.Context(), m, agree), "git switch --detach")
	r.user.Commit(files{"mine": "1"})
	r.user.Git("switch", "main")
	require.ErrorContains(t, r.Advance(t.Context(), m, agree), "git branch -m teamboard/apollo NEW-NAME")
	require.ErrorContains(t, r.tryOpen(), "has been moved")

	r.user.Git("branch", "-m", r.branch(), "mine")
	r.open().land("ada", "t1", 1)
	require.Equal(t, []string{"one"}, r.mergedFiles())
}

func TestHooksAndSigningAreNeverRun(t *testing.T) {
	t.Parallel()
	user := gitbed.New(t, files{"a": "a\n", ".gitattributes": "* diff=trap\n"})
	evidence := filepath.Join(t.TempDir(), "ran")
	trap := "#!/bin/sh\necho \"$0\" >>'" + evidence + "'\nexit 1\n"
	hooks := []string{"pre-commit", "commit-msg", "post-checkout", "post-index-change", "reference-transaction", "trap"}
	for _, hook := range hooks {
		user.Write(files{".git/hooks/" + hook: trap})
	}
	program := filepath.Join(t.TempDir(), "trap")
	require.NoError(t, os.WriteFile(program, []byte(trap), 0o755))
	for _, setting := range []string{"gpg.program", "core.fsmonitor", "diff.external", "diff.trap.textconv"} {
		user.Git("config", setting, program)
	}
	user.Git("config", "commit.gpgSign", "true")
	user.Git("config", "user.useConfigOnly", "true")

	r := newRig(t, user).open()
	_, err := r.repo.Uncommitted(t.Context())
	require.NoError(t, err)
	r.work("ada", "t1", files{"a": "b\n"})
	diff, err := r.Diff(t.Context(), r.merge("ada", "t1", 1), 1000)
	require.NoError(t, err)
	require.Contains(t, diff, "-a\n+b\n")
	r.land("ada", "t1", 1)
	require.NoError(t, r.RemoveWorktrees(t.Context()))
	require.NoFileExists(t, evidence)
}

func TestAnyNameWorks(t *testing.T) {
	names := []string{"--force", "a b", "a-b", "チーム", ".check", "x.lock", "a..b@{1}~^:?*[\\", "<>"}
	names = append(names, strings.Repeat("𠮷", 64))
	r := usual(t, nil)
	branches := map[string]bool{}
	for _, name := range names {
		r.options.Team = name
		r.open().work(name, "t1", files{"-" + name[:2] + "\n\"": "1"})
		task := git.Task{ID: "t1", Round: 1, Owner: name, Subject: "--amend\n$(x)", Note: "# kept"}
		m, err := r.Merge(t.Context(), task)
		require.NoError(t, err, name)
		changed, err := r.Files(t.Context(), m)
		require.NoError(t, err)
		require.Equal(t, []string{"-" + name[:2] + "\n\""}, changed)
		require.NoError(t, r.Advance(t.Context(), m, agree))
		require.Equal(t, "--amend $(x)\n\n# kept\n\nTeamboard-Task: t1 "+name+"\n",
			r.user.Git("log", "-1", "--format=%B", "refs/heads/"+r.branch()))
		branches[r.branch()] = true
	}
	require.Len(t, branches, len(names))
}

func TestAStartInASubfolderOfAWorktree(t *testing.T) {
	t.Parallel()
	user := gitbed.New(t, files{"web app/a": "a"})
	second := gitbed.Repo{T: t, Dir: filepath.Join(gitbed.TempDir(t), "second")}
	user.Git("worktree", "add", second.Dir)
	second.Commit(files{"web app/b": "b"})
	before := second.Fingerprint()

	r := newRig(t, gitbed.Repo{T: t, Dir: filepath.Join(second.Dir, "web app")}).open()
	require.NoError(t, r.repo.Try(t.Context(), r.options.Home, func(dir string) error {
		require.FileExists(t, filepath.Join(dir, "b"))
		return nil
	}))
	require.Equal(t, "b", r.work("ada", "t1", files{"c": "c", "../top": "t"}).Read("b"))
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"top", "web app/a", "web app/b", "web app/c"}, r.mergedFiles())
	require.NoError(t, r.RemoveWorktrees(t.Context()))
	require.Len(t, user.Lines("worktree", "list"), 2)
	require.Equal(t, before, second.Fingerprint())
}

func TestSubmodulesComeFromTheUsersCopy(t *testing.T) {
	t.Parallel()
	inner := gitbed.New(t, files{"deep": "deep"})
	library := gitbed.New(t, files{"code": "code"})
	library.Git("submodule", "add", inner.Dir, "inner")
	library.Commit(nil)
	user := gitbed.New(t, nil)
	user.Git("submodule", "add", library.Dir, "my lib")
	user.Git("submodule", "update", "--init", "--recursive")
	user.Commit(nil)
	require.NoError(t, os.RemoveAll(library.Dir))
	before := user.Fingerprint()

	r := newRig(t, user).open()
	ada := r.work("ada", "t1", files{"one": "1", "my lib/code": "edited"})
	require.Equal(t, "deep", ada.Read("my lib/inner/deep"))
	require.Contains(t, r.refusal("ada", "t1", 1).Why, "without changing my lib")
	ada.Git("-C", "my lib", "checkout", ".")
	dir, err := r.Stage(t.Context(), r.merge("ada", "t1", 2))
	require.NoError(t, err)
	require.Equal(t, "code", gitbed.Repo{T: t, Dir: dir}.Read("my lib/code"))
	r.land("ada", "t1", 2)
	require.NoError(t, r.RemoveWorktrees(t.Context()))

	within := newRig(t, gitbed.Repo{T: t, Dir: filepath.Join(user.Dir, "my lib")}).open()
	within.work("ada", "t1", files{"code": "edited"})
	within.land("ada", "t1", 1)
	require.Equal(t, "edited", within.merged("code"))
	require.Equal(t, before, user.Fingerprint())
}

func TestARepositoryInsideTheWorktreeIsMergedAsFiles(t *testing.T) {
	r := usual(t, nil)
	ada := r.work("ada", "t1", files{"tool/main": "1", "tool/plugin/main": "2"})
	ada.Git("init", "tool/plugin")
	gitbed.Repo{T: t, Dir: filepath.Join(ada.Dir, "tool", "plugin")}.Commit(nil)
	ada.Git("init", "tool")
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"tool/main", "tool/plugin/main"}, r.mergedFiles())
}

func TestAFileThatGitRefusesIsSentBack(t *testing.T) {
	r := usual(t, nil)
	r.work("ada", "t1", files{"fine": "1", "git~1/config": "1"})
	require.Contains(t, r.refusal("ada", "t1", 1).Why, "git~1/config")
}

func TestBinaryAndHugeDiffsStayWithinTheLimit(t *testing.T) {
	r := usual(t, nil)
	r.work("ada", "t1", files{
		"a.png":   "\x89PNG\x00\x01",
		"b.latin": "caf\xe9\n",
		"c.huge":  strings.Repeat("line\n", 1<<20),
		"d.long":  strings.Repeat("ü\n", 100_000),
	})
	diff, err := r.Diff(t.Context(), r.merge("ada", "t1", 1), 5000)
	require.NoError(t, err)
	require.LessOrEqual(t, len(diff), 5000)
	require.True(t, utf8.ValidString(diff))
	require.Contains(t, diff, "b/a.png differ")
	require.Contains(t, diff, "b/c.huge differ")
	require.Contains(t, diff, "+ü\n… cut here. For the rest: git diff ")
}
