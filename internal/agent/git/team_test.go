//go:build unix

package git_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

func TestEachTaskIsOneCommitAndTheCheckoutIsUntouched(t *testing.T) {
	t.Parallel()
	user := gitbed.New(t, files{"a": "a\n", "gone": "x\n"})
	user.Dirty("a")
	before := user.Fingerprint()
	r := newRig(t, user).open()

	ada := r.work("ada", "t1", files{"one": "1\n"})
	require.Equal(t, "a\n", ada.Read("a"))
	require.Equal(t, "teamboard-tasks/apollo/t1", ada.Git("branch", "--show-current"))
	ada.Commit(nil)
	require.NoError(t, os.Remove(filepath.Join(ada.Dir, "gone")))
	r.work("bob", "t2", files{"two": "2\n"})
	r.land("bob", "t2", 1)
	r.land("ada", "t1", 1)
	require.Equal(t, "2\n", r.work("ada", "t3", nil).Read("two"))
	r.land("ada", "t3", 1)

	require.Equal(t, []string{"bob: Do t2", "ada: Do t1"}, r.history())
	require.Equal(t, []string{"a", "one", "two"}, r.mergedFiles())
	require.NoError(t, r.RemoveWorktrees(t.Context()))
	require.Equal(t, []string{"main", "teamboard/apollo"}, user.Lines("branch", "--format=%(refname:short)"))
	require.Len(t, user.Lines("worktree", "list"), 1)
	require.NoDirExists(t, filepath.Join(r.options.Home, r.repo.Key()))
	require.Equal(t, before, user.Fingerprint())
}

func TestAConflictComesBackAsMarkersThatMustGo(t *testing.T) {
	r := usual(t, files{"a b": "old\n"})
	r.work("ada", "t1", files{"a b": "ada\n"})
	bob := r.work("bob", "t2", files{"a b": "bob\n"})
	r.land("ada", "t1", 1)

	refusal := r.refusal("bob", "t2", 1)
	require.Equal(t, []string{"a b"}, refusal.Conflicts)
	require.Contains(t, refusal.Why, "Merge conflict in a b")
	require.NoError(t, r.CatchUp(t.Context(), "t2"))
	require.Regexp(t, `(?s)<<<<<<< .*ada.*=======.*bob.*>>>>>>> `, bob.Read("a b"))
	require.Equal(t, []string{"a b"}, r.refusal("bob", "t2", 2).Conflicts)

	bob.Write(files{"a b": "both\n", "fixture": "<<<<<<< HEAD\n"})
	r.land("bob", "t2", 3)
	require.Equal(t, "both", r.merged("a b"))
}

func TestOnlyWhatWasSubmittedIsMerged(t *testing.T) {
	r := usual(t, nil)
	ada := r.work("ada", "t1", files{"reviewed": "1"})
	outdated := r.merge("ada", "t1", 1)
	ada.Write(files{"late": "1"})
	r.work("bob", "t2", files{"other": "1"})
	r.land("bob", "t2", 1)
	require.ErrorIs(t, r.Advance(t.Context(), outdated, agree), git.ErrOutdated)
	r.open().land("ada", "t1", 1)
	require.Equal(t, []string{"other", "reviewed"}, r.mergedFiles())

	place, err := r.Start(t.Context(), "ada", "t3")
	require.NoError(t, err)
	require.NoFileExists(t, filepath.Join(ada.Dir, "late"))
	require.Equal(t, "1", r.user.Git("show", place.Strays+":late"))
}

func TestWorkFollowsATaskToItsNextOwner(t *testing.T) {
	r := usual(t, nil)
	ada := r.work("ada", "t1", files{"half": "1"})
	r.work("cy", "t2", files{"blocker": "1"})
	r.land("cy", "t2", 1)
	// An agent that is killed in a git command leaves its lock behind.
	lock := ada.Git("rev-parse", "--path-format=absolute", "--git-path", "index.lock")
	require.NoError(t, os.WriteFile(lock, nil, 0o600))

	place, err := r.Start(t.Context(), "bob", "t1")
	require.NoError(t, err)
	require.True(t, place.Begun)
	require.Equal(t, []string{"blocker", "half"}, r.worktree("bob").Lines("ls-files"))
	ada.Write(files{"after": "it was taken from her"})
	r.land("bob", "t1", 1)
	require.Equal(t, []string{"blocker", "half"}, r.mergedFiles())
}

