package history

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
)

func TestAnUnsetHistoryKeepsTheDefault(t *testing.T) {
	require.Equal(t, DefaultKeep, NewPruner(nil, 0).keep)
}

const (
	start = db.Time(1_800_000_000_000)
	year  = 365 * 24 * time.Hour
)

func TestJumpThatIsSetRightAgesNothing(t *testing.T) {
	clock := startSteadyClock(start, 0)
	require.Equal(t, start.Add(time.Hour), clock.read(start.Add(time.Hour), time.Hour))
	require.Equal(t, start.Add(2*time.Hour), clock.read(start.Add(year), 2*time.Hour))
	require.Equal(t, start.Add(3*time.Hour), clock.read(start.Add(3*time.Hour), 3*time.Hour))
	require.Equal(t, start.Add(48*time.Hour), clock.read(start.Add(year), 48*time.Hour), "a new jump is doubted anew")
}

func TestJumpThatLastsIsBelievedAfterADay(t *testing.T) {
	clock := startSteadyClock(start.Add(year), start)
	require.Equal(t, start, clock.read(start.Add(year), 0))
	require.Equal(t, start.Add(doubtFor-time.Hour), clock.read(start.Add(year+doubtFor-time.Hour), doubtFor-time.Hour))
	require.Equal(t, start.Add(year+doubtFor), clock.read(start.Add(year+doubtFor), doubtFor))
}
