package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"
)

const (
	// interruptLimit is how long a program may take to stop, unless the caller has less patience.
	interruptLimit = 30 * time.Second
	// interruptAgain repeats the request, which a program can miss while its turn is still starting.
	interruptAgain = 2 * time.Second
)

// driver speaks one protocol, and tells its conversation what the program does.
type driver interface {
	// prepare adds to the command line and the environment.
	prepare(l *Launch) error
	// open starts or resumes the conversation, and sets its id.
	open(ctx context.Context) error
	// endCommands ends the commands that outlive an interrupted turn.
	endCommands(ctx context.Context) error

	// The others are called with the conversation's lock held, and do not block.

	// receive handles one JSON object from the program. It skips what it does not know.
	receive(line []byte) (worthLogging bool)
	// startTurn gives the waiting texts to a program that is at rest.
	startTurn()
	// addsToTurn reports whether the program takes a text during a turn. addToTurn then offers the waiting ones.
	addsToTurn() bool
	addToTurn()
	// interrupt asks the program to end its turn.
	interrupt()
}

// conversation is the Session of every protocol: it keeps track of turns, texts and tools.
// One lock guards it and its driver, so the program's messages take effect in the order of their lines.
type conversation struct {
	spec   Spec
	driver driver
	events *eventQueue
	ended  chan struct{} // closed when err is set

	mu sync.Mutex
	channel
	id        string
	err       error
	texts     []*pendingText
	receipt   chan struct{} // closed once the reader has dealt with the last Heard
	turn      *turn         // nil between turns
	refused   bool          // the model's last answer was a refusal
	tools     map[string]Tool
	questions map[string]context.CancelFunc

	usage       Usage
	sawNegative bool
}

// turn lasts from a Send until TurnEnded, which may be several of the program's own turns.
type turn struct {
	over        chan struct{}
	interrupted bool
}

func newConversation(spec Spec) *conversation {
	return &conversation{
		spec:      spec,
		events:    newEventQueue(),
		ended:     make(chan struct{}),
		channel:   newChannel(),
		tools:     map[string]Tool{},
		questions: map[string]context.CancelFunc{},
		// Each process counts only its own share, since programs differ in what they remember.
		usage: Usage{Session: rand.Text()},
	}
}

func (c *conversation) ID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

func (c *conversation) Events() <-chan Event { return c.events.out }

func (c *conversation) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *conversation) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fail(ErrEnded)
	c.events.abandon()
}

func (c *conversation) Send(_ context.Context, text Text) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		return c.err
	case c.turn == nil:
		c.keep(text)
		c.turn = &turn{over: make(chan struct{})}
		c.driver.startTurn()
	case c.turn.interrupted || !c.driver.addsToTurn():
		return ErrBusy
	default:
		c.keep(text)
		c.driver.addToTurn()
	}
	return nil
}

func (c *conversation) Interrupt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, interruptLimit)
	defer cancel()
	err := c.interruptTurn(ctx)
	if err == nil {
		err = c.driver.endCommands(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s did not stop when it was interrupted: %w", c.name(), err)
	}
	return nil
}

func (c *conversation) interruptTurn(ctx context.Context) error {
	c.mu.Lock()
	current := c.turn
	c.mu.Unlock()
	if current == nil {
		return nil
	}
	for {
		c.mu.Lock()
		if c.turn == current {
			current.interrupted = true
			c.driver.interrupt()
			c.withdrawQuestions()
		}
		c.mu.Unlock()

		select {
		case <-current.over:
			return nil
		case <-c.ended:
			return c.Err()
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(interruptAgain):
		}
	}
}

// From here on the lock is held.

// fail ends the session. The first cause stands.
func (c *conversation) fail(cause error) {
	if c.err != nil {
		return
	}
	c.err = cause
	close(c.ended)
	c.withdrawQuestions()
	c.events.finish()
	if c.stdin != nil {
		c.stdin.Close()
	}
}

func (c *conversation) interrupting() bool { return c.turn != nil && c.turn.interrupted }

// noteTurn records a turn that the program has started by itself, if it is one.
func (c *conversation) noteTurn() {
	if c.turn == nil {
		c.turn = &turn{over: make(chan struct{})}
		c.emit(Event{Kind: TurnStarted})
	}
}

// endTurn records the end of the program's turn. Texts that still wait after a finished one start another.
func (c *conversation) endTurn(end Event) {
	if c.turn == nil {
		return
	}
	clear(c.tools)
	c.moveTexts(given, waiting)
	if c.turn.interrupted {
		end = Event{Ending: Interrupted}
	}
	if end.Ending == Finished {
		c.modelAnswers()
		if c.hasTexts(waiting) {
			c.driver.startTurn()
			return
		}
	}
	end.Kind = TurnEnded
	c.emit(end)
	close(c.turn.over)
	c.turn = nil
}

// modelAnswers records that the model has begun to answer a request.
func (c *conversation) modelAnswers() {
	if c.refused {
		c.refused = false
		c.emit(Event{Kind: Accepted})
	}
	c.markHeard()
}

// modelRefuses records a refusal after which the program tries again by itself.
func (c *conversation) modelRefuses(cause string, resetAt time.Time) {
	c.refused = true
	c.emit(Event{Kind: Refused, Refusal: Refusal{Cause: brief(cause), ResetAt: resetAt}})
}
