package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// releasedCommit is the first release. Programs that were built from it must keep working.
const releasedCommit = "a34ad268b3ec376334749b23188116e2c8a34690"

// ReleasedBinary is the path of the first release's binary, built from git history once for the run.
// TEAMBOARD_TEST_RELEASED names one that is built already.
func ReleasedBinary(t testing.TB) string {
	t.Helper()
	needMain(t)
	if path := os.Getenv("TEAMBOARD_TEST_RELEASED"); path != "" {
		return path
	}
	if exec.Command("git", "cat-file", "-e", releasedCommit).Run() != nil {
		Skip(t, "the commit "+releasedCommit[:7]+" in git history")
	}
	path, err := buildReleased()
	require.NoError(t, err)
	return path
}

var buildReleased = sync.OnceValues(func() (string, error) {
	top, err := exec.Command("git", "rev-parse", "--show-toplevel").Output()
	if err != nil {
		return "", fmt.Errorf("git rev-parse: %w", err)
	}
	archive, err := exec.Command("git", "-C", strings.TrimSpace(string(top)), "archive", releasedCommit).Output()
	if err != nil {
		return "", fmt.Errorf("git archive: %w", err)
	}
	source, err := os.MkdirTemp(run.dir, "released-")
	if err != nil {
		return "", err
	}
	unpack := exec.Command("tar", "-x", "-C", source)
	unpack.Stdin = bytes.NewReader(archive)
	binary := filepath.Join(source, "teamboard")
	build := exec.Command("go", "build", "-C", source, "-o", binary, "./cmd/teamboard")
	for _, cmd := range []*exec.Cmd{unpack, build} {
		out, err := cmd.CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
		}
	}
	return binary, nil
})
