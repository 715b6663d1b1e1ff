package work

import (
	"context"
	"slices"
	"time"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// noCPU is the share of a core, in percent, below which a server counts as
// doing nothing: a millisecond in each second.
const noCPU = 0.1

func idle() Benchmark {
	cpu := report.Median("CPU with 1,000 parked waits", report.CoreUse)
	memory := report.Median("memory with 1,000 parked waits", report.MiB)
	return Benchmark{
		Name:    "idle",
		About:   "the server's CPU and memory with 1,000 parked waits",
		systems: sqliteOnly,
		metrics: []report.Metric{cpu, memory},
		targets: []report.Target{limit(system.Teamboard, cpu, noCPU, 0)},
		once:    true,
		prepare: resting(10, cpu, memory),
	}
}

func parked() Benchmark {
	cpu := report.Median("CPU with 10,000 parked waits", report.CoreUse)
	memory := report.Median("memory with 10,000 parked waits", report.MiB)
	// Plain PostgreSQL would need 10,000 processes.
	systems := slices.DeleteFunc(slices.Clone(everySystem), func(name string) bool { return name == system.Postgres })
	return Benchmark{
		Name:    "parked",
		About:   "the server's CPU and memory with 10,000 parked waits",
		systems: append(systems, system.TeamboardSetup),
		slow:    []string{system.TeamboardMCP, system.TeamboardPostgres, system.Etcd, system.NATS},
		metrics: []report.Metric{cpu, memory},
		targets: []report.Target{
			limit(system.Teamboard, cpu, noCPU, 0),
			limit(system.Teamboard, memory, 300, 200),
			limit(system.TeamboardSetup, memory, 300, 200).Leading("memory with 10,000 waits of agents"),
		},
		once:    true,
		prepare: resting(100, cpu, memory),
	}
}

// resting parks 100 watchers in each team and leaves the server alone. Then it
// wakes them all, which shows that they were there.
func resting(teams int, cpu, memory report.Metric) func(context.Context, *trial) (round, error) {
	return func(ctx context.Context, t *trial) (round, error) {
		rooms, err := newRooms(ctx, t.system, teams, 100)
		server := t.system.Server()
		return func(length time.Duration) error {
			time.Sleep(time.Second) // for the tail of the set-up
			length = max(length, time.Second)
			before, err := server.CPU()
			if err != nil {
				return err
			}
			time.Sleep(length)
			after, err := server.CPU()
			if err != nil {
				return err
			}
			resident, err := server.Memory()
			if err != nil {
				return err
			}
			t.add(cpu, 100*float64(after-before)/float64(length))
			t.add(memory, float64(resident)/(1<<20))
			for _, r := range rooms {
				if _, err := r.ping(ctx, overwrite); err != nil {
					return err
				}
			}
			return nil
		}, err
	}
}
