package work

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

func writes(writers int) Benchmark {
	rate := report.Median(fmt.Sprintf("%d writers", writers), report.Rate).InChart()
	var targets []report.Target
	switch writers {
	case 1:
		rate = report.Median("1 writer", report.Rate)
	case 16:
		targets = []report.Target{
			aheadOfEtcd(rate),
			ratio(system.TeamboardPostgres, system.Postgres, rate, 1, 2).Leading("one team on PostgreSQL, 16 writers"),
		}
	case 64:
		targets = []report.Target{aheadOfEtcd(rate)}
	}
	return Benchmark{
		Name:    fmt.Sprint("writes-", writers),
		About:   "durable writes of new keys to one team by " + rate.Label,
		systems: append(slices.Clone(everySystem), system.TeamboardSetup),
		metrics: []report.Metric{rate},
		targets: targets,
		prepare: func(ctx context.Context, t *trial) (round, error) {
			return flooding(ctx, t, rate, 1, writers), nil
		},
	}
}

func aheadOfEtcd(rate report.Metric) report.Target {
	return ratio(system.Teamboard, system.Etcd, rate, 1.5, 2).Leading("new keys, 16 and 64 writers")
}

func flooding(ctx context.Context, t *trial, rate report.Metric, teams, writersEach int) round {
	return func(length time.Duration) error {
		f, err := newFlood(ctx, t.system, teams, writersEach)
		if err != nil {
			return err
		}
		perSecond, err := f.during(ctx, pause(length))
		t.add(rate, perSecond)
		return err
	}
}
