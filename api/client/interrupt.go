package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/teamboard/teamboard/safewait"
)

const (
	peekTimeout = 50 * time.Second
	// peekSlack is how late an answer may be before its connection counts as dead.
	peekSlack = 10 * time.Second
	// peekLinger keeps a guard's watch parked between calls, so that a burst of
	// short calls costs the server one request.
	peekLinger = time.Second
	// receiptLimit bounds how long a receipt waits for a server that is away.
	receiptLimit = 2 * time.Second
)

// Steers returns the member's steers as a source for [safewait.Guard] and
// [safewait.Wait]. While a guarded call runs, the member counts as present and
// working. The source outlasts a restart of the server, and tells c.OnRetry when
// the server is away. Make one for each member, and share it between calls.
func (c *Client) Steers() safewait.Source {
	return &steerSource{client: c, watches: map[string]*steerWatch{}}
}

type steerSource struct {
	client *Client

	mu      sync.Mutex
	watches map[string]*steerWatch // by query
}

// steerWatch is one parked request, shared by all the calls that ask the same.
type steerWatch struct {
	callers int
	stop    context.CancelFunc
	linger  *time.Timer

	done  chan struct{}
	found []safewait.Message
	err   error
}

func (s *steerSource) Peek(ctx context.Context, q safewait.Query) ([]safewait.Message, error) {
	if !q.Watch {
		found, err := s.ask(ctx, q)
		if transient(err) {
			return nil, nil // a server that is away has nothing for now
		}
		return found, err
	}
	if !q.Running {
		return s.watch(ctx, q)
	}
	key := fmt.Sprintf("%q %q %q", q.Modes, q.Sources, q.Skip)
	w := s.join(key, q)
	defer s.leave(key, w)
	select {
	case <-w.done:
		return slices.Clone(w.found), w.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *steerSource) join(key string, q safewait.Query) *steerWatch {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watches[key]
	if w == nil {
		ctx, stop := context.WithCancel(context.Background())
		w = &steerWatch{stop: stop, done: make(chan struct{})}
		s.watches[key] = w
		go func() {
			w.found, w.err = s.watch(ctx, q)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.end(key, w)
			close(w.done)
		}()
	}
	w.callers++
	return w
}

func (s *steerSource) leave(key string, w *steerWatch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.callers--
	if w.callers > 0 || s.watches[key] != w {
		return
	}
	if w.linger != nil {
		w.linger.Reset(peekLinger)
		return
	}
	w.linger = time.AfterFunc(peekLinger, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if w.callers == 0 {
			s.end(key, w)
		}
	})
}

// end needs s.mu held.
func (s *steerSource) end(key string, w *steerWatch) {
	w.stop()
	if s.watches[key] == w {
		delete(s.watches, key)
	}
}

// errShutdown ends a watch whose server is stopping, perhaps to start again.
var errShutdown = errors.New("the server is stopping")

// watch parks until there is a message, however often the server goes away.
func (s *steerSource) watch(ctx context.Context, q safewait.Query) ([]safewait.Message, error) {
	retries := backoff{notify: s.client.OnRetry}
	for {
		started := time.Now()
		attempt, cancel := context.WithTimeout(ctx, peekTimeout+peekSlack)
		found, err := s.ask(attempt, q)
		cancel()
		if time.Since(started) > longestPause {
			retries.reset() // it was parked, so this is a new outage
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case len(found) > 0:
			return found, nil
		case err == nil:
		case transient(err), errors.Is(err, errShutdown), errors.Is(err, context.DeadlineExceeded):
			if err := retries.pause(ctx, err); err != nil {
				return nil, err
			}
		default:
			return nil, err
		}
	}
}

func (s *steerSource) ask(ctx context.Context, q safewait.Query) ([]safewait.Message, error) {
	req := PeekRequest{Sources: q.Sources, Skip: q.Skip, Watch: q.Watch, Running: q.Running, Timeout: peekTimeout}
	for _, mode := range q.Modes {
		req.Modes = append(req.Modes, string(mode))
	}
	result, err := s.client.Peek(ctx, req)
	if err != nil {
		return nil, err
	}
	var found []safewait.Message
	for _, m := range result.Messages {
		found = append(found, safewait.Message{
			ID: m.ID, From: m.From, Source: m.Source, Mode: safewait.Mode(m.Mode), Content: m.Body, Text: m.Text,
		})
	}
	switch reason := safewait.Reason(result.Reason); {
	case reason == safewait.ReasonClosed:
		return nil, safewait.ErrClosed
	case reason == safewait.ReasonShutdown && q.Watch && len(found) == 0:
		return nil, errShutdown
	}
	return found, nil
}

func (s *steerSource) Delivered(ctx context.Context, ids ...string) error {
	ctx, cancel := context.WithTimeout(ctx, receiptLimit)
	defer cancel()
	retries := backoff{notify: s.client.OnRetry}
	for {
		err := s.client.Delivered(ctx, ids...)
		if !transient(err) {
			return err
		}
		if err := retries.pause(ctx, err); err != nil {
			return err
		}
	}
}

func (s *steerSource) Withdrawn(ctx context.Context, id string) bool {
	observer := *s.client
	observer.Observe = true // or reading the steer would deliver it
	var m Message
	return observer.Call(ctx, "message_get", fields{"id": id}, &m) == nil && (m.State == "consumed" || m.State == "replaced")
}
