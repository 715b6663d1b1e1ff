package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
)

// turn follows a live agent from a prompt until it has finished. For the program that may be several
// turns, since a steer, a refusal by the model and a silence each end one and lead to another.
//
// turn_mail.go has when messages are given, and turn_trouble.go what follows a refusal or a silence.
type turn struct {
	*conversation
	running  bool // the program is in a turn of its own
	over     bool
	stopping bool // the runner is interrupting it
	tools    map[string]runningTool
	blocked  string // the note with which the runner has set the member blocked

	overheard   []heardSteer // those that came during a tool that still runs
	mailDue     bool         // the mail is to be read
	mailWaiting bool         // there was some that could not be given yet
	takesNoMore bool         // the program takes no text until its turn ends
	steerSince  time.Time    // when a steer that has to wait was first seen
	steerAt     time.Time    // when it has waited long enough

	lastSign time.Time
	refusal  string    // why the model does not answer
	retryAt  time.Time // when to prompt again, once the program has given up
	backoff  time.Duration
}

type runningTool struct {
	session.Tool
	line  string
	since time.Time
}

func newTurn(c *conversation, selfStarted bool) *turn {
	return &turn{
		conversation: c,
		running:      selfStarted,
		tools:        map[string]runningTool{},
		mailDue:      true,
		lastSign:     time.Now(),
		backoff:      firstBackoff,
	}
}

func (t *turn) follow(ctx context.Context) error {
	for {
		err := t.act(ctx)
		if err == nil {
			err = t.showBlocked(ctx)
		}
		if err != nil || t.over {
			return err
		}
		t.bell.show(t.presence())

		select {
		case event, open := <-t.program.Events():
			err = t.handle(ctx, event, open)
		case <-t.bell.rung:
			t.mailDue = true
		case <-t.questions.changed:
			t.lastSign = time.Now()
		case <-alarm(t.steerAt, t.retryAt, t.silentAt()):
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// act does what is due.
func (t *turn) act(ctx context.Context) error {
	if t.over {
		return nil
	}
	if passed(t.silentAt()) {
		err := t.breakSilence(ctx)
		if err != nil {
			return err
		}
	}
	if !t.running {
		return t.prompt(ctx)
	}
	if t.mailDue || passed(t.steerAt) {
		return t.passMail(ctx)
	}
	return nil
}

// prompt starts a turn of the program's, unless it is too early to try a model that has refused.
func (t *turn) prompt(ctx context.Context) error {
	early := time.Now().Before(t.retryAt)
	if early && !t.mailDue {
		return nil
	}
	t.mailDue = false
	mail, err := t.readMail(ctx)
	if err != nil {
		return err
	}
	if mail.paused {
		// The end of the pause comes as a message, and begins a new turn.
		t.refusalEnds()
		t.over = true
		return nil
	}
	if early && !hasOrder(mail) {
		return nil
	}
	if len(t.owed) == 0 && (len(mail.messages) == 0 || !t.retryAt.IsZero()) {
		t.owe(goOn)
	}
	return t.give(ctx, mail.messages)
}

func (t *turn) handle(ctx context.Context, event session.Event, open bool) error {
	if !open {
		return t.program.Err()
	}
	t.lastSign = time.Now()
	switch event.Kind {
	case session.ToolStarted:
		t.tools[event.Tool.ID] = runningTool{Tool: event.Tool, line: event.Text, since: time.Now()}
		t.mailDue = t.mailDue || t.mailWaiting
		t.refusalEnds()
	case session.ToolEnded:
		delete(t.tools, event.Tool.ID)
		t.mailDue = t.mailDue || t.mailWaiting
		if !t.stopping {
			t.silences = 0
		}
	case session.Said, session.Heard, session.Accepted:
		t.refusalEnds()
	case session.Refused:
		t.refusalBegins(event.Refusal)
	case session.TurnStarted:
		t.running = true
		t.retryAt = time.Time{}
	case session.TurnEnded:
		return t.programTurnEnded(event)
	}
	return t.record(ctx, event)
}

func (t *turn) programTurnEnded(event session.Event) error {
	clear(t.tools)
	t.takesNoMore = false
	t.running = false
	t.steerSince = time.Time{}
	t.steerAt = time.Time{}
	switch event.Ending {
	case session.Limited:
		t.scheduleRetry(event.Refusal)
	case session.Broken:
		return &failure{note: shorten(masked(event.Text, t.agent.client.Token), wire.MaxActivityText), ofTurn: true}
	case session.Finished:
		t.refusalEnds()
		t.setbacks = setbacks{}
		// A text that came just too late for the turn starts another.
		t.running = len(t.unheard) > 0
		t.over = !t.running && len(t.owed) == 0
	default:
		t.over = len(t.unheard) == 0 && len(t.owed) == 0
	}
	return nil
}

// stopProgram interrupts the program, and takes in all that it did before it stopped.
func (t *turn) stopProgram(ctx context.Context, patience time.Duration) error {
	t.stopping = true
	defer func() { t.stopping = false }()
	err := t.interrupt(ctx, patience)
	if err != nil {
		return fmt.Errorf("it did not stop when it was interrupted: %w", err)
	}
	// The end of the turn is on its way. If it was two turns, the second may have ended unannounced.
	for late := time.After(time.Second); t.running; {
		select {
		case event, open := <-t.program.Events():
			err = t.handle(ctx, event, open)
		case <-late:
			err = t.programTurnEnded(session.Event{Ending: session.Interrupted})
		}
		if err != nil {
			return err
		}
	}
	t.over = false
	return nil
}

// presence keeps the member at work for the server, except while it is in the team's own tools.
// If it has parked in one, that must show, or no stall would ever be noticed.
func (t *turn) presence() presence {
	if _, inOtherTool := t.longestTool(); len(t.tools) > 0 && !inOtherTool {
		return unseen
	}
	return working
}

// longestTool returns the longest-running tool that is not one of the team's.
func (t *turn) longestTool() (longest runningTool, found bool) {
	for _, tool := range t.tools {
		if !tool.Own && (!found || tool.since.Before(longest.since)) {
			longest = tool
			found = true
		}
	}
	return longest, found
}

// showBlocked keeps the member blocked for as long as it waits for the user or for its model.
func (t *turn) showBlocked(ctx context.Context) error {
	note := ""
	if action := t.questions.oldest(); action != "" && !t.over {
		note = noteAsking + action
	} else if t.refusal != "" {
		note = noteLimited + t.refusal
	}
	if note == t.blocked {
		return nil
	}
	t.blocked = note
	status, err := t.agent.status(ctx)
	switch {
	case err != nil || hasFinished(status):
		return err
	case note != "":
		return t.agent.setStatus(ctx, wire.MemberBlocked, note)
	case status == wire.MemberBlocked:
		return t.agent.setStatus(ctx, wire.MemberBusy, "")
	}
	return nil
}
