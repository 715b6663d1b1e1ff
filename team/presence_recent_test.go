package team

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
)

func TestASignOfLifeIsKeptInMemoryForAWhileOnly(t *testing.T) {
	const ada, bob = 1, 2
	var recent recentSightings
	start := db.Now()
	recent.add(ada, start)
	recent.add(bob, start.Add(recentFor+time.Second))
	require.Equal(t, start, recent.of(ada))

	recent.add(bob, start.Add(3*recentFor))
	require.Zero(t, recent.of(ada))
	require.Equal(t, start.Add(3*recentFor), recent.of(bob))
}
