package call

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
)

// hungUp stands for the code of a call, and the reason of a wait, whose client has left.
const hungUp = "hung_up"

func codeOf(err error) string {
	if err == nil {
		return "ok"
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return string(refusal.Code)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return hungUp
	}
	return string(fault.Internal)
}

// CountRefusal records a request that was refused before it became a call, and returns err.
func CountRefusal(err error) error {
	metrics.Calls.WithLabelValues("none", codeOf(err)).Inc()
	return err
}

// count records a call that has ended.
func (c *call) count(err error) {
	code := codeOf(err)
	took := time.Since(c.arrived)
	metrics.Calls.WithLabelValues(c.tool.Name, code).Inc()
	if c.waiter == nil || !c.waiter.asleep {
		metrics.CallSeconds.WithLabelValues(c.tool.Name).Observe(took.Seconds())
	}
	if slog.Default().Enabled(c.ctx, slog.LevelDebug) {
		slog.Debug("call", "tool", c.tool.Name, "code", code, "reason", c.outcome.reason,
			"seconds", took.Seconds(), "team", c.lock, "token_id", c.Token().ID)
	}
}

// countWait records a wait that has ended.
func (c *call) countWait(err error) {
	w := c.waiter
	reason := c.outcome.reason
	if w.Listens && !w.asleep {
		return // every peek is a wait, if only of no length
	}
	switch {
	case err == nil:
		metrics.Waits.WithLabelValues(string(reason)).Inc()
	case codeOf(err) == hungUp:
		metrics.Waits.WithLabelValues(hungUp).Inc()
	default:
		metrics.Waits.WithLabelValues("refused").Inc()
	}
	woken := reason == safewait.ReasonCondition || reason == safewait.ReasonSteer
	if err == nil && woken && !w.heard.IsZero() {
		metrics.WakeSeconds.Observe(time.Since(w.heard).Seconds())
	}
}
