//go:build unix

package robustness

import (
	"database/sql"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// rig is what the faults happen to: one server on SQLite, or two on a PostgreSQL of their own.
type rig struct {
	nodes    []*node
	postgres *testbed.Cluster
	team     *testbed.Team // of the round that is being played
	// foreign is another program on the database. Its writes hold foreignTurn.
	foreign     *sql.DB
	foreignTurn sync.Mutex
	random      *rand.Rand
	failedCalls atomic.Int64
	wasDrawnOut map[string]bool
}

type node struct {
	*testbed.Server
	front             *testbed.Server // the same, through clients
	clients, database *testbed.Proxy
}

func newRig(t *testing.T, engine testbed.Engine, seed uint64) *rig {
	testbed.Need(t, "prlimit")
	r := &rig{random: rand.New(rand.NewPCG(seed, 0)), wasDrawnOut: map[string]bool{}}
	if engine == testbed.Postgres {
		r.startOnPostgres(t)
	} else {
		r.startOnSQLite(t)
	}
	t.Cleanup(func() { r.foreign.Close() })
	return r
}

func (r *rig) startOnPostgres(t *testing.T) {
	r.postgres = testbed.NewCluster(t)
	database := r.postgres.NewDatabase(t)
	token := ""
	for range 2 {
		proxy := testbed.NewProxy(t, database)
		n := r.add(t, testbed.Config{DB: proxy.URL, OperatorToken: token})
		n.database = proxy
		token = n.OperatorToken
	}
	var err error
	r.foreign, err = sql.Open("pgx", database)
	require.NoError(t, err)
}

func (r *rig) startOnSQLite(t *testing.T) {
	n := r.add(t, testbed.Config{})
	var err error
	r.foreign, err = sql.Open("sqlite3", filepath.Join(n.DataDir, "teamboard.db")+"?_busy_timeout=5000&_txlock=immediate")
	require.NoError(t, err)
	// Like a shell it connects for each write, so while the server is down it recovers and removes the WAL.
	r.foreign.SetMaxIdleConns(0)
}

func (r *rig) add(t *testing.T, config testbed.Config) *node {
	n := &node{Server: testbed.StartWith(t, config)}
	n.clients = testbed.NewProxy(t, n.URL)
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	n.front = &testbed.Server{URL: n.clients.URL, HTTP: &http.Client{Transport: transport}}
	r.nodes = append(r.nodes, n)
	return n
}

// linger lets a fault last.
func (r *rig) linger() { time.Sleep(time.Duration(20+r.random.IntN(100)) * time.Millisecond) }

// drawsOut says whether a fault is to last until a timeout ends it. That takes seconds, so after its first time it is rare.
func (r *rig) drawsOut(fault string) bool {
	isFirst := !r.wasDrawnOut[fault]
	r.wasDrawnOut[fault] = true
	return isFirst || r.random.IntN(25) == 0
}

// untilACallFails lets a fault last that long, and meanwhile calls renew, if there is one, again and again.
func (r *rig) untilACallFails(t *testing.T, renew func()) {
	before := r.failedCalls.Load()
	testbed.Until(t, "the fault makes a call fail", func() bool {
		if renew != nil {
			renew()
		}
		r.linger()
		return r.failedCalls.Load() > before
	})
}
