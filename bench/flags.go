package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/bench/internal/system"
	"github.com/teamboard/teamboard/bench/internal/work"
)

type options struct {
	benchmarks []work.Benchmark
	plan       work.Plan
	binary     string
	write      bool
}

func parseFlags(args []string) (options, error) {
	var opts options
	var benchmarks, systems []string
	for _, b := range work.All {
		benchmarks = append(benchmarks, b.Name)
	}
	for _, kind := range system.Kinds {
		systems = append(systems, kind.Name)
	}

	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	run := flags.String("run", "*", "`benchmarks` to run, with commas between; * matches anything")
	on := flags.String("systems", "*", "`systems` to run, likewise: "+strings.Join(systems, ", "))
	quick := flags.Bool("quick", false, "one round in place of -rounds: a few seconds for most benchmarks")
	flags.IntVar(&opts.plan.Rounds, "rounds", 5, "rounds for each system")
	flags.DurationVar(&opts.plan.RoundLength, "round", 500*time.Millisecond, "length of a round")
	flags.StringVar(&opts.plan.Profiles, "profile", "", "`folder` for teamboard's CPU profiles, named BENCHMARK.SYSTEM.prof")
	flags.StringVar(&opts.plan.Options.Dir, "dir", "/var/tmp", "`folder` on the disk that the servers write to")
	flags.StringVar(&opts.binary, "binary", "", "teamboard `program` to measure (default: built from this checkout)")
	flags.BoolVar(&opts.write, "write", false, "put the results of a full run in docs/performance.md, and draw its chart")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "Usage: make bench ARGS='FLAGS'\n\nFlags:\n")
		flags.PrintDefaults()
		fmt.Fprint(flags.Output(), "\nBenchmarks:\n")
		for _, b := range work.All {
			fmt.Fprintf(flags.Output(), "  %-14s %s\n", b.Name, b.About)
		}
	}
	if err := flags.Parse(args); err != nil {
		return opts, err
	}

	switch {
	case flags.NArg() > 0:
		return opts, fmt.Errorf("unexpected argument %q: choose benchmarks with -run", flags.Arg(0))
	case opts.plan.Rounds < 1 || opts.plan.RoundLength <= 0:
		return opts, errors.New("-rounds and -round must be more than 0")
	case opts.write && (*run != "*" || *on != "*" || *quick || opts.plan.Profiles != ""):
		return opts, errors.New("-write needs a full run: leave out -run, -systems, -quick and -profile")
	case *quick:
		opts.plan.Rounds = 1
	}
	chosen, err := choose("-run", *run, benchmarks)
	if err != nil {
		return opts, err
	}
	if opts.plan.Systems, err = choose("-systems", *on, systems); err != nil {
		return opts, err
	}
	opts.benchmarks = slices.DeleteFunc(slices.Clone(work.All), func(b work.Benchmark) bool {
		return !slices.Contains(chosen, b.Name) || b.Slow && !strings.Contains(*run, b.Name) || !b.RunsOnAny(opts.plan.Systems)
	})
	if len(opts.benchmarks) == 0 {
		return opts, fmt.Errorf("nothing in -run %s runs on -systems %s", *run, *on)
	}
	if opts.plan.Options.Dir, err = filepath.Abs(opts.plan.Options.Dir); err != nil || opts.plan.Profiles == "" {
		return opts, err
	}
	return opts, os.MkdirAll(opts.plan.Profiles, 0o755)
}

// choose returns the names that a list of patterns matches.
func choose(flagName, patterns string, names []string) ([]string, error) {
	var chosen []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		before := len(chosen)
		for _, name := range names {
			if ok, _ := path.Match(strings.TrimSpace(pattern), name); ok {
				chosen = append(chosen, name)
			}
		}
		if len(chosen) == before {
			return nil, fmt.Errorf("%s: %q matches none of %s", flagName, pattern, strings.Join(names, ", "))
		}
	}
	return chosen, nil
}
