// Package work holds the benchmarks, each with its targets, and runs them.
package work

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// Benchmark is one piece of work, which each of its systems gets on a new server.
type Benchmark struct {
	Name  string
	About string

	systems []string
	// slow has those of the systems that would take too much of a full run. They run when they are named.
	slow    []string
	metrics []report.Metric
	targets []report.Target
	// once is for work that is not a race: each system runs alone, for one
	// round as long as all the rounds of another benchmark.
	once bool
	// prepare sets a system up. ctx lasts until the system is stopped.
	prepare func(ctx context.Context, t *trial) (round, error)
}

// round measures for about that long, and fails unless all the work was right.
type round func(length time.Duration) error

// The groups of benchmarks, each in the order of its report.
var (
	// Main is a full run. Its figures move from run to run, so the median of three is published.
	Main = []Benchmark{
		wake(), poll(), steer(), wakeUnderLoad(), steerUnderLoad(),
		writes(1), writes(16), writes(64), overwrites(16), overwrites(64), callCPU(),
		fanOut(), manyTeams(), idle(), parked(),
		foreignCommit(), cluster(),
		runOverhead(), steerToSignal(), proxyOverhead(), hookOverhead(),
	}
	// Extra has no peers, and takes long to set up. One run is published.
	Extra = []Benchmark{
		activity(), teamPage(), busyTeamPage(), reviewPage(), scale(), handoff(), noisyNeighbour(),
	}
	// Slow is not published. Each takes minutes.
	Slow = []Benchmark{
		scaleOnPostgres(),
	}
)

var (
	everySystem = []string{
		system.Teamboard, system.TeamboardMCP, system.TeamboardPostgres,
		system.Etcd, system.NATS, system.Redis, system.Postgres,
	}
	bothEngines = []string{system.Teamboard, system.TeamboardPostgres}
	sqliteOnly  = []string{system.Teamboard}
)

// limit is a target for one figure of one system.
func limit(sys string, m report.Metric, limit, aim float64) report.Target {
	return report.Target{Metrics: []report.Metric{m}, System: sys, Limit: limit, Aim: aim}
}

// ratio is a target for one figure of one system, in multiples of another system's.
func ratio(sys, against string, m report.Metric, multiple, aim float64) report.Target {
	target := limit(sys, m, multiple, aim)
	target.Against = against
	return target
}

// latency is the pair of rows of a delay.
type latency struct{ p50, p99 report.Metric }

func newLatency(label string) latency {
	return latency{
		report.Median(label+", p50", report.Millis),
		report.Metric{Label: label + ", p99", Unit: report.Millis, Quantile: 0.99},
	}
}

func (l latency) chartingP50() latency { return latency{l.p50.InChart(), l.p99} }

func (l latency) metrics() []report.Metric { return []report.Metric{l.p50, l.p99} }

// trial is one system in one benchmark.
type trial struct {
	name    string
	system  system.System
	options system.Options
	tools   string          // a pattern for the tools that noisy runs
	results *report.Results // a scrap while warming up
	round   round
	cancel  context.CancelFunc
	extra   []system.System
	err     error
}

// board is the system of a benchmark that only teamboard runs.
func (t *trial) board() *system.Board { return t.system.(*system.Board) }

// secondBoard starts another installation like the trial's own.
func (t *trial) secondBoard(ctx context.Context) (*system.Board, error) {
	options := t.options
	options.Profile = ""
	second, err := system.Start(ctx, t.name, options)
	if err != nil {
		return nil, err
	}
	t.extra = append(t.extra, second)
	return second.(*system.Board), nil
}

func (t *trial) add(m report.Metric, samples ...float64) { t.results.Add(m, t.name, samples...) }

func (t *trial) addDelays(delays []time.Duration, metrics ...report.Metric) {
	for _, m := range metrics {
		for _, delay := range delays {
			t.add(m, stats.Millis(delay))
		}
	}
}

// repeat calls step until length has passed, and at least once.
func repeat(length time.Duration, step func() error) error {
	for start := time.Now(); ; {
		if err := step(); err != nil || time.Since(start) >= length {
			return err
		}
	}
}

// timed returns how many milliseconds step took.
func timed(step func() error) (float64, error) {
	start := time.Now()
	err := step()
	return stats.Millis(time.Since(start)), err
}
