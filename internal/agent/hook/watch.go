package hook

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/sleep"
)

const (
	// lookEvery is how often a waiting process looks at its session. That changes in files and in another process,
	// with no event that every system has.
	lookEvery = 250 * time.Millisecond
	// A held turn outlasts a server that is away for restartTries pauses.
	restartTries = 20
	restartPause = 500 * time.Millisecond
	longestWatch = 280 * time.Second
)

// becomeListener makes this the one process that may wake the agent. Any earlier one sees that, and exits.
func (a *agent) becomeListener() error {
	a.memory.Listener = os.Getpid()
	return a.memory.save()
}

// reload takes in what the session's other processes have noted, and reports whether this is still its listener.
func (a *agent) reload() bool {
	a.memory = readMemory(a.memory.file)
	return a.memory.Listener == os.Getpid()
}

// untilChange returns a context that ends once the session is no longer as the agent remembers it.
func (a *agent) untilChange(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	known := *a.memory
	go func() {
		defer cancel()
		for sleep.For(ctx, lookEvery) {
			now := readMemory(known.file)
			same := now.Listener == known.Listener && now.report() == known.report() &&
				now.InCommand == known.InCommand && now.Rung.Equal(known.Rung)
			if !same || !a.Program.Exists() || a.sighting(now).State != "" {
				return
			}
		}
	}()
	return ctx, cancel
}

// awaitMessages parks until messages are due that the request asks for, or the context ends.
func (a *agent) awaitMessages(ctx context.Context, req client.PeekRequest) ([]client.Message, error) {
	req.Watch = true
	req.Timeout = longestWatch
	req.Braked = new(false)
	sources := req.Sources
	modes := req.Modes
	for {
		found, err := a.peek(ctx, req)
		if err != nil {
			return nil, err
		}
		if found.Reason == "shutdown" {
			return nil, errors.New("the server is stopping")
		}
		// A wait during a tool also shows a steer that another call has just delivered.
		messages := slices.DeleteFunc(dueAtRest(found), func(m client.Message) bool {
			return wire.MessageState(m.State) != wire.MessageQueued
		})
		if len(messages) > 0 {
			return messages, nil
		}
		req.Braked = &found.Braked
		req.Modes = modes
		if found.Paused {
			req.Modes = urgentModes
		}
		req.Sources = sources
		if found.Braked {
			req.Sources = slices.DeleteFunc(wire.Source("").Choices(), isFromAgent)
		}
	}
}

func isFromAgent(source string) bool {
	return wire.Source(source) == wire.SourceLead || wire.Source(source) == wire.SourceAgent
}

// isFinal reports whether trying again cannot help.
func isFinal(err error) bool { return retry.IsUseless(err) || errors.Is(err, errNobody) }

// holdTurn keeps the turn from ending until a message comes, or the harness allows no longer.
// Not every harness ends the hook when its person interrupts, so it also stops once another turn has begun.
func (a *agent) holdTurn(ctx context.Context) error {
	if err := a.becomeListener(); err != nil {
		return err
	}
	held, release := context.WithTimeout(ctx, a.Wait)
	defer release()
	for failures := 0; held.Err() == nil && failures <= restartTries; {
		waiting, stop := a.untilChange(held)
		messages, err := a.awaitMessages(waiting, client.PeekRequest{Modes: allModes})
		failed := err != nil && waiting.Err() == nil
		stop()
		if failed && isFinal(err) {
			return err
		}
		isListener := a.reload()
		switch {
		case !isListener || !a.memory.isResting() || !a.Program.Exists():
			return nil
		case len(messages) > 0:
			return a.briefly(ctx, func(ctx context.Context) error { return a.wake(ctx, messages) })
		case failed:
			failures++
			sleep.For(held, restartPause)
		}
	}
	return a.briefly(ctx, func(ctx context.Context) error { return a.rest(ctx, a.memory.Turn, false) })
}

// briefly bounds calls to the server that are no wait.
func (a *agent) briefly(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return call(ctx)
}
