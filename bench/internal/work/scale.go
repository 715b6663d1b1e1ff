package work

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/stats"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// The smaller installation; the larger has ten times as much of each.
const (
	someKeys     = 10_000
	someTasks    = 1_000
	someMessages = 1_000
	someHistory  = 1_000 // earlier versions of one key, on top of the changes of all else
	someTeams    = 100
)

// The agents of the team that is measured.
const (
	lead    = iota
	reader  // has read its messages
	laggard // has read none
	newcomer
)

func scale() Benchmark {
	var metrics, core []report.Metric
	for _, c := range scaleCalls {
		metrics = append(metrics, c.metric())
		if c.core {
			core = append(core, c.metric())
		}
	}
	return Benchmark{
		Name:    "scale",
		About:   "each call's time at ten times the keys, tasks, messages, history and teams",
		systems: sqliteOnly,
		metrics: metrics,
		targets: []report.Target{
			{Label: "claim, list, search and briefing at ten times the size", Metrics: core, System: system.Teamboard, Limit: 2},
			{Label: "any call at ten times the size", Metrics: metrics, System: system.Teamboard, Limit: 2, Aim: 1.1},
		},
		prepare: prepareScale,
	}
}

func scaleOnPostgres() Benchmark {
	b := scale()
	b.Name, b.About = "scale-pg", "scale, on PostgreSQL"
	b.systems = []string{system.TeamboardPostgres}
	for i := range b.targets {
		b.targets[i].System = system.TeamboardPostgres
	}
	return b
}

func prepareScale(ctx context.Context, t *trial) (round, error) {
	second, err := t.secondBoard(ctx)
	if err != nil {
		return nil, err
	}
	small, large := &installation{board: second}, &installation{board: t.board()}
	var seeding errgroup.Group
	seeding.Go(func() error { return small.seed(ctx, 1) })
	seeding.Go(func() error { return large.seed(ctx, 10) })
	return func(time.Duration) error {
		for _, c := range scaleCalls {
			// A fixed number of calls, since some use up tasks or add to the size.
			var times [2][]float64
			for range 11 {
				for i, in := range []*installation{small, large} {
					millis, err := in.time(ctx, c)
					if err != nil {
						return fmt.Errorf("%s: %w", c.label(), err)
					}
					times[i] = append(times[i], millis)
				}
			}
			t.add(c.metric(), stats.Median(times[1])/stats.Median(times[0]))
			t.results.Note(c.metric(), t.name, report.Number(stats.Median(times[1]))+" ms")
		}
		return nil
	}, seeding.Wait()
}

// installation is a server with one big team among many small ones.
type installation struct {
	board   *system.Board
	team    *system.Team
	tasks   []string
	message string // the id of an old one
	cursor  string // from after the seeding
}

func (in *installation) call(ctx context.Context, agent int, tool string, args system.Args, result any) error {
	return in.team.Agents[agent].Call(ctx, tool, args, result)
}

func (in *installation) seed(ctx context.Context, times int) (err error) {
	err = parallel(times*someTeams-1, func(i int) error {
		_, err := in.board.Team(ctx, fmt.Sprint("other", i), 3)
		return err
	})
	if err != nil {
		return err
	}
	if in.team, err = in.board.Team(ctx, "big", newcomer+1); err != nil {
		return err
	}
	if err := seedKeys(ctx, in.board, in.team, times*someKeys, seededKey); err != nil {
		return err
	}
	if err := seedKeys(ctx, in.board, in.team, times*someHistory, func(int) string { return "plan" }); err != nil {
		return err
	}
	if in.tasks, err = seedTasks(ctx, in.team, times*someTasks); err != nil {
		return err
	}
	if err := in.board.Analyze(ctx); err != nil {
		return err
	}
	// The oldest fifth is done, so a claim has finished tasks to get past.
	err = parallel(len(in.tasks)/10, func(pair int) error {
		if err := in.complete(ctx, lead, in.tasks[2*pair]); err != nil {
			return err
		}
		return in.complete(ctx, lead, in.tasks[2*pair+1])
	})
	if err != nil {
		return err
	}
	if err := in.seedMessages(ctx, times*someMessages); err != nil {
		return err
	}
	return in.ready(ctx)
}

func (in *installation) complete(ctx context.Context, agent int, task string) error {
	return in.call(ctx, agent, "task_update", system.Args{"task_id": task, "status": "completed"}, nil)
}

func (in *installation) seedMessages(ctx context.Context, n int) error {
	err := parallel(n, func(i int) error {
		to := []int{reader, laggard}[i%2]
		return in.call(ctx, lead, "send_message", system.Args{"to": system.AgentName(to), "body": system.NewValue()}, nil)
	})
	for err == nil {
		var read struct{ Messages []struct{ ID string } }
		if err = in.call(ctx, reader, "read_messages", system.Args{"limit": 1000}, &read); len(read.Messages) == 0 {
			break
		}
		in.message = read.Messages[0].ID
	}
	return err
}

// ready lets the search index catch up, and leaves the seeding out of the
// server's profile and caches.
func (in *installation) ready(ctx context.Context) error {
	for {
		err := in.call(ctx, lead, "search_blackboard", system.Args{"query": "review"}, nil)
		if err == nil {
			break
		}
		if !strings.Contains(err.Error(), "still catching up") {
			return err
		}
	}
	var now struct{ Cursor string }
	if err := in.call(ctx, lead, "list_blackboard", system.Args{"limit": 1}, &now); err != nil {
		return err
	}
	in.cursor = now.Cursor
	if err := in.board.Analyze(ctx); err != nil {
		return err
	}
	return in.board.Restart(ctx)
}

// time makes a call, and checks that its answer is not an empty one.
func (in *installation) time(ctx context.Context, c scaleCall) (float64, error) {
	args := c.args
	if c.prepare != nil {
		var err error
		if args, err = c.prepare(ctx, in); err != nil {
			return 0, err
		}
	}
	caller := in.board.Operator()
	if !c.operator {
		caller = in.team.Agents[c.agent]
	}
	var answer json.RawMessage
	millis, err := timed(func() error { return caller.Call(ctx, c.tool, args, &answer) })
	if err != nil {
		return 0, err
	}
	if !strings.Contains(string(answer), c.want) {
		return 0, fmt.Errorf("the answer lacks %q: %.300s", c.want, answer)
	}
	if c.undo != nil {
		err = c.undo(ctx, in, answer)
	}
	return millis, err
}
