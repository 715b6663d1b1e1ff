package work

import (
	"context"
	"slices"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// quietTeam is the team whose wakes are timed.
const quietTeam = "quiet"

var (
	idleWake = newLatency("wake").chartingP50()

	everyRoute    = append(slices.Clone(everySystem), system.TeamboardStream, system.TeamboardSetup, system.Floor)
	slowUnderLoad = []string{system.TeamboardMCP, system.NATS, system.Postgres}
)

func wake() Benchmark {
	return Benchmark{
		Name:    "wake",
		About:   "from sending a write until one parked watcher holds it",
		systems: everyRoute,
		metrics: idleWake.metrics(),
		targets: []report.Target{
			promptly(system.Teamboard, idleWake).Leading("wake, p50"),
			promptly(system.TeamboardStream, idleWake),
		},
		prepare: whenIdle(overwrite, idleWake),
	}
}

func steer() Benchmark {
	delay := newLatency("steer").chartingP50()
	return Benchmark{
		Name:    "steer",
		About:   "from sending a steer until the parked member holds it",
		systems: everyRoute,
		metrics: delay.metrics(),
		targets: []report.Target{
			promptly(system.Teamboard, delay).Leading("steer, p50"),
			promptly(system.TeamboardStream, delay),
		},
		prepare: whenIdle(steerFirst, delay),
	}
}

// promptly is the target of a wake or a steer: no slower than etcd, and then close to the floor.
func promptly(sys string, delay latency) report.Target {
	target := ratio(sys, system.Etcd, delay.p50, 1, 1.3)
	target.AimAgainst = system.Floor
	return target
}

func wakeUnderLoad() Benchmark {
	delay := newLatency("wake under load")
	return Benchmark{
		Name:    "wake-load",
		About:   "wake, while 64 writers saturate another team",
		systems: everySystem,
		slow:    slowUnderLoad,
		metrics: delay.metrics(),
		prepare: underLoad(overwrite, delay),
	}
}

func steerUnderLoad() Benchmark {
	delay := newLatency("steer under load")
	delay.p99 = delay.p99.InChart()
	return Benchmark{
		Name:    "steer-load",
		About:   "steer, while 64 writers saturate another team",
		systems: everySystem,
		slow:    slowUnderLoad,
		metrics: delay.metrics(),
		targets: []report.Target{limit(system.Teamboard, delay.p99, 25, 10)},
		prepare: underLoad(steerFirst, delay),
	}
}

func whenIdle(send sender, delay latency) func(context.Context, *trial) (round, error) {
	return func(ctx context.Context, t *trial) (round, error) {
		r, err := newRoom(ctx, t.system, quietTeam, 1)
		// A new database's log still grows, which makes each sync dearer than it will be.
		for i := 0; i < 250 && err == nil; i++ {
			_, err = r.ping(ctx, send)
		}
		return func(length time.Duration) error {
			delays, err := r.pings(ctx, send, length)
			t.addDelays(delays, delay.metrics()...)
			return err
		}, err
	}
}

func underLoad(send sender, delay latency) func(context.Context, *trial) (round, error) {
	return func(ctx context.Context, t *trial) (round, error) {
		measure, err := whenIdle(send, delay)(ctx, t)
		return func(length time.Duration) error {
			load, err := newFlood(ctx, t.system, 1, 64)
			if err != nil {
				return err
			}
			_, err = load.during(ctx, func() error { return measure(length) })
			return err
		}, err
	}
}

// poll fills a column of wake's rows. Its writes keep a pace of their own:
// one that waited for the watcher would always just miss a poll.
func poll() Benchmark {
	return Benchmark{
		Name:    "wake-poll",
		About:   "wake, for a watcher that polls teamboard each second",
		systems: []string{system.Polling},
		metrics: idleWake.metrics(),
		once:    true,
		prepare: func(ctx context.Context, t *trial) (round, error) {
			r, err := newRoom(ctx, t.system, "polled", 1)
			return func(length time.Duration) error {
				wholePolls := max(length.Truncate(time.Second), time.Second)
				err := repeat(wholePolls, func() error {
					time.Sleep(20 * time.Millisecond)
					return r.send(ctx, newKey)
				})
				if err != nil {
					return err
				}
				delays, err := r.settle(ctx)
				t.addDelays(delays, idleWake.metrics()...)
				return err
			}, err
		},
	}
}
