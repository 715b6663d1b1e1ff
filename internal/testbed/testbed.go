// Package testbed runs the real teamboard binary for tests, on either engine.
//
// A package that uses it hands over its TestMain, so that what its tests share is removed at the end:
//
//	func TestMain(m *testing.M) { testbed.Main(m) }
//
//	func TestWriteWakesWatch(t *testing.T) {
//		testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
//			team := testbed.Shared(t, engine).NewTeam(t, "ada")
//			watch := team.Lead.Park("list_blackboard", testbed.Args{"watch": true})
//			team.Member("ada").Call("write_blackboard", testbed.Args{"key": "k", "value": "v"})
//			require.Equal(t, "condition", watch.Result().Str("reason"))
//		})
//	}
//
// TEAMBOARD_TEST_BINARY names a binary to test in place of a fresh build. TEAMBOARD_TEST_POSTGRES
// is the URL of a PostgreSQL, as a user who may create databases, in place of a throwaway cluster.
package testbed

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait for something that should happen at once. It is long, for loaded machines.
const Patience = 30 * time.Second

// run is what outlives a single test.
var run struct {
	sync.Mutex
	dir      string
	cleanups []func()
}

// Main runs a package's tests, then stops and removes all that they shared.
func Main(m *testing.M) { os.Exit(Tests{m}.Run()) }

// Tests is Main for a caller that has more to do afterwards, such as to look for leaked goroutines.
type Tests struct{ M *testing.M }

// Run returns the exit code.
func (tests Tests) Run() int {
	dir, err := os.MkdirTemp("", "teamboard-test-")
	if err != nil {
		fmt.Fprintln(os.Stderr, "testbed:", err)
		return 1
	}
	run.dir = dir
	code := tests.M.Run()
	for _, cleanup := range slices.Backward(run.cleanups) {
		cleanup()
	}
	os.RemoveAll(dir)
	return code
}

// AtExit has Main call cleanup once all tests have ended.
func AtExit(cleanup func()) {
	run.Lock()
	defer run.Unlock()
	run.cleanups = append(run.cleanups, cleanup)
}

func needMain(t testing.TB) {
	t.Helper()
	if run.dir == "" {
		t.Fatal("add to this package: func TestMain(m *testing.M) { testbed.Main(m) }")
	}
}

var build = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("TEAMBOARD_TEST_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	path := filepath.Join(run.dir, "teamboard")
	out, err := exec.Command("go", "build", "-o", path, "github.com/teamboard/teamboard/cmd/teamboard").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return path, nil
})

// Binary is the path of the teamboard binary, built once for the run.
func Binary(t testing.TB) string {
	t.Helper()
	needMain(t)
	path, err := build()
	require.NoError(t, err)
	return path
}

// OnWindows reports whether the binary under test is the one for Windows, as it is under Wine.
func OnWindows() bool { return cmp.Or(os.Getenv("TEAMBOARD_TEST_OS"), runtime.GOOS) == "windows" }

// Environ is this process's environment without the developer's own TEAMBOARD_ settings, plus extra.
func Environ(extra ...string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "TEAMBOARD_") })
	return append(env, extra...)
}

// Command prepares the binary with a clean environment. It is killed when the test ends.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Binary(t), args...)
	cmd.Env = Environ()
	dieWithParent(cmd)
	return cmd
}

// Need returns the path of a program. Without it the test is skipped, or under CI fails.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, ok := find(program)
	if !ok {
		Missing(t, program)
	}
	return path
}

// Missing skips a test for lack of something, or under CI fails it. `make test` lists these skips.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed, and CI skips nothing: add it to .ci/run", what)
	}
	Skip(t, what)
}

// Skip skips a test for lack of something that not even CI can install.
func Skip(t testing.TB, what string) {
	t.Helper()
	// go test shows no skip unless it shows everything, so they are collected in a file.
	if path := os.Getenv("TEAMBOARD_TEST_SKIPS"); path != "" {
		skips, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		require.NoError(t, err)
		defer skips.Close()
		fmt.Fprintf(skips, "skipped for lack of %s: %s\n", what, t.Name())
	}
	t.Skip("missing: " + what)
}

// find also looks where Debian keeps PostgreSQL's programs and daemons, which is off the PATH.
func find(program string) (string, bool) {
	if path, err := exec.LookPath(program); err == nil {
		return path, true
	}
	paths, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program)
	if len(paths) == 0 {
		path, err := exec.LookPath("/usr/sbin/" + program)
		return path, err == nil
	}
	return paths[len(paths)-1], true
}

// Engine is a database that the server runs on.
type Engine string

// The engines.
const (
	SQLite   Engine = "sqlite"
	Postgres Engine = "postgres"
)

// EachEngine runs a test once on each engine, as parallel subtests.
func EachEngine(t *testing.T, test func(t *testing.T, engine Engine)) {
	t.Helper()
	for _, engine := range []Engine{SQLite, Postgres} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			test(t, engine)
		})
	}
}

// Until polls for a state that raises no event, and fails the test if Patience runs out.
// Unlike require.Eventually it runs holds on the test's goroutine, so holds may assert.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !poll(holds) {
		t.Fatalf("waited %s in vain until %s", Patience, what)
	}
}

func poll(holds func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
