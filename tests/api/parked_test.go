package api

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const mostParked = 256

// fillWaits starts one wait more than a member may park, and returns once one has been refused.
func fillWaits(t *testing.T, start func() *testbed.Pending) {
	t.Helper()
	var waits []*testbed.Pending
	for range mostParked + 1 {
		waits = append(waits, start())
	}
	var codes []string
	testbed.Until(t, "a wait is refused", func() bool {
		for _, wait := range waits {
			if wait.Done() {
				codes = append(codes, wait.Response().Code())
			}
		}
		return len(codes) > 0
	})
	require.Equal(t, []string{"too_many"}, codes)
}

func TestLimitOnParkedWaitsHoldsForEveryWait(t *testing.T) {
	forever := args{"keys": "never", "timeout": 280}
	cases{
		"a question that cannot wait is not sent": func(t *testing.T, c crew) {
			fillWaits(t, func() *testbed.Pending { return c.ada.Go("safe_wait", forever) })
			c.ada.Fail("too_many", "ask", args{"to": "bob", "body": "which port?"})
			has(t, c.bob.Call("read_messages", args{"show": "all"}), args{"messages": nil})
		},
		"an observer's waits count": func(t *testing.T, c crew) {
			fillWaits(t, func() *testbed.Pending { return c.ada.observe("safe_wait", forever) })
		},
	}.run(t)
}
