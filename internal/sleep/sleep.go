// Package sleep has the wait that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For reports false if ctx ended first.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
