package runner

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/internal/sleep"
)

// reportEvery is the shortest time between two reports, so that a talkative agent costs few writes.
const reportEvery = 250 * time.Millisecond

// reporter tells the server what a live agent does and uses, in batches and without holding it up.
type reporter struct {
	agent   caller
	due     signal
	sending sync.Mutex // so that reports arrive in order

	mu      sync.Mutex
	lines   []wire.ActivityLine
	totals  []wire.SessionUsage // the latest of each session
	limited *bool
}

func newReporter(agent caller) *reporter {
	// An earlier process may have left the member limited.
	return &reporter{agent: agent.observer(), due: newSignal(), limited: new(false)}
}

// start reports until stop is called, which sends what is left.
func (r *reporter) start(ctx context.Context) (stop func()) {
	ctx, cancel := lingering(ctx)
	stopSending := background(ctx, func(running context.Context) {
		for r.due.wait(running) {
			r.flush(ctx)
			sleep.For(running, reportEvery)
		}
	})
	return func() {
		defer cancel()
		stopSending()
		r.flush(ctx)
	}
}

// add takes a line of activity. While the server is away, the oldest lines make way.
func (r *reporter) add(kind session.Kind, text string) {
	text = strings.TrimSpace(masked(text, r.agent.client.Token))
	if text == "" {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lines = append(r.lines, wire.ActivityLine{Kind: wire.ActivityKind(kind), Text: shorten(text, wire.MaxActivityText)})
	r.lines = r.lines[max(0, len(r.lines)-wire.MaxReportLines):]
	r.due.raise()
}

// use takes a running total.
func (r *reporter) use(usage session.Usage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.totals = slices.DeleteFunc(r.totals, func(earlier wire.SessionUsage) bool { return earlier.Session == usage.Session })
	r.totals = append(r.totals, wire.SessionUsage(usage))
	r.due.raise()
}

func (r *reporter) setLimited(limited bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limited = &limited
	r.due.raise()
}

// flush returns when the server has all that was added before.
func (r *reporter) flush(ctx context.Context) {
	r.sending.Lock()
	defer r.sending.Unlock()
	for _, report := range r.take() {
		err := r.agent.persist(ctx, func(ctx context.Context) error { return r.agent.client.Report(ctx, report) })
		if err != nil {
			r.agent.log.Debug("a report of activity or usage is lost", "error", err)
		}
	}
}

// take empties the reporter. A report has one session's total, so there may be several.
func (r *reporter) take() []wire.ReportArgs {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.lines) == 0 && len(r.totals) == 0 && r.limited == nil {
		return nil
	}
	reports := make([]wire.ReportArgs, max(1, len(r.totals)))
	reports[0].Activity = r.lines
	reports[0].Limited = r.limited
	for i := range r.totals {
		reports[i].Usage = &r.totals[i]
	}
	r.lines = nil
	r.totals = nil
	r.limited = nil
	return reports
}
