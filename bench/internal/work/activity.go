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

// reportingWay is how the agents send their lines.
type reportingWay struct {
	linesPerReport int
	rate, slowdown report.Metric
}

func newReportingWay(linesPerReport int, label string) reportingWay {
	return reportingWay{
		linesPerReport: linesPerReport,
		rate:           report.Median("16 writers, 50 agents reporting "+label, report.Rate),
		slowdown:       report.Median("slowdown by reporting "+label, report.Percent),
	}
}

func activity() Benchmark {
	alone := report.Median("16 writers, nobody reporting", report.Rate)
	ways := []reportingWay{newReportingWay(5, "every 250 ms, as the runner does"), newReportingWay(1, "each line at once")}
	b := Benchmark{
		Name:    "activity",
		About:   "16 writers beside 50 agents of their team that each report 20 lines a second",
		systems: bothEngines,
		metrics: []report.Metric{alone},
	}
	for _, way := range ways {
		b.metrics = append(b.metrics, way.rate, way.slowdown)
		for _, engine := range bothEngines {
			b.targets = append(b.targets, limit(engine, way.slowdown, 20, 0))
		}
	}
	b.prepare = func(ctx context.Context, t *trial) (round, error) {
		return func(length time.Duration) error {
			without, err := writeBeside(ctx, t.board(), 0, 0, length)
			if err != nil {
				return err
			}
			t.add(alone, without)
			for _, way := range ways {
				with, err := writeBeside(ctx, t.board(), reporters, way.linesPerReport, length)
				if err != nil {
					return err
				}
				t.add(way.rate, with)
				t.add(way.slowdown, 100*(1-with/without))
			}
			return nil
		}, nil
	}
	return b
}

// writeBeside returns the writes a second in a new team of which some agents report.
func writeBeside(
	ctx context.Context, board *system.Board, reporting, linesPerReport int, length time.Duration,
) (float64, error) {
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
				sent[i], err = reportSteadily(ctx, agent, linesPerReport, length)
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
func reportSteadily(ctx context.Context, agent *client.Client, linesPerReport int, length time.Duration) (int, error) {
	gap := time.Duration(linesPerReport) * time.Second / linesPerSecond
	start := time.Now()
	sent := 0
	for due := rand.N(gap); due < length; due += gap {
		time.Sleep(due - time.Since(start))
		var lines []wire.ActivityLine
		for range linesPerReport {
			lines = append(lines, wire.ActivityLine{Kind: wire.ActivityTool, Text: activityText(sent)})
			sent++
		}
		if err := agent.Report(ctx, wire.ReportArgs{Activity: lines}); err != nil {
			return 0, err
		}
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
