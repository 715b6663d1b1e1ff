package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

func TestALaneHasFewBarsHoweverOftenItsMemberChangesAndKeepsABriefBlock(t *testing.T) {
	l := &lanes{Window: window{Length: time.Hour}}
	var periods []team.Period
	for second := db.Time(3600); second > 0; second-- {
		condition := []team.Condition{team.ConditionBusy, team.ConditionIdle}[second%2]
		periods = append(periods, team.Period{Condition: condition, From: 1000 * second, To: 1000*second + 1000})
	}
	periods[77].Condition = team.ConditionBlocked

	bars := l.coarsen(periods)
	require.LessOrEqual(t, len(bars), grain)
	require.Contains(t, bars, periods[77])
	for at := 1; at < len(bars); at++ {
		require.Equal(t, bars[at-1].From, bars[at].To, "there is no gap")
	}
}
