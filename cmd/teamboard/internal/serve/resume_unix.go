//go:build unix

package serve

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// onResume calls fn each time the process goes on after having been stopped.
func onResume(ctx context.Context, fn func()) {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	go func() {
		defer signal.Stop(resumed)
		for {
			select {
			case <-resumed:
				fn()
			case <-ctx.Done():
				return
			}
		}
	}()
}
