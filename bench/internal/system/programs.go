package system

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/bench/internal/proc"
)

// Programs finds or builds each server's program when it is first needed.
type Programs struct {
	teamboard, released, etcd, nats, redis, postgres func() (string, error)

	mu       sync.Mutex
	versions []string
}

// NewPrograms builds from the checkout at root, into its folder bin/bench.
// If binary is not empty, it is the teamboard to measure.
func NewPrograms(ctx context.Context, root, binary string) *Programs {
	build := func(module, pkg, name string) func() (string, error) {
		return func() (string, error) {
			program := filepath.Join(root, "bin", "bench", name)
			if _, err := os.Stat(program); err != nil {
				fmt.Fprintf(os.Stderr, "building %s, which takes a while the first time\n", name)
			}
			return program, proc.Run(proc.Command(ctx, "go", "build", "-C", module, "-o", program, pkg))
		}
	}
	p := &Programs{teamboard: sync.OnceValues(build(root, "./cmd/teamboard", "teamboard"))}
	if binary != "" {
		p.teamboard = func() (string, error) { return filepath.Abs(binary) }
	}
	p.released = sync.OnceValues(func() (string, error) { return buildReleased(ctx, root) })
	peers := filepath.Join(root, "bench", "peers")
	p.etcd = p.peer(ctx, "etcd", build(peers, "go.etcd.io/etcd/server/v3", "etcd"))
	p.nats = p.peer(ctx, "NATS", build(peers, "github.com/nats-io/nats-server/v2", "nats-server"))
	p.redis = p.peer(ctx, "Redis", func() (string, error) { return exec.LookPath("redis-server") })
	p.postgres = p.peer(ctx, "PostgreSQL", findPostgres)
	return p
}

// Versions names the peers that were used.
func (p *Programs) Versions() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.Join(slices.Sorted(slices.Values(p.versions)), ", ")
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)

func (p *Programs) peer(ctx context.Context, name string, find func() (string, error)) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		program, err := find()
		if err != nil {
			return "", fmt.Errorf("%s is %w: %w", name, ErrMissing, err)
		}
		said, err := proc.Command(ctx, program, "--version").Output()
		if err != nil {
			return "", fmt.Errorf("%s --version: %w", program, err)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.versions = append(p.versions, fmt.Sprintf("%s %s", name, versionNumber.Find(said)))
		return program, nil
	})
}

// findPostgres also looks where Debian keeps the server, off the PATH.
func findPostgres() (string, error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(found) > 0 {
		return found[len(found)-1], nil
	}
	return exec.LookPath("postgres")
}
