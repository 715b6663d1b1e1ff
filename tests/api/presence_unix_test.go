//go:build unix

package api

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// A stopped process stands in for a sleeping laptop.
func TestSleepTakesNobodyOffline(t *testing.T) {
	outageDoesNotCount(t, func(t *testing.T, s *testbed.Server) {
		require.NoError(t, s.Process().Signal(syscall.SIGSTOP))
		time.Sleep(outage)
		require.NoError(t, s.Process().Signal(syscall.SIGCONT))
	})
}
