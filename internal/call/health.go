package call

import (
	"cmp"
	"context"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/team"
)

// scrapePatience is under the 10 s after which Prometheus gives up.
const scrapePatience = 3 * time.Second

// Ready returns why the server cannot take calls, or nil.
func (s *Service) Ready(ctx context.Context) error {
	if s.stopping.Load() {
		return fault.New(fault.Unavailable, "The server is stopping.")
	}
	return s.store.Ready(ctx)
}

// Readings returns the metrics that come from the database. It answers during an outage too, when they matter most.
func (s *Service) Readings(ctx context.Context, caller *Caller) ([]metrics.Reading, error) {
	if err := caller.CheckMetrics(); err != nil {
		return nil, cmp.Or(s.Verify(ctx, caller), err)
	}
	// A viewer's token is known from an earlier scrape, and only a refusal by the database shuts it out.
	readings, err := s.takeReadings(ctx, caller)
	if fault.Is(err, fault.Unauthenticated) {
		return nil, err
	}
	up := metrics.Reading{Name: "database_up", Help: "1 if the database answered this scrape."}
	if err == nil {
		up.Value = 1
	}
	return append(readings, up), nil
}

func (s *Service) takeReadings(ctx context.Context, caller *Caller) ([]metrics.Reading, error) {
	var census team.Census
	var size int64
	done := make(chan error, 1)
	go func() {
		done <- s.store.Read(ctx, func(tx *db.Tx) error {
			census = team.TakeCensus(tx)
			size = tx.DatabaseBytes()
			return caller.Check(tx)
		})
	}()
	select {
	case <-time.After(scrapePatience):
		return nil, context.DeadlineExceeded
	case err := <-done:
		if err != nil {
			return nil, err
		}
	}
	return []metrics.Reading{
		{Name: "database_bytes", Help: "The database's size.", Value: float64(size)},
		{Name: "teams_open", Help: "Teams that are not closed.", Value: float64(census.Teams)},
		{Name: "members", Help: "Their members, but for removed ones.", Value: float64(census.Members)},
		{Name: "members_offline", Help: "Members that went silent before they were done or had failed.",
			Value: float64(census.Offline)},
		{Name: "steers_unconsumed", Help: "Steers that members have yet to ack.", Value: float64(census.Steers)},
		{Name: "oldest_steer_seconds", Help: "The age of the oldest of those.", Value: census.OldestSteer.Seconds()},
		{Name: "questions_for_user", Help: "Questions that wait for the user.", Value: float64(census.Questions)},
	}, nil
}
