//go:build unix

package robustness

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// rig is what the faults happen to: one server on SQLite, or two on a PostgreSQL of their own.
type rig struct {
	nodes       []*node
	postgres    *testbed.Cluster
	foreign     *sql.DB
	random      *rand.Rand
	failedCalls atomic.Int64
}

type node struct {
	*testbed.Server
	front             *testbed.Server // the same, through clients
	clients, database *testbed.Proxy
}

func newRig(t *testing.T, engine testbed.Engine, seed uint64) *rig {
	testbed.Need(t, "prlimit")
	r := &rig{random: rand.New(rand.NewPCG(seed, 0))}
	var err error
	if engine == testbed.Postgres {
		r.postgres = testbed.NewCluster(t)
		database := r.postgres.NewDatabase(t)
		token := ""
		for range 2 {
			proxy := testbed.NewProxy(t, database)
			n := r.add(t, testbed.Config{DB: proxy.URL, OperatorToken: token})
			n.database, token = proxy, n.OperatorToken
		}
		r.foreign, err = sql.Open("pgx", database)
		require.NoError(t, err)
	} else {
		n := r.add(t, testbed.Config{})
		r.foreign, err = sql.Open("sqlite3", filepath.Join(n.DataDir, "teamboard.db")+"?_busy_timeout=5000")
		require.NoError(t, err)
		// Like a shell it connects for each write, so while the server is down it recovers and removes the WAL.
		r.foreign.SetMaxIdleConns(0)
	}
	t.Cleanup(func() { r.foreign.Close() })
	return r
}

func (r *rig) add(t *testing.T, config testbed.Config) *node {
	n := &node{Server: testbed.StartWith(t, config)}
	n.clients = testbed.NewProxy(t, n.URL)
	n.front = &testbed.Server{URL: n.clients.URL, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}}}
	r.nodes = append(r.nodes, n)
	return n
}

// linger lets a fault last.
func (r *rig) linger() { time.Sleep(time.Duration(20+r.random.IntN(100)) * time.Millisecond) }

// bite strikes until a call fails.
func (r *rig) bite(t *testing.T, strike func()) {
	before := r.failedCalls.Load()
	testbed.Until(t, "the fault makes a call fail", func() bool {
		strike()
		r.linger()
		return r.failedCalls.Load() > before
	})
}

// fault breaks something and mends it.
type fault struct {
	name   string
	inject func(*testing.T, *rig, *node)
}

func faultsOf(engine testbed.Engine) []fault {
	faults := []fault{
		{"kill -9", func(t *testing.T, r *rig, n *node) {
			n.Kill(t)
			r.linger()
			n.Restart(t)
		}},
		{"SIGTERM", func(t *testing.T, _ *rig, n *node) {
			require.Zero(t, n.Stop(t))
			n.Restart(t)
		}},
		{"a pause", func(t *testing.T, r *rig, n *node) {
			require.NoError(t, n.Process().Signal(syscall.SIGSTOP))
			if r.linger(); r.random.IntN(25) == 0 {
				time.Sleep(6 * time.Second) // Others give up on its locks, or take them away.
			}
			require.NoError(t, n.Process().Signal(syscall.SIGCONT))
		}},
		{"dropped clients", func(_ *testing.T, _ *rig, n *node) { n.clients.Cut() }},
		{"lost answers", func(_ *testing.T, r *rig, n *node) { r.loseAnswers(n.clients) }},
	}
	if engine == testbed.SQLite {
		return append(faults, fault{"a full disk", fillSQLiteDisk})
	}
	return append(faults, []fault{
		{"a dropped database", func(_ *testing.T, _ *rig, n *node) { n.database.Cut() }},
		{"lost answers of the database", func(_ *testing.T, r *rig, n *node) { r.loseAnswers(n.database) }},
		{"a PostgreSQL restart", func(t *testing.T, r *rig, _ *node) {
			r.postgres.Stop(t)
			r.postgres.Start(t)
		}},
		{"a PostgreSQL crash", func(t *testing.T, r *rig, _ *node) {
			r.postgres.Crash(t)
			r.postgres.Start(t)
		}},
		{"a full disk", func(t *testing.T, r *rig, _ *node) {
			r.bite(t, func() { r.postgres.FillDisk(t) })
			r.postgres.Crash(t)
			r.postgres.Start(t)
		}},
	}...)
}

func (r *rig) loseAnswers(proxy *testbed.Proxy) {
	proxy.Mute()
	r.linger()
	proxy.Cut()
}

// fillSQLiteDisk limits the size of the server's files to less than the WAL has, so that a commit may be cut off midway.
func fillSQLiteDisk(t *testing.T, r *rig, n *node) {
	limit := func(size any) {
		out, err := exec.Command("prlimit", "--pid", strconv.Itoa(n.Process().Pid), fmt.Sprint("--fsize=", size, ":")).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	wal, err := os.Stat(filepath.Join(n.DataDir, "teamboard.db-wal"))
	require.NoError(t, err)
	r.bite(t, func() { limit(r.random.Int64N(wal.Size()/2 + 1)) })
	limit("unlimited")
}
