//go:build unix

package git_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

func TestAnAgentThatSwitchesToTheTeamsBranchHoldsUpNoMerge(t *testing.T) {
	r := usual(t, files{"a": "old\n"})
	_, err := r.Read(t.Context(), "lead")
	require.NoError(t, err)
	r.worktree("lead").Git("switch", r.branch())

	r.work("ada", "t1", files{"one": "1\n"})
	r.land("ada", "t1", 1)
	require.Equal(t, []string{"ada: Do t1"}, r.history())
}

func TestWhatAnAgentCommitsToTheTeamsBranchIsTakenOffItAndKept(t *testing.T) {
	r := usual(t, files{"a": "old\n"})
	commitThere := func(worktree gitbed.Repo, file string) {
		worktree.Git("switch", r.branch())
		worktree.Commit(files{file: "1\n"})
	}
	commitThere(r.work("ada", "t1", nil), "one")
	merge := r.merge("ada", "t1", 1)
	require.Empty(t, r.history(), "it has yet to be checked")
	require.NoError(t, r.Advance(t.Context(), merge, agree))

	_, err := r.Read(t.Context(), "lead")
	require.NoError(t, err)
	commitThere(r.worktree("lead"), "stray")
	place, err := r.Read(t.Context(), "lead")
	require.NoError(t, err)
	require.Equal(t, "1", r.user.Git("show", place.Strays+":stray"))
	require.Equal(t, []string{"a", "one"}, r.mergedFiles())
}
