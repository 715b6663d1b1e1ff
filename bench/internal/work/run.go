package work

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// patience ends a trial that hangs in its set-up or in one round.
const patience = 5 * time.Minute

// Plan says how to run benchmarks.
type Plan struct {
	Systems     []string // those that may run
	Named       bool     // they were chosen by name, so the slow ones run too
	Rounds      int
	RoundLength time.Duration
	Options     system.Options
	Profiles    string // a folder for teamboard's CPU profiles, or ""
	Tools       string // a pattern for the tools that noisy runs
}

// RunsOnAny tells whether the benchmark has work for any of the systems.
func (b Benchmark) RunsOnAny(systems []string) bool {
	return slices.ContainsFunc(b.systems, func(name string) bool { return slices.Contains(systems, name) })
}

// Run runs the benchmark and adds its figures and targets to results. It
// returns what went wrong, system by system; the others still get their figures.
func (b Benchmark) Run(ctx context.Context, plan Plan, results *report.Results) []error {
	var trials []*trial
	for _, name := range b.systems {
		if !slices.Contains(plan.Systems, name) || !plan.Named && slices.Contains(b.slow, name) {
			continue
		}
		t := &trial{name: name, options: plan.Options, tools: plan.Tools, results: results}
		if plan.Profiles != "" {
			t.options.Profile = filepath.Join(plan.Profiles, b.Name+"."+name+".prof")
		}
		trials = append(trials, t)
		for _, m := range b.metrics {
			t.add(m) // fixes the order of the rows
		}
	}
	for _, target := range b.targets {
		if slices.Contains(plan.Systems, target.System) {
			results.Targets = append(results.Targets, target)
		}
	}

	if b.once {
		for _, t := range trials {
			b.start(ctx, t)
			t.play(results, time.Duration(plan.Rounds)*plan.RoundLength)
			t.stop()
		}
	} else {
		b.race(ctx, trials, plan, results)
	}

	var failures []error
	for _, t := range trials {
		if t.err == nil {
			continue
		}
		why := report.Failed
		if errors.Is(t.err, system.ErrMissing) {
			why = report.NotRun
		}
		for _, m := range b.metrics {
			results.Void(m, t.name, why)
		}
		failures = append(failures, fmt.Errorf("%s on %s: %s: %w", b.Name, t.name, why, t.err))
	}
	return failures
}

// race lets the systems take turns, each round starting with the next one, so
// that a slow spell of the machine falls on all alike. To save time, a system
// that is in no target sits out every other round.
func (b Benchmark) race(ctx context.Context, trials []*trial, plan Plan, results *report.Results) {
	together(trials, func(t *trial) { b.start(ctx, t) })
	for _, t := range trials {
		t.play(&report.Results{}, plan.RoundLength/5)
	}
	for round := range plan.Rounds {
		for turn := range trials {
			t := trials[(round+turn)%len(trials)]
			if round%2 == 0 || b.judges(t.name) {
				t.play(results, plan.RoundLength)
			}
		}
	}
	together(trials, (*trial).stop)
}

// judges tells whether a target depends on the system's figures.
func (b Benchmark) judges(name string) bool {
	return slices.ContainsFunc(b.targets, func(t report.Target) bool {
		return name == t.System || name == t.Against || name == t.AimAgainst
	})
}

func together(trials []*trial, do func(*trial)) {
	var all sync.WaitGroup
	for _, t := range trials {
		all.Go(func() { do(t) })
	}
	all.Wait()
}

func (b Benchmark) start(ctx context.Context, t *trial) {
	ctx, t.cancel = context.WithCancel(ctx)
	if t.system, t.err = system.Start(ctx, t.name, t.options); t.err != nil {
		return
	}
	defer t.watchdog().Stop()
	t.round, t.err = b.prepare(ctx, t)
}

func (t *trial) play(results *report.Results, length time.Duration) {
	if t.err != nil {
		return
	}
	runtime.GC() // one system's garbage is not collected in the next one's turn
	defer t.watchdog().Stop()
	t.results = results
	t.err = t.round(length)
}

func (t *trial) watchdog() *time.Timer {
	return time.AfterFunc(patience, func() {
		fmt.Fprintf(os.Stderr, "%s is still busy after %v: cancelling it\n", t.name, patience)
		t.cancel()
	})
}

func (t *trial) stop() {
	t.cancel()
	for _, sys := range append(t.extra, t.system) {
		if sys != nil {
			sys.Stop()
		}
	}
	t.system, t.extra, t.round = nil, nil, nil
}
