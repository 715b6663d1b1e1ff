package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/retry"
	"github.com/teamboard/teamboard/internal/sleep"
	"github.com/teamboard/teamboard/safewait"
)

// presence is what the runner's wait on a member's behalf tells the server.
type presence int

const (
	unseen  presence = iota // nothing: the agent's own calls speak for it
	resting                 // it is there, and waits for a message
	queued                  // it is there, and waits for a slot
	working                 // it is there, and the team has not stalled
)

// bell rings when a member's mail may have changed. It keeps one wait parked on the server, which
// also keeps the member from going offline.
type bell struct {
	rung    signal
	refused atomic.Bool // the token has stopped working

	life    context.Context
	agent   caller
	showing presence
	stop    func()

	mu        sync.Mutex
	overheard []heardSteer
}

// heardSteer is a steer, and when it came.
type heardSteer struct {
	client.Message
	at time.Time
}

// newBell starts to listen. The caller must stop it.
func newBell(ctx context.Context, agent caller, as presence) *bell {
	b := &bell{rung: newSignal(), life: ctx, agent: agent}
	b.start(as)
	return b
}

func (b *bell) start(as presence) {
	b.showing = as
	b.stop = background(b.life, func(ctx context.Context) { b.listen(ctx, as) })
}

// show changes what the server is told.
func (b *bell) show(as presence) {
	if as != b.showing {
		b.close()
		b.start(as)
	}
}

func (b *bell) close() { b.stop() }

// takeOverheard returns the steers that have come since it was last called. One of the agent's own
// waits may have taken them from its mail, but they must still stop any other tool that it runs.
func (b *bell) takeOverheard() []heardSteer {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.overheard
	b.overheard = nil
	return taken
}

func (b *bell) listen(ctx context.Context, as presence) {
	agent := b.agent
	if as == unseen {
		agent = agent.observer()
	}
	request := client.PeekRequest{
		Modes:   everyMode,
		Watch:   true,
		Timeout: wire.MaxTimeout,
		Running: as == working,
		Queued:  as == queued,
		Braked:  new(false),
	}
	for delay := firstRetry; ctx.Err() == nil; {
		bounded, cancel := context.WithTimeout(ctx, wire.MaxTimeout+callTimeout)
		result, err := agent.client.Peek(bounded, request)
		cancel()
		switch {
		case retry.IsUseless(err), err == nil && result.Reason == string(safewait.ReasonClosed):
			b.refused.Store(true)
			b.rung.raise()
			return
		case err != nil, result.Reason == string(safewait.ReasonShutdown):
			sleep.For(ctx, delay)
			delay = min(2*delay, longestRetry)
		case result.Reason == string(safewait.ReasonTimeout):
			request.Skip = nil // so that it does not grow all night
		default:
			delay = firstRetry
			request.Skip = append(request.Skip, idsOf(result.Messages)...)
			request.Braked = &result.Braked
			b.ring(result.Messages)
		}
	}
}

func (b *bell) ring(messages []client.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, message := range messages {
		if interrupts(message) {
			b.overheard = append(b.overheard, heardSteer{message, time.Now()})
		}
	}
	b.rung.raise()
}
