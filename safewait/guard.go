package safewait

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// DefaultGrace is the grace period of a [Guard] that names none.
const DefaultGrace = 250 * time.Millisecond

// recheckLimit bounds how long a slow source can hold up a steer that has been heard.
const recheckLimit = time.Second

// Guard is the policy by which one session's steers interrupt its tools. Many
// calls may run under it at once. Set the fields before the first.
type Guard struct {
	// Steers is the session's source. With none, nothing is interrupted.
	Steers Source
	// Grace is the age before which no call is asked to stop. Zero means
	// [DefaultGrace]; a negative value, no grace.
	Grace time.Duration
	// Sources are the kinds of sender whose steers interrupt. None means all
	// but [SourceSystem].
	Sources []string
	// Exclude names the tools that are never interrupted.
	Exclude []string
	// OnError, if set, is told when the source fails. The call runs on.
	OnError func(error)

	mu sync.Mutex
	// handed holds the steers that the agent has, but for which the source has
	// no receipt yet. They must not stop its next call.
	handed map[string]bool
}

// Run calls call under the guard. A steer that is undelivered when the call
// starts, or arrives while it runs, cancels the call's context once the grace
// period is over, unless it has been withdrawn by then. Run never abandons the
// call: it returns when call does.
//
// A call that fails after being asked to stop yields an [*InterruptedError],
// which delivers the steer. Any other outcome is returned as it is and leaves
// the steer undelivered: a success, an earlier failure, or whatever follows the
// end of ctx.
func Run[T any](ctx context.Context, g *Guard, tool string, call func(context.Context) (T, error)) (T, error) {
	return RunAndReport(ctx, g, tool, call, func(*InterruptedError) error { return nil })
}

// RunAndReport is [Run] for a caller that passes the interruption on through
// something that can fail, such as a pipe. The steer counts as delivered only
// once report has returned nil.
func RunAndReport[T any](ctx context.Context, g *Guard, tool string,
	call func(context.Context) (T, error), report func(*InterruptedError) error,
) (T, error) {
	if g.Steers == nil {
		return call(ctx)
	}
	start := time.Now()
	callCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()

	var steers []Message
	var watcher sync.WaitGroup
	q := g.query()
	watcher.Go(func() {
		g.watch(watching, q, func(found []Message) {
			steers = append(steers, found...)
			if !slices.Contains(g.Exclude, tool) {
				watcher.Go(func() { g.interruptAfterGrace(watching, start, found, cancel) })
			}
		})
	})

	value, err := call(callCtx)
	asked := errors.Is(context.Cause(callCtx), ErrInterrupted)
	elapsed := time.Since(start)
	stopWatching()
	watcher.Wait()
	if err == nil || !asked || ctx.Err() != nil {
		return value, err
	}
	for _, i := range g.withdrawn(ctx, steers) {
		steers[i].Content = ""
		steers[i].Text = fmt.Sprintf("Steer %s has since been acked or replaced. Check your messages.", steers[i].ID)
	}
	interrupted := newInterruptedError(tool, elapsed, steers, err)
	g.deliver(ctx, interrupted, report)
	return value, interrupted
}

func (g *Guard) query() Query {
	q := Query{Modes: []Mode{ModeSteer}, Sources: g.Sources, Watch: true, Running: true}
	if len(q.Sources) == 0 {
		q.Sources = []string{SourceUser, SourceLead, SourceAgent, SourceSettled}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	q.Skip = slices.Sorted(maps.Keys(g.handed))
	return q
}

// watch passes on steers until ctx ends. It goes on after the first, and for an
// excluded tool, because watching is also what tells a server that the agent is alive.
func (g *Guard) watch(ctx context.Context, q Query, heard func([]Message)) {
	for ctx.Err() == nil {
		found, err := g.Steers.Peek(ctx, q)
		if err != nil {
			if ctx.Err() == nil {
				g.fail(err)
			}
			return
		}
		if len(found) > 0 {
			heard(found)
		}
		q.Skip = slices.Concat(q.Skip, idsOf(found))
	}
}

func (g *Guard) interruptAfterGrace(ctx context.Context, start time.Time, steers []Message, cancel context.CancelCauseFunc) {
	if left := cmp.Or(g.Grace, DefaultGrace) - time.Since(start); left > 0 {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return
		}
		if len(g.withdrawn(ctx, steers)) == len(steers) {
			return
		}
	}
	cancel(ErrInterrupted)
}

// withdrawn returns the positions of the steers that no longer stand.
func (g *Guard) withdrawn(ctx context.Context, steers []Message) (positions []int) {
	ctx, cancel := context.WithTimeout(ctx, recheckLimit)
	defer cancel()
	for i, steer := range steers {
		if !steer.isNotice() && g.Steers.Withdrawn(ctx, steer.ID) { // delivery alone consumes a notice
			positions = append(positions, i)
		}
	}
	return positions
}

func (g *Guard) deliver(ctx context.Context, interrupted *InterruptedError, report func(*InterruptedError) error) {
	ids := idsOf(interrupted.Steers)
	g.setHanded(ids, true)
	reportErr := report(interrupted)
	if reportErr == nil {
		if err := g.Steers.Delivered(context.WithoutCancel(ctx), ids...); err != nil {
			g.fail(fmt.Errorf("mark the steer delivered: %w", err))
			return
		}
	}
	g.setHanded(ids, false)
}

func (g *Guard) setHanded(ids []string, handed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.handed == nil {
		g.handed = map[string]bool{}
	}
	for _, id := range ids {
		if handed {
			g.handed[id] = true
		} else {
			delete(g.handed, id)
		}
	}
}

func (g *Guard) fail(err error) {
	if g.OnError != nil {
		g.OnError(err)
	}
}
