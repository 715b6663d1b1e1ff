package work

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

func fanOut() Benchmark {
	last := report.Median("last of 1,000 watchers", report.Millis).InChart()
	eager := report.Median("last of 1,000 that watch again at once", report.Millis)
	return Benchmark{
		Name:    "watchers",
		About:   "from sending a write until the last of 1,000 parked watchers holds it",
		systems: append(slices.Clone(everySystem), system.TeamboardStream, system.EtcdShared, system.Floor),
		slow:    []string{system.TeamboardMCP, system.TeamboardPostgres, system.Postgres},
		metrics: []report.Metric{last, eager},
		targets: []report.Target{
			ratio(system.TeamboardStream, system.Etcd, last, 1, 0.7).Leading("last of 1,000 watchers on streams"),
			ratio(system.Teamboard, system.EtcdShared, last, 2, 1.3).Leading("last of 1,000 watchers by request"),
		},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			r, err := newRoom(ctx, t.system, "crowd", 1000)
			return func(length time.Duration) error {
				return repeat(length, func() error {
					for _, m := range []report.Metric{last, eager} {
						r.patient.Store(m == last)
						delays, err := r.ping(ctx, overwrite)
						if err != nil {
							return err
						}
						t.addDelays(delays, m)
						if err := r.parked(ctx); err != nil {
							return err
						}
						time.Sleep(10 * breath)
					}
					return nil
				})
			}, err
		},
	}
}

func manyTeams() Benchmark {
	rate := report.Median("1,000 teams at once", report.Rate)
	delay := newLatency("wake among 1,000 teams")
	return Benchmark{
		Name:    "teams",
		About:   "64 writes at a time go round 1,000 teams, each with a watcher",
		systems: everySystem,
		slow:    []string{system.TeamboardMCP, system.TeamboardPostgres, system.NATS, system.Postgres},
		metrics: append([]report.Metric{rate}, delay.metrics()...),
		prepare: func(ctx context.Context, t *trial) (round, error) {
			rooms, err := newRooms(ctx, t.system, 1000, 1)
			var turn atomic.Int64
			return func(length time.Duration) error {
				start, first := time.Now(), turn.Load()
				_, err := saturate(64, pause(length), func(int) error {
					return rooms[turn.Add(1)%int64(len(rooms))].send(ctx, newKey)
				})
				if err != nil {
					return err
				}
				for _, r := range rooms {
					delays, err := r.settle(ctx)
					if err != nil {
						return err
					}
					t.addDelays(delays, delay.metrics()...)
				}
				// A write counts when its watcher has it, so a backlog is no gain.
				t.add(rate, float64(turn.Load()-first)/time.Since(start).Seconds())
				return nil
			}, err
		},
	}
}

func newRooms(ctx context.Context, sys system.System, count, watchersEach int) ([]*room, error) {
	rooms := make([]*room, count)
	return rooms, parallel(count, func(i int) (err error) {
		rooms[i], err = newRoom(ctx, sys, fmt.Sprint("team", i), watchersEach)
		return err
	})
}
