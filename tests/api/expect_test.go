package api

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// endsWith waits for a wait to end, and checks why it did.
func endsWith(t *testing.T, reason string, wait *testbed.Pending) obj {
	t.Helper()
	return hasReason(t, reason, wait.Result())
}

func hasReason(t *testing.T, reason string, result obj) obj {
	t.Helper()
	require.Equal(t, reason, result.Str("reason"), "in %.2000s", result)
	return result
}

func staysParked(t *testing.T, waits ...*testbed.Pending) {
	t.Helper()
	time.Sleep(quiet)
	for _, wait := range waits {
		if wait.Done() {
			t.Fatalf("the wait ended: %.2000s", wait.Response().Body)
		}
	}
}

// has checks some fields of an object. A nil field must be absent, null or empty.
func has(t *testing.T, got obj, want args) {
	t.Helper()
	require.NotNil(t, got)
	for path, value := range want {
		if value == nil {
			require.Empty(t, got.Get(path), "%s in %.2000s", path, got)
		} else {
			require.EqualValues(t, value, got.Get(path), "%s in %.2000s", path, got)
		}
	}
}

// says checks that an error's message names each of these things.
func says(t *testing.T, failure obj, words ...string) {
	t.Helper()
	for _, word := range words {
		require.Contains(t, failure.Str("message"), word)
	}
}

// isTime checks for RFC 3339 in UTC.
func isTime(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	require.Regexp(t, `Z$`, text)
	return at
}

func containsText(in obj, path, text string) bool {
	return strings.Contains(fmt.Sprint(in.Get(path)), text)
}
