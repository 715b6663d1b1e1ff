//go:build unix

package gitwork

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/testbed/gitbed"
)

func TestOnlyTheCheckAndEditsInTheOwnWorktreeNeedNoPermission(t *testing.T) {
	user := gitbed.New(t, gitbed.Files{"web/page": ""})
	settings := runner.GitSettings{Check: Shell("make test"), Worktrees: gitbed.TempDir(t)}
	project, err := Find(t.Context(), filepath.Join(user.Dir, "web"), settings)
	require.NoError(t, err)
	team, err := project.Repo.Open(t.Context(), git.Options{Team: "apollo", ID: "1", Home: settings.Worktrees})
	require.NoError(t, err)
	defer team.Close()
	folder, err := team.Folder(t.Context(), "ada")
	require.NoError(t, err)

	w := &workplace{project: project, team: team}
	ada := runner.Worker{Member: wire.Member{Name: "ada"}}
	runs := func(command string) bool { return w.Allows(ada, session.Tool{Command: command}) }
	edits := func(path string) bool { return w.Allows(ada, session.Tool{Paths: []string{path}}) }
	require.True(t, runs("make test"))
	require.False(t, runs("make test; git push"))
	require.False(t, runs(""))
	require.True(t, edits(filepath.Join(folder, "..", "README.md")))
	require.False(t, edits(filepath.Join(folder, "..", ".git")))
	require.False(t, edits(filepath.Join(team.Top("bob"), "README.md")))
	require.False(t, edits(filepath.Join(user.Dir, "web", "page")))
}
