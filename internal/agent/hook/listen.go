package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/sleep"
)

// ErrWake asks the command to exit 2, which is how a hook in the background wakes Claude Code.
var ErrWake = errors.New("wake the agent")

// errDone ends a listener whose work is over.
var errDone = errors.New("the listener is done")

const (
	// ringPatience is how long a harness may take to start the turn that it was asked for.
	ringPatience = 30 * time.Second
	// heartbeat keeps a member from going offline during a long request or tool, or at a permission prompt.
	heartbeat  = 30 * time.Second
	retryPause = 2 * time.Second
	// commandGrace leaves a steer to the hook after the tool, if the command is short.
	commandGrace = time.Second
)

// ringText starts a turn. A harness may show it as its person's own words, so it holds nothing that an agent wrote.
const ringText = "teamboard: a message has come for you. If you do not see it, call teamboard's read_messages."

// Listen runs in the background for as long as the session does, or until a later listener takes over.
// It wakes the resting agent when a message comes, and reports what the harness has no event for.
func (h Hook) Listen(ctx context.Context, e *Event) error {
	if !h.Listens || h.Seat.IsGuest() || e.Subagent != "" {
		return nil
	}
	err := h.agentOf(e).listen(ctx)
	if errors.Is(err, errDone) || errors.Is(err, errNobody) {
		return nil
	}
	return err
}

func (a *agent) listen(ctx context.Context) error {
	// It takes over before it calls the server, so that listeners do not pile up while that is away.
	a.memory = a.recall("")
	if err := a.becomeListener(); err != nil {
		return err
	}
	for ctx.Err() == nil {
		isListener := a.reload()
		if !isListener {
			break
		}
		err := a.listenOnce(ctx)
		if errors.Is(err, ErrWake) || errors.Is(err, errDone) || isFinal(err) {
			return err
		}
		if err != nil {
			sleep.For(ctx, retryPause)
		}
	}
	return nil
}

// listenOnce does what the session's present state calls for, until that changes.
func (a *agent) listenOnce(ctx context.Context) error {
	if !a.Program.Exists() {
		_ = a.briefly(ctx, a.reportExit) // there is nobody left to try again for
		return errDone
	}
	err := a.briefly(ctx, a.catchUp)
	mayGetAName := a.shared && a.client.As == "" && a.event.kind() == promptSubmitted
	if errors.Is(err, errNobody) && mayGetAName {
		a.awaitName(ctx)
		return nil
	}
	if err != nil {
		return err
	}
	waiting, stop := a.untilChange(ctx)
	defer stop()
	switch m := a.memory; {
	case m.isResting() && m.Deaf, m.Turn == wire.TerminalExited:
		<-waiting.Done()
	case m.isResting() && !m.Rung.IsZero():
		err = a.awaitTurn(waiting)
	case m.isResting():
		err = a.ringForMessages(waiting)
	case m.InCommand && m.Asking == "" && a.event.kind() == beforeTool:
		err = a.passOnSteers(waiting)
	default:
		slept := sleep.For(waiting, heartbeat)
		if slept {
			_, err = a.peek(waiting, client.PeekRequest{})
		}
	}
	if waiting.Err() == nil || errors.Is(err, ErrWake) || errors.Is(err, errDone) {
		return err
	}
	return nil // the change has cut a call short
}

// awaitName waits for the turn to show who the agent is, as by creating a team. The turn may then be
// interrupted with no event. If the agent gets no name, the listener of the turn's end takes over.
func (a *agent) awaitName(ctx context.Context) {
	for ctx.Err() == nil && a.Program.Exists() {
		isListener := a.reload()
		if !isListener || a.memory.As != "" {
			return
		}
		sleep.For(ctx, lookEvery)
	}
}

func (a *agent) reportExit(ctx context.Context) error {
	if err := a.identify(ctx); err != nil || a.memory.Turn == wire.TerminalExited {
		return err
	}
	return a.rest(ctx, wire.TerminalExited, false)
}

// catchUp tells the server what has happened with no event, or while the server was away.
func (a *agent) catchUp(ctx context.Context) error {
	if err := a.identify(ctx); err != nil {
		return err
	}
	m := a.memory
	switch seen := a.sighting(m); seen.State {
	case "":
	case wire.TerminalPermission:
		m.ask(seen.Detail)
	case wire.TerminalWorking:
		m.enter(m.Turn)
	default:
		m.Interrupted = seen.State != wire.TerminalError
		m.Failure = seen.Detail
		m.enter(seen.State)
	}
	if m.Turn == wire.TerminalExited {
		return nil
	}
	return errors.Join(a.tell(ctx), m.save())
}

