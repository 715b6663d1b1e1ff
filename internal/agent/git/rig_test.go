//go:build unix

package git_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

type files = gitbed.Files

func TestMain(m *testing.M) {
	for _, entry := range gitbed.Isolated {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value)
	}
	os.Exit(m.Run())
}

// rig is a team that is open in a user's repository.
type rig struct {
	*git.Team
	t       *testing.T
	user    gitbed.Repo
	repo    *git.Repository
	options git.Options
}

func newRig(t *testing.T, user gitbed.Repo) *rig {
	repo, err := git.Find(t.Context(), user.Dir)
	require.NoError(t, err)
	return &rig{t: t, user: user, repo: repo, options: git.Options{Team: "apollo", ID: "1", Home: gitbed.TempDir(t)}}
}

func usual(t *testing.T, content files) *rig {
	t.Parallel()
	return newRig(t, gitbed.New(t, content)).open()
}

// open opens the team, as the next process would.
func (r *rig) open() *rig {
	r.t.Helper()
	require.NoError(r.t, r.tryOpen())
	return r
}

func (r *rig) tryOpen() error {
	if r.Team != nil {
		_ = r.Close() // it may be closed already
	}
	team, err := r.repo.Open(r.t.Context(), r.options)
	if err != nil {
		return err
	}
	r.t.Cleanup(func() { team.Close() })
	r.Team = team
	return nil
}

func (r *rig) worktree(member string) gitbed.Repo {
	r.t.Helper()
	dir, err := r.Folder(r.t.Context(), member)
	require.NoError(r.t, err)
	return gitbed.Repo{T: r.t, Dir: dir}
}

// work gives a member a task, and writes files as its agent would.
func (r *rig) work(member, task string, content files) gitbed.Repo {
	r.t.Helper()
	_, err := r.Start(r.t.Context(), member, task)
	require.NoError(r.t, err)
	worktree := r.worktree(member)
	worktree.Write(content)
	return worktree
}

func (r *rig) tryMerge(member, task string, round int) (*git.Merge, error) {
	submitted := git.Task{ID: task, Round: round, Accepted: true, Owner: member, Subject: "Do " + task}
	return r.Merge(r.t.Context(), submitted)
}

func (r *rig) merge(member, task string, round int) *git.Merge {
	r.t.Helper()
	m, err := r.tryMerge(member, task, round)
	require.NoError(r.t, err)
	return m
}

func (r *rig) refusal(member, task string, round int) *git.Refusal {
	r.t.Helper()
	_, err := r.tryMerge(member, task, round)
	var refusal *git.Refusal
	require.ErrorAs(r.t, err, &refusal)
	return refusal
}

func (r *rig) land(member, task string, round int) {
	r.t.Helper()
	require.NoError(r.t, r.Advance(r.t.Context(), r.merge(member, task, round), agree))
}

func agree(context.Context, *git.Merge) (bool, error) { return true, nil }

func (r *rig) branch() string { return git.Branch(r.options.Team) }

func (r *rig) merged(file string) string {
	r.t.Helper()
	return r.user.Git("show", r.branch()+":"+file)
}

func (r *rig) mergedFiles() []string {
	r.t.Helper()
	return r.user.Lines("ls-tree", "-r", "--full-tree", "--name-only", r.branch())
}

// history has the author and subject of each commit that the team has added, oldest first.
func (r *rig) history() []string {
	r.t.Helper()
	return r.user.Lines("log", "--reverse", "--format=%an: %s", "HEAD.."+r.branch())
}
