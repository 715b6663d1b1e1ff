//go:build unix

package ship

import (
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const module = "github.com/teamboard/teamboard"

// worksOnItsOwn runs an installed binary in a folder that has none of the repository's files.
func worksOnItsOwn(t *testing.T, binary, version string) {
	t.Helper()
	require.Contains(t, succeeds(t, command(t, t.TempDir(), nil, binary, "version")), "teamboard "+version+" ")
	team := doMainJob(t, testbed.StartWith(t, testbed.Config{Binary: binary, WorkDir: t.TempDir()}))
	get := command(t, t.TempDir(), nil, binary, "get", "schema")
	get.Env = team.Lead.Env()
	require.Contains(t, succeeds(t, get), "three tables")
	require.Contains(t, team.User.Request("GET", "/teams/"+team.Name, "").Body, "ada", "the dashboard is built in")
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func TestArchiveIsWholeAndRuns(t *testing.T) {
	t.Parallel()
	dist := t.TempDir()
	// Without -trimpath the build finds everything in the cache.
	// Other systems would take minutes each, so their compilers are missing here.
	settings := []string{"BUILD_FLAGS=", "CC_FOR_windows_amd64=no-such-gcc"}
	if runtime.GOOS+"/"+runtime.GOARCH != "linux/arm64" {
		settings = append(settings, "CC_FOR_linux_arm64=no-such-gcc")
	}
	said := succeeds(t, command(t, repository, settings, testbed.Need(t, "make"), "dist", "VERSION=v1.2.3", "DIST="+dist))
	require.Regexp(t, `Skipped windows/amd64.*apt install gcc-mingw`, said)
	name := "teamboard-v1.2.3-" + runtime.GOOS + "-" + runtime.GOARCH
	succeeds(t, command(t, dist, nil, "sha256sum", "-c", name+".tar.gz.sha256"))
	succeeds(t, command(t, dist, nil, "tar", "-xzf", name+".tar.gz"))
	folder := filepath.Join(dist, name)
	binary := filepath.Join(folder, "teamboard")
	worksOnItsOwn(t, binary, "v1.2.3")

	require.Equal(t, read(t, repository, "LICENSE"), read(t, folder, "LICENSE"))
	built, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	require.NotEmpty(t, built.Deps)
	notices := read(t, folder, "THIRD_PARTY_NOTICES")
	for _, linked := range built.Deps {
		require.True(t, strings.Contains(notices, linked.Path+"@"+linked.Version), "no notice for %s", linked.Path)
	}
	require.Contains(t, succeeds(t, command(t, folder, nil, "bash", "-c", ". completions/teamboard.bash && complete -p teamboard")), "__start_teamboard")
	require.Contains(t, read(t, folder, "completions/_teamboard"), "#compdef teamboard")
	require.Contains(t, read(t, folder, "completions/teamboard.fish"), "complete -c teamboard")

	t.Run("systemd unit", func(t *testing.T) {
		analyze, unit := testbed.Need(t, "systemd-analyze"), filepath.Join(t.TempDir(), "teamboard.service")
		require.NoError(t, os.WriteFile(unit, []byte(strings.Replace(read(t, folder, "teamboard.service"), "/usr/local/bin/teamboard", binary, 1)), 0o644))
		require.NotContains(t, succeeds(t, command(t, folder, nil, analyze, "verify", unit)), "teamboard")
		succeeds(t, command(t, folder, nil, analyze, "security", "--offline=true", "--threshold=20", unit))
	})
}

// The files as they are now go into a repository of their own, which git takes for the public one.
func TestGoInstallFromGit(t *testing.T) {
	t.Parallel()
	git, origin, bin := testbed.Need(t, "git"), t.TempDir(), t.TempDir()
	version := fmt.Sprintf("v0.0.0-test.%d", time.Now().UnixNano())
	ownGit := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file"}
	succeeds(t, command(t, origin, ownGit, git, "init", "--bare"))
	for _, step := range []string{"add --all", "commit --message snapshot", "tag " + version} {
		line := []string{"--git-dir", origin, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.invalid"}
		succeeds(t, command(t, repository, ownGit, git, append(line, strings.Fields(step)...)...))
	}
	cache := strings.TrimSpace(succeeds(t, command(t, bin, nil, "go", "env", "GOMODCACHE")))
	// With other flags than the developer's, every library would be compiled anew.
	flags := "GOFLAGS=-modcacherw " + os.Getenv("GOFLAGS")
	t.Cleanup(func() { forgetModule(t, cache, version) })
	succeeds(t, command(t, bin, append(ownGit, "GOBIN="+bin, "GOPRIVATE="+module, "GONOPROXY="+module, "GOPROXY=off", "GOSUMDB=off", flags,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+origin+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module),
		"go", "install", module+"/cmd/teamboard@"+version))
	worksOnItsOwn(t, filepath.Join(bin, "teamboard"), version)
}

// forgetModule cleans the developer's module cache. In a cache of the test's own, every library would be compiled anew.
func forgetModule(t *testing.T, cache, version string) {
	left, err := fs.Glob(os.DirFS(cache), "cache/download/"+module+"/@v/"+version+".*")
	require.NoError(t, err)
	clones, err := fs.Glob(os.DirFS(cache), "cache/vcs/*.info")
	require.NoError(t, err)
	for _, info := range clones {
		if strings.HasSuffix(read(t, cache, info), module) {
			left = append(left, info, strings.TrimSuffix(info, ".info"))
		}
	}
	for _, path := range append(left, module+"@"+version, "cache/download/"+module+"/@v/list") {
		require.NoError(t, os.RemoveAll(filepath.Join(cache, path)))
	}
}

func TestBuildWithoutCgoSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	out := fails(t, command(t, repository, []string{"CGO_ENABLED=0"}, "go", "build", "-o", os.DevNull, "./cmd/teamboard"))
	require.Contains(t, out, "needs a C compiler")
	require.Contains(t, out, "apt install gcc")
	require.Equal(t, 1, strings.Count(out, "\n"), out)
}
