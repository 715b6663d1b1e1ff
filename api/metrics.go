package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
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

// countRefusal records a request that was refused before it became a call.
func countRefusal(err error) error {
	metrics.Calls.WithLabelValues("none", codeOf(err)).Inc()
	return err
}

// count records a call that has ended.
func (c *call) count(err error) {
	code, took := codeOf(err), time.Since(c.arrived)
	metrics.Calls.WithLabelValues(c.tool.name, code).Inc()
	if c.sleeper == nil {
		metrics.CallSeconds.WithLabelValues(c.tool.name).Observe(took.Seconds())
	}
	if slog.Default().Enabled(c.ctx, slog.LevelDebug) {
		slog.Debug("call", "tool", c.tool.name, "code", code, "reason", c.reason, "seconds", took.Seconds(), "team", c.team, "token_id", c.Caller.ID)
	}
}

// countWait records a wait that has ended.
func (s *sleeper) countWait(err error) {
	c, heard := s.call, s.heard
	if s.asleep {
		metrics.ParkedWaits.Dec()
	} else if s.wait.listens {
		return // every peek is a wait, if only of no length
	}
	switch {
	case err == nil:
		metrics.Waits.WithLabelValues(string(c.reason)).Inc()
	case codeOf(err) == hungUp:
		metrics.Waits.WithLabelValues(hungUp).Inc()
	default:
		metrics.Waits.WithLabelValues("refused").Inc()
	}
	if err == nil && !heard.IsZero() && (c.reason == safewait.ReasonCondition || c.reason == safewait.ReasonSteer) {
		metrics.WakeSeconds.Observe(time.Since(heard).Seconds())
	}
}

// serveMetrics answers the operator during an outage too, which is when it matters most.
func (s *Service) serveMetrics(w http.ResponseWriter, _ *http.Request, caller *Caller) error {
	if caller.Kind != team.KindOperator && caller.Kind != team.KindViewer {
		return cmp.Or(s.verify(caller), error(fault.New(fault.Forbidden, "The metrics need the operator's token or a viewer token.")))
	}
	// A viewer's token is known from an earlier scrape, and only a refusal by the database shuts it out.
	readings, err := s.takeReadings(caller)
	if fault.Is(err, fault.Unauthenticated) {
		return err
	}
	up := metrics.Reading{Name: "database_up", Help: "1 if the database answered this scrape.", Value: 1}
	if err != nil {
		readings, up.Value = nil, 0
	}
	var text bytes.Buffer
	if err := metrics.Write(&text, append(readings, up)); err != nil {
		return err
	}
	send(w, http.StatusOK, metrics.ContentType, text.Bytes())
	return nil
}

// scrapePatience is under the 10 s after which Prometheus gives up.
const scrapePatience = 3 * time.Second

func (s *Service) takeReadings(caller *Caller) ([]metrics.Reading, error) {
	var census team.Census
	var size int64
	done := make(chan error, 1)
	go func() {
		done <- s.store.Read(context.TODO(), func(tx *db.Tx) error {
			census, size = team.TakeCensus(tx), tx.DatabaseBytes()
			return caller.Check(tx)
		})
	}()
	select {
	case <-time.After(scrapePatience):
		return nil, context.DeadlineExceeded
	case err := <-done:
		return []metrics.Reading{
			{Name: "database_bytes", Help: "The database's size.", Value: float64(size)},
			{Name: "teams_open", Help: "Teams that are not closed.", Value: float64(census.Teams)},
			{Name: "members", Help: "Their members, but for removed ones.", Value: float64(census.Members)},
			{Name: "members_offline", Help: "Members that went silent before they were done or had failed.", Value: float64(census.Offline)},
			{Name: "steers_unconsumed", Help: "Steers that members have yet to ack.", Value: float64(census.Steers)},
			{Name: "oldest_steer_seconds", Help: "The age of the oldest of those.", Value: census.OldestSteer.Seconds()},
			{Name: "questions_for_user", Help: "Questions that wait for the user.", Value: float64(census.Questions)},
		}, err
	}
}
