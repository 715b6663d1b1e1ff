// Command bench measures teamboard beside etcd, NATS, Redis and PostgreSQL.
// Run it with "make bench"; docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/teamboard/teamboard/bench/internal/child"
	"github.com/teamboard/teamboard/bench/internal/proc"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
	"github.com/teamboard/teamboard/bench/internal/work"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) > 0 && args[0] == child.Marker {
		return child.Main(args[1:])
	}
	opts, err := parseFlags(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	debug.SetGCPercent(400) // the clients share the cores with the servers

	root, err := checkout(ctx)
	if err != nil {
		return err
	}
	if len(opts.saved) > 0 {
		return combine(root, opts)
	}
	return runOnce(ctx, root, opts)
}

// combine prints the report of saved runs, and perhaps publishes it.
func combine(root string, opts options) error {
	reports, err := report.Load(opts.saved)
	if err != nil {
		return err
	}
	for _, r := range reports {
		show(r)
		if !opts.write {
			continue
		}
		if err := r.Publish(filepath.Join(root, "docs")); err != nil {
			return err
		}
	}
	return nil
}

func show(r report.Report) { fmt.Printf("\n%s\n\n%s", r.Origin(), r.Markdown()) }

// runOnce runs the benchmarks, prints their report, and perhaps saves it.
func runOnce(ctx context.Context, root string, opts options) error {
	machine, err := proc.Machine(opts.plan.Options.Dir)
	if err != nil {
		return err
	}
	programs := system.NewPrograms(ctx, root, opts.binary)
	opts.plan.Options.Programs = programs

	results, failed := measure(ctx, opts.benchmarks, opts.plan)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	run := results.Run()
	run.Machine = machine
	run.Peers = programs.Versions()
	if len(failed) == 0 {
		run.Group = opts.wholeGroup
	}
	show(report.Report{run})
	if opts.save != "" {
		err = run.Save(opts.save)
	}
	if len(failed) > 0 {
		return fmt.Errorf("these failed, for the reasons above: %s", strings.Join(failed, ", "))
	}
	return err
}

// measure returns the results, and the names of the benchmarks that failed.
func measure(ctx context.Context, benchmarks []work.Benchmark, plan work.Plan) (results *report.Results, failed []string) {
	results = &report.Results{}
	for _, kind := range system.Kinds {
		results.Columns = append(results.Columns, kind.Column)
	}
	began := time.Now()
	for _, b := range benchmarks {
		start := time.Now()
		problems := b.Run(ctx, plan, results)
		if ctx.Err() != nil {
			break
		}
		fmt.Fprintf(os.Stderr, "%-14s %3.0f s\n", b.Name, time.Since(start).Seconds())
		for _, problem := range problems {
			fmt.Fprintln(os.Stderr, problem)
			if !errors.Is(problem, system.ErrMissing) {
				failed = append(failed, b.Name)
			}
		}
	}
	fmt.Fprintf(os.Stderr, "%-14s %3.0f s\n", "in all", time.Since(began).Seconds())
	return results, slices.Compact(failed)
}

// checkout finds the folder of teamboard's source.
func checkout(ctx context.Context) (string, error) {
	dir, err := proc.Command(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/teamboard/teamboard").Output()
	if err != nil {
		return "", fmt.Errorf("find teamboard's source: %w: run the benchmark from its checkout", err)
	}
	return strings.TrimSpace(string(dir)), nil
}
