package work

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

func cluster() Benchmark {
	delay := newLatency("wake across two nodes")
	rate := report.Median("16 teams on two nodes", report.Rate)
	return Benchmark{
		Name:    "cluster",
		About:   "two nodes on one PostgreSQL: a wake from one to the other; 16 teams with a writer on each node",
		systems: []string{system.TeamboardPostgres},
		metrics: append(delay.metrics(), rate),
		targets: []report.Target{
			limit(system.TeamboardPostgres, delay.p50, 3, 0),
			limit(system.TeamboardPostgres, rate, 2000, 0),
		},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			if err := t.board().AddNode(ctx); err != nil {
				return nil, err
			}
			wake, err := whenIdle(overwrite, delay)(ctx, t)
			return func(length time.Duration) error {
				if err := wake(length); err != nil {
					return err
				}
				return flooding(ctx, t, rate, 16, 2)(length)
			}, err
		},
	}
}
