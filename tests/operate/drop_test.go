package operate

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestATakenFileThatWasUnfitForAWhileUndoesNoLaterWrite(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t, "ada")
		path := filepath.Join(s.DataDir, "drop", team.Name, "ada", "plan")
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		startWith := func(content string) {
			s.Stop(t)
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			s.Restart(t)
		}
		startWith("from the file")
		require.Equal(t, 2, put(team.Lead, "plan", "later"))
		startWith("\x00")
		startWith("from the file")
		require.Equal(t, "later", team.Lead.Call("read_blackboard", args{"key": "plan"}).Str("value"))
	})
}
