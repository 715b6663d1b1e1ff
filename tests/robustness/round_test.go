//go:build unix

package robustness

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

type obj = testbed.JSON

// round is one team's life on a rig, from its creation to its closing.
type round struct {
	t       *testing.T
	rig     *rig
	team    *testbed.Team
	ctx     context.Context
	abort   context.CancelFunc
	began   time.Time
	clients []*client
	running sync.WaitGroup
	tasks   atomic.Int64 // how many have been created
	closing atomic.Bool

	mu      sync.Mutex
	history history
}

// play works a new team through the faults, and returns what happened.
func play(t *testing.T, rig *rig, faults []fault) *history {
	team := rig.nodes[0].NewTeamWith(t, args{"offline_after": 3600},
		"writer1", "writer2", "writer3", "watcher", "relay", "steered", "peer", "claimer1", "claimer2")
	rig.team = team
	r := &round{t: t, rig: rig, team: team, began: time.Now()}
	r.ctx, r.abort = context.WithCancel(t.Context())
	defer r.running.Wait()
	defer r.abort()
	r.history.start = team.User.Call("list_blackboard", nil).Str("cursor")

	for _, name := range []string{"writer1", "writer2", "writer3"} {
		r.start(name, team.Member(name), writeKey)
	}
	r.start("sql", team.User, writeBySQL)
	r.start("watcher", team.Member("watcher"), watchKeys(r.history.start))
	r.startRelay(team.Member("relay").Token)
	r.start("stream", team.Viewer(), followStream)
	r.start("user", team.User, sendSteer("steered"))
	r.start("peer", team.Member("peer"), sendSteer("steered"))
	r.start("steered", team.Member("steered"), takeSteers)
	r.start("lead", team.Lead, createTask)
	r.start("claimer1", team.Member("claimer1"), workOnTask)
	r.start("claimer2", team.Member("claimer2"), workOnTask)
	newTeam := func() *testbed.Team { return rig.nodes[0].NewTeamWith(t, args{"offline_after": 3600}, "ada") }
	reviewed := newTeam()
	r.start("reviewer", reviewed.Lead, reviewTask(reviewed))
	metered := newTeam()
	r.start("reporter", metered.Member("ada"), reportUsage(metered))
	asking := newTeam()
	r.start("asker", asking.Member("ada"), askTheUser(asking))

	r.awaitProgress("the start")
	for _, f := range faults {
		f.inject(t, rig, rig.nodes[rig.random.IntN(len(rig.nodes))])
		r.awaitProgress(f.name)
	}
	// Closing the team ends every wait and refuses every write, so each client ends on a definite answer.
	r.closing.Store(true)
	r.start("closer", team.User, func(c *client) bool {
		c.write("team_delete", args{})
		return false
	})
	r.awaitEnd()
	r.start("auditor", team.User, audit)
	r.awaitEnd()
	return &r.history
}

func (r *round) start(name string, caller testbed.Caller, work job) {
	c := &client{round: r, name: name, caller: caller, random: rand.New(rand.NewPCG(r.rig.random.Uint64(), 0))}
	r.clients = append(r.clients, c)
	r.running.Go(func() {
		for work(c) {
			c.rest()
		}
	})
}

func (r *round) now() int64 { return int64(time.Since(r.began)) }

func (r *round) record(add func(*history)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	add(&r.history)
}

// awaitProgress is the check that nobody is left stuck: every client must get another answer.
func (r *round) awaitProgress(after string) {
	before := make([]int64, len(r.clients))
	for i, c := range r.clients {
		before[i] = c.progress.Load()
	}
	for i, c := range r.clients {
		testbed.Until(r.t, c.name+" goes on after "+after, func() bool { return c.progress.Load() > before[i] || r.ctx.Err() != nil })
	}
	require.NoError(r.t, r.ctx.Err(), "a client failed after %s", after)
}

func (r *round) awaitEnd() {
	stuck := time.AfterFunc(testbed.Patience, r.abort)
	defer stuck.Stop()
	r.running.Wait()
	require.NoError(r.t, r.ctx.Err(), "a client failed, or did not end with the team")
}