func TestAnAgentOnABranchOfTheUsersDoesNotMoveIt(t *testing.T) {
	r := usual(t, nil)
	r.user.Git("branch", "feature")
	before := r.user.Fingerprint()
	r.work("ada", "t1", files{"one": "1"}).Git("switch", "feature")
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"one"}, r.mergedFiles())
	require.Equal(t, before, r.user.Fingerprint())
}

func TestAMergeThatIsNotConfirmedIsTakenBack(t *testing.T) {
	r := usual(t, nil)
	r.work("ada", "t1", files{"one": "1"})
	cancelled := func(context.Context, *git.Merge) (bool, error) { return false, nil }
	require.NoError(t, r.Advance(t.Context(), r.merge("ada", "t1", 1), cancelled))
	require.Empty(t, r.history())
	require.Equal(t, "1", r.user.Git("show", "teamboard-tasks/apollo/t1:one"))
}

func TestTheLeadFollowsTheBranchAndMayDoATask(t *testing.T) {
	r := usual(t, nil)
	_, err := r.Read(t.Context(), "lead")
	require.NoError(t, err)
	lead := r.worktree("lead")
	lead.Write(files{"plan": "1"})
	r.work("ada", "t1", files{"one": "1"})
	r.land("ada", "t1", 1)
	require.NoError(t, r.Follow(t.Context(), "lead"))
	require.Equal(t, "1", lead.Read("one"))

	r.land("lead", "t2", 1)
	require.Equal(t, []string{"ada: Do t1", "lead: Do t2"}, r.history())
	require.Equal(t, []string{"one", "plan"}, r.mergedFiles())
}

func TestUnmergedWorkOutlastsTheWorktreesAndTheTeam(t *testing.T) {
	r := usual(t, nil)
	r.work("ada", "t1", files{"half": "1"})
	r.work("bob", "t2", nil)
	require.NoError(t, r.Close())
	known, err := r.repo.WithWorktrees(r.options.Home)
	require.NoError(t, err)
	require.Equal(t, []git.Known{{Team: "apollo", ID: "1"}}, known)
	require.NoError(t, r.repo.RemoveWorktrees(t.Context(), "apollo"))
	summary, err := r.repo.Summary(t.Context(), "apollo")
	require.NoError(t, err)
	require.Equal(t, []string{"teamboard-tasks/apollo/t1"}, summary.Unmerged)

	r.options.ID = "2"
	r.open().work("ada", "t1", files{"new": "1"})
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"new"}, r.mergedFiles())
	require.Equal(t, "1", r.user.Git("show", "teamboard-tasks/apollo/t1:half"))

	r.options.ID = "3"
	require.ErrorContains(t, r.tryOpen(), "git branch -m teamboard/apollo")
	r.user.Git("merge", "teamboard/apollo")
	r.open()
}

func TestWhatPrepareMakesIsKeptButNotCommitted(t *testing.T) {
	t.Parallel()
	user := gitbed.New(t, files{"lock": "old"})
	ignore := gitbed.Repo{T: t, Dir: t.TempDir()}
	ignore.Write(files{"ignore": "*.swp"})
	user.Git("config", "core.excludesFile", filepath.Join(ignore.Dir, "ignore"))
	r := newRig(t, user)
	runs := 0
	r.options.Prepare = func(_ context.Context, dir string) error {
		runs++
		gitbed.Repo{T: t, Dir: dir}.Write(files{"deps [1]/lib": "1", "lock": "new"})
		if runs == 1 {
			return errors.New("no network")
		}
		return nil
	}
	_, err := r.open().Folder(t.Context(), "ada")
	require.ErrorContains(t, err, "no network")

	r.work("ada", "t1", files{"one": "1", "one.swp": "1"})
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"lock", "one"}, r.mergedFiles())
	require.Equal(t, "old", r.merged("lock"))
	require.Equal(t, "1", r.open().work("ada", "t2", nil).Read("deps [1]/lib"))
	require.Equal(t, 2, runs)
}