// sighting returns what the harness's own files say, if that is news. They only ever end a turn or a permission prompt,
// or open such a prompt: a turn always starts with an event.
func (a *agent) sighting(m *memory) harness.Sighting {
	if !a.Listens || m.Turn != wire.TerminalWorking && m.Asking == "" {
		return harness.Sighting{}
	}
	seen := a.Harness.Glance(a.Program.ID, a.event.Transcript)
	known := wire.TerminalWorking
	if m.Asking != "" {
		known = wire.TerminalPermission
	}
	if seen.State == known || !seen.At.After(m.Since) {
		return harness.Sighting{}
	}
	if seen.State == wire.TerminalPermission && seen.Detail == "" {
		seen.Detail = "a tool"
	}
	return seen
}

// ringForMessages parks until a message is due, and then asks for a turn.
func (a *agent) ringForMessages(ctx context.Context) error {
	req := client.PeekRequest{Modes: allModes, Running: a.memory.Turn == wire.TerminalBackground}
	// A team whose person has yet to say a word has not stalled, and a failing model would fail again at each notice.
	if !a.memory.Prompted || a.memory.Turn == wire.TerminalError {
		req.Sources = slices.DeleteFunc(wire.Source("").Choices(), func(source string) bool {
			return wire.Source(source) == wire.SourceSystem
		})
	}
	if a.memory.Interrupted { // the person wants the floor, so followups that were already waiting go with their prompt
		waiting, err := a.peek(ctx, client.PeekRequest{Modes: []string{string(wire.ModeFollowup)}})
		if err != nil {
			return err
		}
		for _, message := range waiting.Messages {
			if message.SentAt.Before(a.memory.Since) {
				req.Skip = append(req.Skip, message.ID)
			}
		}
	}
	messages, err := a.awaitMessages(ctx, req)
	if err != nil {
		return err
	}
	isListener := a.reload()
	if !isListener || !a.memory.isResting() || !a.memory.Rung.IsZero() {
		return nil
	}
	a.memory.Rung = time.Now()
	if err := a.memory.save(); err != nil {
		return err
	}
	return a.ring(context.WithoutCancel(ctx), messages)
}

func (a *agent) ring(ctx context.Context, messages []client.Message) error {
	ctx, cancel := context.WithTimeout(ctx, ringPatience)
	defer cancel()
	switch a.Harness.Waking {
	case harness.ByExitCode:
		fmt.Fprintln(a.Err, ringText)
		return ErrWake
	case harness.ByQueue:
		program, err := a.Program.Executable()
		if err != nil {
			return err
		}
		return harness.Queue(ctx, program, a.event.Session, ringText)
	case harness.ByInbox:
		// Such a turn has no event for its prompt, so the messages go with it.
		text, ids := fit("teamboard: this came for you.", messages)
		a.memory.Posted = ids
		if err := a.memory.save(); err != nil {
			return err
		}
		return harness.PostToInbox(ctx, a.event.Session, text)
	default:
		return errors.Join(a.block(ringText, ""), errDone)
	}
}

// settlePosted marks posted messages delivered once the turn that they asked for has shown itself.
// If the person begins one instead, the harness may have turned them away, so they stay queued.
func (a *agent) settlePosted(ctx context.Context) error {
	posted := a.memory.Posted
	if len(posted) == 0 || a.assistant {
		return nil
	}
	var err error
	if !a.event.Begins() && a.event.kind() != sessionEnd {
		err = a.client.Delivered(ctx, posted...)
	}
	if _, refused := errors.AsType[*client.Error](err); err == nil || refused { // else the next event tries again
		a.memory.Posted = nil
	}
	return err
}

// awaitTurn gives the harness time to start the turn, and says so if it does not.
// Meanwhile it shows that somebody still listens.
func (a *agent) awaitTurn(ctx context.Context) error {
	for time.Since(a.memory.Rung) < ringPatience {
		if _, err := a.peek(ctx, client.PeekRequest{}); err != nil {
			return err
		}
		if !sleep.For(ctx, retryPause) {
			return nil
		}
	}
	return a.rest(ctx, a.memory.Turn, false)
}

// passOnSteers hands a steer to a harness that polls a running command. It puts the text of a hook in the background
// into its next request.
func (a *agent) passOnSteers(ctx context.Context) error {
	if !sleep.For(ctx, commandGrace) {
		return nil
	}
	messages, err := a.awaitMessages(ctx, client.PeekRequest{Modes: urgentModes, Running: true})
	if err != nil {
		return err
	}
	isListener := a.reload()
	if !isListener || !a.memory.InCommand {
		return nil
	}
	err = a.briefly(context.WithoutCancel(ctx), func(ctx context.Context) error {
		return a.deliver(ctx, a.addText, duringATool, messages)
	})
	return errors.Join(err, errDone)
}
