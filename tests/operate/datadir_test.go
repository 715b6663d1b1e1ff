//go:build unix

package operate

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestASharedFolderIsNotMadePrivate(t *testing.T) {
	t.Parallel()
	const likeTmp = fs.ModeDir | fs.ModeSticky | 0o777
	dir := t.TempDir()
	theirs := filepath.Join(dir, "theirs")
	require.NoError(t, os.Chmod(dir, likeTmp))
	require.NoError(t, os.WriteFile(theirs, nil, 0o600))
	refuses(t, "shared with other users", nil, "serve", "--listen", "127.0.0.1:0", "--data", dir)
	info, err := os.Stat(dir)
	require.NoError(t, err)
	require.Equal(t, likeTmp, info.Mode())

	require.NoError(t, os.Remove(theirs))
	testbed.StartWith(t, testbed.Config{DataDir: dir}).NewTeam(t)
}
