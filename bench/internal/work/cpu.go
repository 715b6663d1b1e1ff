package work

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// callPace is the same on each route. A server that gets its calls sooner after each other shares commits and
// wakes its threads less often, so at full speed the figure would tell how fast the client is.
const callPace = 4 * time.Millisecond

func callCPU() Benchmark {
	write := report.Median("server CPU for a write", report.Micros)
	read := report.Median("server CPU for a read", report.Micros)
	metrics := []report.Metric{write, read}
	return Benchmark{
		Name:    "cpu",
		About:   "the server's CPU time for one call, by each route",
		systems: []string{system.Teamboard, system.TeamboardSetup, system.TeamboardMCP},
		metrics: metrics,
		targets: []report.Target{{
			Metrics: metrics, Label: "server CPU for a call",
			System: system.TeamboardSetup, Against: system.Teamboard, Limit: 1.2,
			Headline: "server CPU for an agent's call",
		}},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			space, err := t.system.Space(ctx, "cpu", 1)
			if err != nil {
				return nil, err
			}
			writer, err := space.Writer(ctx, 0)
			return func(length time.Duration) error {
				err := t.addCPU(write, length, func() error { return overwrite(ctx, writer, system.NewValue()) })
				if err != nil {
					return err
				}
				return t.addCPU(read, length, func() error { return writer.(system.Getter).Get(ctx, "key") })
			}, err
		},
	}
}

// addCPU repeats a call for that long, and adds the server's mean time for one.
func (t *trial) addCPU(m report.Metric, length time.Duration, call func() error) error {
	before, err := t.system.Server().CPU()
	if err != nil {
		return err
	}
	calls := 0
	pace := time.Tick(callPace)
	err = repeat(length, func() error {
		<-pace
		calls++
		return call()
	})
	if err != nil {
		return err
	}
	after, err := t.system.Server().CPU()
	t.add(m, float64((after-before).Microseconds())/float64(calls))
	return err
}