func TestADamagedWorktreeIsMadeAgain(t *testing.T) {
	r := usual(t, files{"a": "a"})
	require.NoError(t, os.RemoveAll(r.work("ada", "t1", nil).Dir))
	ada := r.work("ada", "t1", files{"precious": "1"})
	require.Equal(t, "a", ada.Read("a"))

	require.NoError(t, os.Remove(filepath.Join(ada.Dir, ".git")))
	require.Equal(t, "a", r.work("ada", "t1", nil).Read("a"))
	rescued, _ := filepath.Glob(filepath.Join(r.options.Home, "*", ".rescued-ada-*", "precious"))
	require.Len(t, rescued, 1)
}

// Each step is cut short at its first git command, then at its second, and so on until it gets through.
// A step that fails tidies nothing, so it leaves what a kill at that point would.
func TestAKillBetweenAnyTwoCommandsLosesNothing(t *testing.T) {
	r := newRig(t, gitbed.New(t, files{"shared": "old\n"}))
	realGit, err := exec.LookPath("git")
	require.NoError(t, err)
	shim := gitbed.Repo{T: t, Dir: t.TempDir()}
	shim.Write(files{"git": fmt.Sprintf(`#!/bin/sh
read -r left <"$0.left"
[ "$left" -gt 0 ] || { echo killed >&2; exit 137; }
echo $((left - 1)) >"$0.left"
exec %q "$@"
`, realGit)})
	path := os.Getenv("PATH")
	cutShort := func(step func() error) {
		t.Helper()
		for left := 0; ; left++ {
			shim.Write(files{"git.left": strconv.Itoa(left) + "\n"})
			t.Setenv("PATH", shim.Dir)
			err := step()
			t.Setenv("PATH", path)
			if err == nil {
				return
			}
			require.ErrorContains(t, err, "killed")
			r.open()
		}
	}
	ctx := t.Context()
	start := func(member, task string) gitbed.Repo {
		cutShort(func() error {
			_, err := r.Start(ctx, member, task)
			return err
		})
		return r.worktree(member)
	}
	completed := map[string]bool{}
	complete := func(ctx context.Context, m *git.Merge) (bool, error) {
		completed[m.Task] = true
		return agree(ctx, m)
	}
	land := func(member, task string, round int) {
		cutShort(func() error {
			if err := r.Recover(ctx, complete); err != nil || completed[task] {
				return err
			}
			m, err := r.tryMerge(member, task, round)
			if err != nil {
				return err
			}
			return r.Advance(ctx, m, complete)
		})
	}

	r.open()
	start("ada", "t1").Write(files{"shared": "ada\n"})
	start("bob", "t2").Write(files{"shared": "bob\n", "two": "2"})
	land("ada", "t1", 1)
	ada := start("ada", "t2")
	require.True(t, strings.HasPrefix(ada.Read("shared"), "<<<<<<<"))
	ada.Write(files{"shared": "both\n"})
	cutShort(func() error { return r.CatchUp(ctx, "t2") })
	land("ada", "t2", 1)
	start("bob", "t3").Write(files{"half": "3"})
	cutShort(func() error { return r.RemoveWorktrees(ctx) })

	require.Equal(t, []string{"ada: Do t1", "ada: Do t2"}, r.history())
	require.Equal(t, []string{"shared", "two"}, r.mergedFiles())
	require.Equal(t, "both", r.merged("shared"))
	require.Equal(t, "3", r.user.Git("show", "teamboard-tasks/apollo/t3:half"))
	require.Len(t, r.user.Lines("worktree", "list"), 1)
}
