package runner

import (
	"context"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/sleep"
)

// signal says "look again". Raising it many times is the same as once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() { sleep.Wake(s) }

// wait reports false if ctx ended first.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// within returns a context that ends with either of two.
func within(ctx, other context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancelCause(ctx)
	unlink := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return both, func() { unlink(); cancel(nil) }
}

// farewell is how long a runner that is ending goes on trying to tell the server something.
const farewell = 3 * time.Second

// lingering returns a context for tidying up, which ends a little after ctx.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, func() { time.AfterFunc(farewell, cancel) })
	return later, func() { unlink(); cancel() }
}

// background runs work until ctx ends or stop is called. stop waits for it, and may be called again.
func background(ctx context.Context, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// alarm fires at the earliest of the moments that are set, and never if none is.
func alarm(moments ...time.Time) <-chan time.Time {
	moments = slices.DeleteFunc(moments, time.Time.IsZero)
	if len(moments) == 0 {
		return nil
	}
	return time.After(time.Until(slices.MinFunc(moments, time.Time.Compare)))
}

// passed reports whether a moment is set and has come.
func passed(moment time.Time) bool { return !moment.IsZero() && !time.Now().Before(moment) }
