package team

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
)

func TestWaitsThatTimedOutAreKeptOnlyWhileTheyCanBeRenewed(t *testing.T) {
	p := NewPresence(nil)
	now := db.Now()
	for member := range int64(1000) {
		now = now.Add(renewalGap / 10)
		p.rememberTimeout(&Wait{member: member, Until: now}, now)
		require.Contains(t, p.timedOut, max(0, member-9))
	}
	require.Less(t, len(p.timedOut), 25)
}
