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
	wholeGroup string   // the group's name, if all of one runs as it is published
	save       string   // the file for this run's figures, or ""
	saved      []string // files of earlier runs, to report on instead of running
	write      bool
}

// group is benchmarks that -run can name together.
type group struct {
	name       string
	benchmarks []work.Benchmark
}

var groups = []group{{"main", work.Main}, {"extra", work.Extra}, {"slow", work.Slow}}

func parseFlags(args []string) (options, error) {
	var opts options
	var systems []string
	for _, kind := range system.Kinds {
		systems = append(systems, kind.Name)
	}

	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	run := flags.String("run", "main", "`benchmarks` or groups to run, with commas between; * matches anything")
	on := flags.String("systems", "*", "`systems` to run, likewise: "+strings.Join(systems, ", "))
	quick := flags.Bool("quick", false, "one round in place of -rounds: a few seconds for most benchmarks")
	flags.IntVar(&opts.plan.Rounds, "rounds", 5, "rounds for each system")
	flags.DurationVar(&opts.plan.RoundLength, "round", 500*time.Millisecond, "length of a round")
	flags.StringVar(&opts.plan.Profiles, "profile", "", "`folder` for teamboard's CPU profiles, named BENCHMARK.SYSTEM.prof")
	flags.StringVar(&opts.plan.Options.Dir, "dir", "/var/tmp", "`folder` on the disk that the servers write to")
	flags.StringVar(&opts.plan.Tools, "tool", "*", "`tools` whose worst case noisy runs, chosen like -run")
	flags.StringVar(&opts.binary, "binary", "", "teamboard `program` to measure (default: built from this checkout)")
	flags.StringVar(&opts.save, "save", "", "`file` for this run's figures")
	flags.BoolVar(&opts.write, "write", false, "put the report of the saved runs in docs/, and draw its chart")
	flags.Usage = func() { printUsage(flags) }
	err := flags.Parse(args)
	if err != nil {
		return opts, err
	}
	opts.saved = flags.Args()

	isUsual := true // nothing that changes a figure differs from its default
	flags.Visit(func(f *flag.Flag) {
		isUsual = isUsual && slices.Contains([]string{"run", "save", "dir", "binary"}, f.Name)
	})
	switch {
	case opts.write && len(opts.saved) == 0:
		return opts, errors.New("-write needs saved runs: make them with -save FILE, and name the files after -write")
	case opts.plan.Rounds < 1 || opts.plan.RoundLength <= 0:
		return opts, errors.New("-rounds and -round must be more than 0")
	case *quick:
		opts.plan.Rounds = 1
	case isUsual && (*run == "main" || *run == "extra"):
		opts.wholeGroup = *run
	}
	opts.plan.Named = *on != "*"
	if opts.plan.Systems, err = choose("-systems", *on, systems); err != nil {
		return opts, err
	}
	if opts.benchmarks, err = chooseBenchmarks(*run, opts.plan.Systems); err != nil {
		return opts, err
	}
	if opts.plan.Options.Dir, err = filepath.Abs(opts.plan.Options.Dir); err != nil || opts.plan.Profiles == "" {
		return opts, err
	}
	return opts, os.MkdirAll(opts.plan.Profiles, 0o755)
}

func printUsage(flags *flag.FlagSet) {
	out := flags.Output()
	fmt.Fprint(out, "Usage: make bench ARGS='FLAGS'\n       make bench ARGS='[-write] SAVED-RUN...'\n\nFlags:\n")
	flags.PrintDefaults()
	for _, g := range groups {
		fmt.Fprintf(out, "\nThe group %s:\n", g.name)
		for _, b := range g.benchmarks {
			fmt.Fprintf(out, "  %-14s %s\n", b.Name, b.About)
		}
	}
}

// chooseBenchmarks returns those that the patterns match, by their own name or their group's.
func chooseBenchmarks(patterns string, systems []string) ([]work.Benchmark, error) {
	var names []string
	for _, g := range groups {
		names = append(names, g.name)
		for _, b := range g.benchmarks {
			names = append(names, b.Name)
		}
	}
	chosen, err := choose("-run", patterns, names)
	if err != nil {
		return nil, err
	}
	var benchmarks []work.Benchmark
	for _, g := range groups {
		for _, b := range g.benchmarks {
			isChosen := slices.Contains(chosen, g.name) || slices.Contains(chosen, b.Name)
			if isChosen && b.RunsOnAny(systems) {
				benchmarks = append(benchmarks, b)
			}
		}
	}
	if len(benchmarks) == 0 {
		return nil, fmt.Errorf("nothing in -run %s runs on %s", patterns, strings.Join(systems, ", "))
	}
	return benchmarks, nil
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
