package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	callTimeout  = 15 * time.Second
	firstRetry   = 50 * time.Millisecond
	longestRetry = 2 * time.Second
)

// caller makes calls with one token, and waits for a server that is away.
type caller struct {
	client *client.Client
	log    *slog.Logger
}

func newCaller(c client.Client, log *slog.Logger) caller {
	c.OnRetry = func(err error) { log.Warn("waiting for the server", "error", err) }
	return caller{&c, log}
}

// observer returns a caller whose calls deliver no message and are no sign of life. The runner
// borrows the lead's and the members' tokens, and must not use up what is meant for them.
func (c caller) observer() caller {
	observing := *c.client
	observing.Observe = true
	return caller{&observing, c.log}
}

// persist repeats a request until the server answers it or ctx ends.
func (c caller) persist(ctx context.Context, request func(context.Context) error) error {
	for delay := firstRetry; ; delay = min(2*delay, longestRetry) {
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		err := request(bounded)
		cancel()
		if err == nil || retry.IsUseless(err) {
			return err
		}
		if delay == firstRetry && ctx.Err() == nil {
			c.client.OnRetry(err)
		}
		if !sleep.For(ctx, delay) {
			return context.Cause(ctx)
		}
	}
}

// Persist is persist for a Workplace. The client must have an OnRetry.
func Persist(ctx context.Context, c *client.Client, request func(context.Context) error) error {
	return caller{client: c}.persist(ctx, request)
}

// tool is one of the client's methods that call a tool.
type tool[A, R any] func(*client.Client, context.Context, A, ...client.Option) (R, error)

// fetch is persist for a tool.
func fetch[A, R any](ctx context.Context, c caller, method tool[A, R], args A) (result R, err error) {
	err = c.persist(ctx, func(ctx context.Context) (err error) {
		result, err = method(c.client, ctx, args)
		return err
	})
	return result, err
}

// fetcher is fetch in the form that package allpages takes.
func fetcher[A, R any](c caller, method tool[A, R]) allpages.Method[A, R] {
	return func(ctx context.Context, args A, _ ...client.Option) (R, error) { return fetch(ctx, c, method, args) }
}

// peek looks at the member whose token this is, as an observer.
func (c caller) peek(ctx context.Context, request client.PeekRequest) (result *client.PeekResult, err error) {
	err = c.persist(ctx, func(ctx context.Context) (err error) {
		result, err = c.observer().client.Peek(ctx, request)
		return err
	})
	return result, err
}

// status returns the present status of the member whose token this is.
func (c caller) status(ctx context.Context) (wire.MemberStatus, error) {
	self, err := c.peek(ctx, client.PeekRequest{})
	if err != nil {
		return "", err
	}
	return wire.MemberStatus(self.Status), nil
}

func (c caller) setStatus(ctx context.Context, status wire.MemberStatus, note string) error {
	_, err := fetch(ctx, c.observer(), (*client.Client).SetStatus, wire.SetStatusArgs{Status: status, Note: note})
	return err
}
