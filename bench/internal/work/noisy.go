package work

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	// fairSteer is how long another team's steer may take, in milliseconds.
	fairSteer = 100
	// memoryCap fails the benchmark if the server has ever needed more.
	memoryCap = 1 << 30
	// steerEvery is the pace of the quiet team's steers.
	steerEvery = 5 * time.Millisecond
	// readsAtOnce is as many as SQLite has readers on a small machine.
	readsAtOnce = 8
)

var (
	worstSteer  = report.Median("steer beside the worst tool, p99", report.Millis)
	medianSteer = report.Median("steer beside the median tool, p99", report.Millis)
	noisyMemory = report.Median("peak memory beside a noisy neighbour", report.MiB)
)

func noisyNeighbour() Benchmark {
	return Benchmark{
		Name:    "noisy",
		About:   "steer, while a token of another team repeats the worst case of each tool and page in turn",
		systems: bothEngines,
		slow:    []string{system.TeamboardPostgres},
		metrics: []report.Metric{worstSteer, medianSteer, noisyMemory},
		targets: []report.Target{
			limit(system.Teamboard, worstSteer, fairSteer, 0),
			limit(system.TeamboardPostgres, worstSteer, fairSteer, 0),
		},
		once:    true,
		prepare: prepareNoise,
	}
}

func prepareNoise(ctx context.Context, t *trial) (round, error) {
	n := &noise{ctx: ctx, board: t.board()}
	routes, err := n.routes()
	if err != nil {
		return nil, err
	}
	cases, err := chooseCases(routes, t.tools)
	if err != nil {
		return nil, err
	}
	quiet, err := newRoom(ctx, t.system, quietTeam, 1)
	return func(length time.Duration) error {
		var figures []float64
		for _, c := range cases {
			figure, err := n.run(c, routes[c.tool], quiet, length/time.Duration(min(len(cases), 6)))
			if err != nil {
				return fmt.Errorf("%s: %w", c.tool, err)
			}
			figures = append(figures, figure)
		}
		reportNoise(t, cases, figures)
		return checkMemory(t)
	}, err
}

// chooseCases returns the cases whose tool matches a pattern. It fails if any tool of the server has none.
func chooseCases(routes map[string]string, patterns string) ([]worstCase, error) {
	for tool := range routes {
		if !slices.ContainsFunc(worstCases, func(c worstCase) bool { return c.tool == tool }) {
			return nil, fmt.Errorf("the tool %s has no worst case: add one to worstCases", tool)
		}
	}
	chosen := slices.DeleteFunc(slices.Concat(worstCases, worstPages), func(c worstCase) bool {
		return !slices.ContainsFunc(strings.Split(patterns, ","), func(pattern string) bool {
			matches, _ := path.Match(pattern, c.tool)
			return matches
		})
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("-tool %s matches no tool", patterns)
	}
	return chosen, nil
}

func reportNoise(t *trial, cases []worstCase, figures []float64) {
	worst := slices.Max(figures)
	over := 0
	for _, figure := range figures {
		if figure > fairSteer {
			over++
		}
	}
	t.add(worstSteer, worst)
	t.results.Note(worstSteer, t.name, fmt.Sprintf("%s; %d of %d tools and pages are over %d ms",
		cases[slices.Index(figures, worst)].tool, over, len(cases), fairSteer))
	t.add(medianSteer, figures...)
}

func checkMemory(t *trial) error {
	peak, err := t.system.Server().PeakMemory()
	if err != nil {
		return err
	}
	if peak > memoryCap {
		return fmt.Errorf("the server needed %d MiB, which is over the cap of 1 GiB", peak>>20)
	}
	t.add(noisyMemory, float64(peak)/(1<<20))
	return nil
}

// run repeats a case for that long, and returns the p99 of the steers that were sent during its calls.
func (n *noise) run(c worstCase, route string, quiet *room, length time.Duration) (float64, error) {
	began := time.Now()
	next := c.setUp(n)
	var steers, calls []float64
	err := repeat(length, func() error {
		request := next()
		if n.err != nil {
			return n.err
		}
		delays, took, err := steerDuring(n.ctx, quiet, func() error { return n.sendAtOnce(route, request, max(1, c.atOnce)) })
		steers = append(steers, delays...)
		calls = append(calls, took)
		return err
	})
	p99 := stats.Quantile(steers, 0.99)
	fmt.Fprintf(os.Stderr, "  %-20s steer p99 %6s ms, beside %3d calls of %6s ms; %4.1f s in all\n",
		c.tool, report.Number(p99), len(calls), report.Number(stats.Median(calls)), time.Since(began).Seconds())
	return p99, err
}

// steerDuring steers until call returns. It gives the steers' delays and the call's length, in milliseconds.
func steerDuring(ctx context.Context, quiet *room, call func() error) (delays []float64, took float64, err error) {
	var calling errgroup.Group
	over := make(chan struct{})
	calling.Go(func() (err error) {
		defer close(over)
		took, err = timed(call)
		return err
	})
	for {
		pace := time.After(steerEvery)
		settled, err := quiet.ping(ctx, steerUntilTaken)
		if err != nil {
			return nil, 0, err
		}
		// A steer that was held up stands also for those that were due meanwhile, or a long stall would count once.
		for delay := settled[0]; delay > 0; delay -= steerEvery {
			delays = append(delays, stats.Millis(delay))
		}
		select {
		case <-over:
			err := calling.Wait()
			return delays, took, err
		case <-pace:
		}
	}
}

// steerUntilTaken makes a steer that the busy server has refused count as a slow one.
func steerUntilTaken(ctx context.Context, w system.Writer, value string) error {
	for {
		err := steerFirst(ctx, w, value)
		if !client.Refused(err, wire.CodeUnavailable) {
			return err
		}
	}
}
