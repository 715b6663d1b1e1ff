//go:build unix

package operate

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// A stopped process stands in for a sleeping laptop.
func TestReservationsClockStandsStillWhileTheServerSleeps(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		const ttl = 3 * time.Second
		team := s.NewTeam(t, "ada", "bob")
		end := func() int { return number(t, s, "SELECT expires_at FROM reservations") }
		team.Member("ada").Call("reserve_paths", args{"paths": "src", "ttl": ttl.Seconds()})
		waiting := team.Member("bob").Park("reserve_paths", args{"paths": "src", "watch": true})

		require.NoError(t, s.Process().Signal(syscall.SIGSTOP))
		endBefore := end()
		time.Sleep(ttl)
		// This is the first thing that the server sees when it wakes.
		early := team.Lead.Go("reserve_paths", args{"paths": "src"})
		require.NoError(t, s.Process().Signal(syscall.SIGCONT))
		require.Equal(t, "reserved", early.Response().Code())

		require.Equal(t, "condition", waiting.Result().Str("reason"))
		require.GreaterOrEqual(t, time.Now().UnixMilli(), int64(endBefore)+ttl.Milliseconds())
	})
}
