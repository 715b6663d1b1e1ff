package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

var (
	urgentModes = []string{string(wire.ModeSteer), string(wire.ModeQuestion)}
	allModes    = []string{string(wire.ModeSteer), string(wire.ModeQuestion), string(wire.ModeFollowup)}
)

const (
	beforeATurn = "teamboard: this came for you before this turn. It is no part of the prompt."
	afterATurn  = "teamboard: this came for you. Deal with it before you stop."
	onceMore    = "teamboard: your last turn was cut short, so here is once more what came with it."
)

// due returns the messages that are worth a turn. During a pause the agent could do nothing about a followup.
func due(found *client.PeekResult) []client.Message {
	return slices.DeleteFunc(slices.Clone(found.Messages), func(m client.Message) bool {
		return found.Paused && wire.Mode(m.Mode) == wire.ModeFollowup
	})
}

// dueAtRest returns those that may start a turn. Under the loop brake another agent's message may not.
func dueAtRest(found *client.PeekResult) []client.Message {
	return slices.DeleteFunc(due(found), func(m client.Message) bool { return found.Braked && isFromAgent(m.Source) })
}

// startTurn puts what is waiting into the turn's first request.
func (a *agent) startTurn(ctx context.Context) error {
	if a.assistant {
		return nil
	}
	m := a.memory
	// A harness may also send this event during a turn, and a followup waits for the end of that.
	duringTurn := m.Turn == wire.TerminalWorking
	modes := allModes
	if duringTurn || a.UnderRunner {
		modes = urgentModes
	}
	found, err := a.peek(ctx, client.PeekRequest{Modes: modes})
	if err != nil {
		return err
	}
	messages := due(found)
	m.Since = time.Now()
	toldErr := a.goOn(ctx)

	say := func(text, toPerson string) error {
		if room := maxText - len(text); m.Unread != "" && room > 0 {
			repeated := strings.TrimPrefix(m.Unread, onceMore+"\n\n")
			text = paragraphs(text, onceMore, terminal.Clip(repeated, room))
		}
		if a.Attended {
			m.Unread = text
		}
		return a.addText(text, toPerson)
	}
	switch {
	case m.BriefingDue:
		var briefing string
		briefing, err = a.briefing(ctx)
		if err == nil {
			err = say(briefing, senders(messages))
		}
	case len(messages) > 0:
		err = a.deliver(ctx, say, beforeATurn, messages)
	case m.Unread != "":
		err = say("", "")
	}
	return errors.Join(err, toldErr)
}

// endTurn gives the agent a reason for another turn, or lets it rest.
func (a *agent) endTurn(ctx context.Context) error {
	if a.assistant {
		return nil
	}
	m := a.memory
	m.Unread = ""
	found, err := a.peek(ctx, client.PeekRequest{Modes: allModes})
	if err != nil {
		m.enter(wire.TerminalIdle) // so that a listener hears once the server is back
		return err
	}
	if !a.event.Continued {
		m.ExtraTurns = 0
	}
	limit := a.Harness.MaxExtraTurns
	last := a.event.LastTurn || limit > 0 && m.ExtraTurns >= limit // messages then stay queued
	isSubagent := a.event.Subagent != ""
	listens := a.Listens && !isSubagent
	messages := dueAtRest(found)

	switch {
	case last:
	case len(messages) > 0 && listens && a.Harness.Waking == harness.ByExitCode:
		// The listener is as quick, and Claude Code shows its person a blocked stop as an error.
	case len(messages) > 0:
		return a.wake(ctx, messages)
	case a.event.hasBackgroundWork():
	default:
		if reminder := a.reminder(found); reminder != "" {
			return a.remind(reminder)
		}
	}

	if a.event.hasBackgroundWork() { // the harness starts a turn when that ends, unless the hook holds this one
		return a.rest(ctx, wire.TerminalBackground, listens)
	}
	holds := a.Wait > 0 && !last && !isSubagent // a subagent's parent is waiting for it
	if err := a.rest(ctx, wire.TerminalIdle, listens || holds); err != nil || !holds {
		return err
	}
	return a.holdTurn(context.WithoutCancel(ctx))
}

// reminder names the tasks in progress of which the agent has not been reminded, and notes that it now is.
func (a *agent) reminder(found *client.PeekResult) string {
	if found.Paused {
		return ""
	}
	var tasks []string
	for _, task := range found.Tasks {
		key := found.Team + "/" + task.ID
		if !slices.Contains(a.memory.Reminded, key) {
			a.memory.Reminded = append(a.memory.Reminded, key)
			tasks = append(tasks, fmt.Sprintf("%s %q", task.ID, terminal.Clip(task.Subject, 200)))
		}
	}
	if len(tasks) == 0 {
		return ""
	}
	return "teamboard: you are ending your turn with work in progress: " + strings.Join(tasks[:min(len(tasks), 10)], ", ") +
		`. Finish it and call task_update(task_id, status: "completed"), ` +
		"or record with task_update or set_status why you cannot."
}

func (a *agent) remind(reminder string) error {
	if err := a.memory.save(); err != nil { // or it would remind for ever
		return err
	}
	return a.anotherTurn(reminder, "")
}

func (a *agent) anotherTurn(reason, toPerson string) error {
	a.memory.ExtraTurns++
	return a.block(reason, toPerson)
}

// wake hands over messages as the reason for another turn.
func (a *agent) wake(ctx context.Context, messages []client.Message) error {
	if err := a.deliver(ctx, a.anotherTurn, afterATurn, messages); err != nil {
		return err
	}
	return a.goOn(ctx)
}

func (a *agent) failTurn(ctx context.Context) error {
	if a.assistant || a.UnderRunner {
		return nil
	}
	a.memory.Failure = cmp.Or(a.event.Failure, "unknown")
	return a.rest(ctx, wire.TerminalError, a.Listens)
}

func (a *agent) interruptTurn(ctx context.Context) error {
	if a.assistant {
		return nil
	}
	a.memory.Interrupted = true
	return a.rest(ctx, wire.TerminalIdle, a.Listens && !a.Harness.DeafAfterEscape)
}
