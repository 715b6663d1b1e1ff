package operate

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestServerIsNotReadyWhileItsDiskIsFull(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	team := s.NewTeam(t)
	s.Limit(t, "--fsize=0:")
	require.Contains(t, team.User.Fail("unavailable", "write_blackboard", args{"key": "k", "value": "v"}).Str("message"), "disk")
	for range 2 {
		require.Equal(t, http.StatusServiceUnavailable, readiness(t, s))
	}

	// No caller writes to a server that is not ready, so it must find out by itself.
	s.Limit(t, "--fsize=unlimited:")
	require.Equal(t, http.StatusOK, readiness(t, s))
}
