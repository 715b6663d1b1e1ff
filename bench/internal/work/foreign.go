package work

import (
	"context"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

func foreignCommit() Benchmark {
	delay := newLatency("wake by another program's commit")
	return Benchmark{
		Name:    "foreign",
		About:   "from another program's INSERT into the board view until a watcher holds it",
		systems: bothEngines,
		metrics: delay.metrics(),
		targets: []report.Target{limit(system.Teamboard, delay.p99, 5, 0)},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			db, err := t.board().SQL()
			if err != nil {
				return nil, err
			}
			insert := func(ctx context.Context, _ system.Writer, value string) error {
				_, err := db.ExecContext(ctx,
					"INSERT INTO board (team, key, value, written_by) VALUES ($1, 'key', $2, 'ci')", quietTeam, value)
				return err
			}
			return whenIdle(insert, delay)(ctx, t)
		},
	}
}
