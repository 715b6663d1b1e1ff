// Package sleep has the wait that a context can cut short, and the waking of a loop that sleeps on a channel.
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

// Wake leaves a value in a channel with room for one. It never blocks, and many calls wake the sleeper once.
func Wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}
