// Package hook answers the events of an agent program, so that its member hears the team while it uses other tools and
// after it has gone idle, and so that the team sees what its session is doing.
//
// Each event is a process of its own, and must be quick. Where the program allows, a second process, the listener,
// waits in the background and has the program start a turn when a message comes. That turn's first event then hands the
// message over, so a message is never lost to a turn that did not start.
package hook

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/agent/seat"
)

// patience is how long a server that does not answer may delay an agent.
const patience = 3 * time.Second

// Hook answers one session of one harness.
type Hook struct {
	Harness *harness.Harness
	Client  *client.Client
	Seat    seat.Seat
	Program seat.Program

	// Attended is set if a person is at the keyboard, and the project's files send the hook each prompt.
	Attended bool
	// Listens is set if a listener hears for the idle agent.
	Listens bool
	// Wait is how long to hold the end of a turn for a message.
	Wait time.Duration
	// UnderRunner is set if the agent's first prompt is its briefing, and a message starts it again.
	UnderRunner bool

	Out, Err io.Writer
}

// agent is the agent that one event is about.
type agent struct {
	Hook
	event  *Event
	client client.Client
	memory *memory
	// shared is set under a harness token, where calls tell who the agent is.
	shared bool
	// assistant is a subagent that works under its parent's member token, or a session whose member another has.
	// What binds the member binds it, but the member's messages are not for it.
	assistant bool
}

func (h Hook) agentOf(e *Event) *agent { return &agent{Hook: h, event: e, client: *h.Client} }

var answers = map[kind]func(*agent, context.Context) error{
	sessionStart:       (*agent).startSession,
	sessionEnd:         (*agent).endSession,
	promptSubmitted:    (*agent).startTurn,
	beforeTool:         (*agent).beforeTool,
	afterTool:          (*agent).afterTool,
	permissionAsked:    (*agent).askPermission,
	permissionAnswered: (*agent).goOn,
	turnEnded:          (*agent).endTurn,
	turnFailed:         (*agent).failTurn,
	turnInterrupted:    (*agent).interruptTurn,
}

func (a *agent) answer(ctx context.Context) error {
	if err := a.identify(ctx); err != nil {
		return err
	}
	postedErr := a.settlePosted(ctx)
	return errors.Join(answers[a.event.kind()](a, ctx), postedErr)
}

// Handle writes the reply to an event, or nothing if there is nothing to say.
func (h Hook) Handle(ctx context.Context, e *Event) error {
	a := h.agentOf(e)
	switch e.kind() {
	case unknown:
		return nil
	case beforeModel:
		return a.beforeModel()
	case sessionStart:
		defer seat.ForgetOld()
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := a.answer(ctx)
	if errors.Is(err, errNobody) {
		err = nil
	}
	return errors.Join(err, a.memory.save(), a.leaveSeat())
}
