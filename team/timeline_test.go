package team

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTimeIsCountedOnceAndForTheConditionThatSaysMost(t *testing.T) {
	const ms = time.Millisecond
	spent := TimeSpent([]Period{
		{Condition: ConditionBusy, From: 1, To: 150},
		{Condition: ConditionBlocked, From: 150},
		{Condition: ConditionWaiting, From: 110, To: 130},
		{Condition: ConditionWaiting, From: 120, To: 170},
		{Condition: ConditionPaused, From: 180, To: 190},
		{Condition: ConditionFailed, From: 10, To: 90},
	}, 100, 200)
	require.Equal(t, map[Condition]time.Duration{
		ConditionBusy: 10 * ms, ConditionWaiting: 40 * ms, ConditionBlocked: 40 * ms, ConditionPaused: 10 * ms,
	}, spent)
}
