package work

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/bench/internal/report"
	"github.com/teamboard/teamboard/bench/internal/system"
)

// pageMetrics are the rows of a benchmark of the team's page.
type pageMetrics struct{ load, change, slowdown report.Metric }

func busyTeamPage() Benchmark {
	m := pageMetrics{
		load:     report.Median("with 50 reporting, team page loads", report.Millis),
		change:   report.Median("with 50 reporting, team page shows a change", report.Millis),
		slowdown: report.Median("with 50 reporting, ten open pages slow 16 writers", report.Percent),
	}
	b := pageBenchmark(m, reporters)
	b.Name = "page-busy"
	b.About = "the same page while 50 of its members each report 20 lines of activity a second"
	return b
}

// whileReporting runs work while so many of the team's members report activity.
func (d dashboard) whileReporting(ctx context.Context, members int, work func() error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	const linesPerReport = 5 // as the runner sends them
	var reporting errgroup.Group
	for at, agent := range d.team.Agents[busyWriters:][:members] {
		reporting.Go(func() error {
			// Only a member at work has its activity on the page.
			err := agent.Call(ctx, "set_status", system.Args{"status": "busy", "note": system.AgentName(at)}, nil)
			if err == nil {
				_, err = reportSteadily(ctx, agent, linesPerReport, time.Hour)
			}
			if ctx.Err() != nil {
				return nil //nolint:nilerr // being stopped is how it ends
			}
			return err
		})
	}
	err := work()
	stop()
	return errors.Join(err, reporting.Wait())
}
