//go:build unix

// Package robustness works real servers through faults, and checks what their clients saw.
package robustness

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/teamboard/teamboard/internal/testbed"
)

var (
	faultCount = flag.Int("faults", 26, "how many faults to inject")
	seed       = flag.Uint64("seed", 1, "chooses the faults and the clients' calls, though not their timing")
)

// faultsPerRound bounds the histories that are checked at once.
const faultsPerRound = 25

// faultsOn shares the faults out. One on PostgreSQL takes several times as long, so that gets a fifth, but at least one of each kind.
func faultsOn(engine testbed.Engine) int {
	onPostgres := max(*faultCount/5, min(*faultCount/2, len(faultsOf(testbed.Postgres))))
	if engine == testbed.Postgres {
		return onPostgres
	}
	return *faultCount - onPostgres
}

func TestMain(m *testing.M) { testbed.Main(m) }

func TestGuaranteesHoldUnderFaults(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		rig := newRig(t, engine, *seed)
		var plan []fault
		for kinds := faultsOf(engine); len(plan) < faultsOn(engine); plan = append(plan, kinds...) {
			rig.random.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		}
		injected, checked := map[string]int{}, map[string]int{}
		for faults := range slices.Chunk(plan[:faultsOn(engine)], faultsPerRound) {
			h := play(t, rig, faults)
			for name, check := range checkers {
				assert.NoError(t, check(h), name)
			}
			for _, f := range faults {
				injected[f.name]++
			}
			checked["key operations"] += len(h.keyOps)
			checked["changes"] += len(h.log)
			checked["watches"] += len(h.watches)
			checked["steers"] += len(h.steers)
			checked["task operations"] += len(h.taskOps)
			t.Logf("seed %d: the faults %v have made %d calls fail; checked %v", *seed, injected, rig.failedCalls.Load(), checked)
			if t.Failed() {
				return
			}
		}
		for _, n := range rig.nodes {
			assert.NotRegexp(t, `level=ERROR|panic|DATA RACE`, n.Log())
		}
	})
}
