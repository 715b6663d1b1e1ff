//go:build agents && linux

// Package agents drives the real agent CLIs, configured only by `teamboard setup` or the runner,
// with a scripted model. `make test-agents` installs them and runs these tests.
package agents

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/teamboard/teamboard/internal/testbed"
)

const isolatedVariable = "AGENTS_ISOLATED"

// TestMain starts the tests again in namespaces of their own. The CLIs call their vendors
// by default, so there is no network but loopback. Nothing of the developer's home or
// environment gets in, and no process outlives the run.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == relayCommand {
		exitOn(requireLoopbackOnly())
		exitOn(relay(os.Args[2], os.Args[3:]))
		return
	}
	if os.Getenv(isolatedVariable) != "" {
		exitOn(requireLoopbackOnly())
		testbed.Main(m)
	}
	exitOn(runIsolated())
}

func exitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "agents:", err)
		os.Exit(1)
	}
}

func runIsolated() error {
	dir, err := os.MkdirTemp("", "teamboard-agents-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := os.Getenv("TEAMBOARD_TEST_BINARY")
	if binary == "" { // built out here, where modules can be fetched
		binary = filepath.Join(dir, "teamboard")
		if out, err := exec.Command("go", "build", "-o", binary, "../../cmd/teamboard").CombinedOutput(); err != nil {
			return fmt.Errorf("go build: %w\n%s", err, out)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = cmp.Or(os.Getenv("AGENTS_CACHE"), filepath.Join(cache, "teamboard-agents"))
	// The shell stays as process 1, which must collect orphans.
	isolate := []string{"--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c", `ip link set lo up && "$@"; exit $?`, "sh"}
	cmd := exec.Command("unshare", append(isolate, os.Args...)...)
	cmd.Env = []string{
		isolatedVariable + "=1", "TEAMBOARD_TEST_BINARY=" + binary, "HOME=" + dir, "PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin",
		"AGENTS=" + os.Getenv("AGENTS"), "AGENTS_CACHE=" + cache, "CI=" + os.Getenv("CI"),
		"LIVE=" + os.Getenv("LIVE"),
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func requireLoopbackOnly() error {
	interfaces, err := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return errors.New("the network is not loopback only: unset " + isolatedVariable)
		}
	}
	return err
}
