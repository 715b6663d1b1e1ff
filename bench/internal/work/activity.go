package work

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

const (
	reporters      = 50
	linesPerSecond = 20
	busyWriters    = 16
)

func activity() Benchmark {
	alone := report.Median("16 writers, nobody reporting", report.Rate)
	beside := report.Median("16 writers, 50 agents reporting 20 lines a second", report.Rate)
	slowdown := report.Median("slowdown by the reports", report.Percent)
	return Benchmark{
		Name:    "activity",
		About:   "16 writers beside 50 agents of their team that each report 20 lines a second, a request for each line",
		systems: bothEngines,
		metrics: []report.Metric{alone, beside, slowdown},
		targets: []report.Target{limit(system.Teamboard, slowdown, 20, 0), limit(system.TeamboardPostgres, slowdown, 20, 0)},
		prepare: func(ctx context.Context, t *trial) (round, error) {
			return func(length time.Duration) error {
				without, err := writeBeside(ctx, t.board(), 0, length)
				if err != nil {
					return err
				}
				with, err := writeBeside(ctx, t.board(), reporters, length)
				if err != nil {
					return err
				}
				t.add(alone, without)
				t.add(beside, with)
				t.add(slowdown, 100*(1-with/without))
				return nil
			}, nil
		},
	}
}

// writeBeside returns the writes a second in a new team of which some agents report.
func writeBeside(ctx context.Context, board *system.Board, reporting int, length time.Duration) (float64, error) {
	team, err := board.Team(ctx, newName(), busyWriters+reporters)
	if err != nil {
		return 0, err
	}
	writers := &flood{}
	if err := writers.join(ctx, team, busyWriters); err != nil {
		return 0, err
	}
	agents := team.Agents[busyWriters:][:reporting]
	for _, agent := range agents {
		// An empty report opens the connection, which is then not timed.
		if err := agent.Report(ctx, wire.ReportArgs{}); err != nil {
			return 0, err
		}
	}

	sent := make([]int, len(agents))
	rate, err := writers.during(ctx, func() error {
		var all errgroup.Group
		all.Go(pause(length))
		for i, agent := range agents {
			all.Go(func() (err error) {
				sent[i], err = reportSteadily(ctx, agent, length)
				return err
			})
		}
		return all.Wait()
	})
	if err != nil {
		return 0, err
	}
	for i, count := range sent {
		if err := checkActivity(ctx, team.Agents[0], system.AgentName(busyWriters+i), count); err != nil {
			return 0, err
		}
	}
	return rate, nil
}

// reportSteadily keeps to its timetable, so a slow server gets no fewer lines.
func reportSteadily(ctx context.Context, agent *client.Client, length time.Duration) (sent int, err error) {
	const gap = time.Second / linesPerSecond
	start := time.Now()
	for due := rand.N(gap); due < length; due += gap {
		time.Sleep(due - time.Since(start))
		line := wire.ActivityLine{Kind: wire.ActivityTool, Text: activityText(sent)}
		if err := agent.Report(ctx, wire.ReportArgs{Activity: []wire.ActivityLine{line}}); err != nil {
			return sent, err
		}
		sent++
	}
	return sent, nil
}

func activityText(number int) string {
	return fmt.Sprintf("Bash: go test ./internal/storefront/checkout -run TestPasskeySignIn -count=1 # step %d", number)
}

// checkActivity fails unless the server has a member's lines, in order.
func checkActivity(ctx context.Context, lead *client.Client, member string, sent int) error {
	list, err := lead.MemberActivity(ctx, wire.MemberActivityArgs{Member: member, Limit: wire.MaxLimit})
	if err != nil {
		return err
	}
	kept := min(sent, wire.KeptActivity)
	if len(list.Activity) != kept {
		return fmt.Errorf("%s reported %d lines, and the server has %d", member, sent, len(list.Activity))
	}
	for i, line := range list.Activity {
		if want := activityText(sent - kept + i); line.Text != want {
			return fmt.Errorf("line %d of %s is %q, not %q", i, member, line.Text, want)
		}
	}
	return nil
}
