// Package hook answers the events of an agent program, so that its member
// hears the team while it uses other tools and after it has gone idle.
package hook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
	"github.com/teamboard/teamboard/internal/terminal"
)

// patience is how long a server that does not answer may delay an agent.
const patience = 3 * time.Second

// maxText is below the size at which a harness cuts a hook's text or moves it to a file.
const maxText = 8500

var urgentModes = []string{"steer", "question"}

// Hook answers one harness.
type Hook struct {
	Harness *harness.Harness
	Client  *client.Client
	Wait    time.Duration // for a message, at the end of a turn
	Briefed bool          // the agent's first prompt is its briefing
	Out     io.Writer
}

// agent is the agent that one event is about.
type agent struct {
	Hook
	event  *Event
	client client.Client
	memory *memory
	// shared is set under a harness token, where calls tell who the agent is.
	shared bool
	// assistant is a subagent that works under its parent's member token. What binds
	// the member binds it, but the member's messages are for the parent.
	assistant bool
}

// Handle writes the reply to an event, or nothing if there is nothing to say.
func (h Hook) Handle(ctx context.Context, e *Event) error {
	a := &agent{Hook: h, event: e, client: *h.Client, memory: recall(h.Client.Token, e)}
	var answer func(context.Context) error
	switch e.Name {
	case "SessionStart":
		defer a.memory.forgetOldSessions()
		answer = a.start
	case "PreToolUse", "BeforeTool":
		answer = a.beforeTool
	case "PostToolUse", "PostToolUseFailure", "AfterTool":
		answer = a.afterTool
	case "Stop", "SubagentStop", "AfterAgent":
		answer = a.endTurn
	case "BeforeModel":
		if summary := e.summary(); summary != "" && digest(summary) != a.memory.Summary {
			a.memory.Summary, a.memory.Compacted = digest(summary), true
		}
		return a.memory.save()
	default:
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := a.identify(ctx)
	if err == nil {
		err = answer(ctx)
	}
	if errors.Is(err, errNobody) {
		err = nil
	}
	return errors.Join(err, a.memory.save())
}

func (a *agent) start(ctx context.Context) error {
	if _, err := a.peek(ctx, client.PeekRequest{}); err != nil || a.assistant || a.Briefed && a.event.Source == "startup" {
		return err
	}
	return a.brief(ctx)
}

// brief gives the briefing, which has the member's new messages too.
func (a *agent) brief(ctx context.Context) error {
	briefing, err := a.client.CallText(ctx, "briefing", nil)
	if err != nil {
		return err
	}
	a.memory.Compacted = false
	return a.addText(briefing)
}

func (a *agent) beforeTool(ctx context.Context) error {
	req := client.PeekRequest{Running: true, Paths: a.event.editedPaths(a.Harness.Root(a.event.Dir))}
	found, err := a.peek(ctx, req)
	if _, refused := errors.AsType[*client.Error](err); refused && req.Paths != nil { // a path that nobody could reserve lifts no hold
		found, err = a.peek(ctx, client.PeekRequest{Running: true})
	}
	if err != nil {
		return err
	}
	_, own := a.ownTool()
	if own || a.event.Tool == "ToolSearch" || a.event.Tool == "tool_search" { // those may have to load our tools
		return nil
	}
	switch {
	case a.assistant && (found.Paused || len(found.Holds) > 0):
		return a.block("teamboard: this tool did not run: your parent agent has been told to stop. Report to it now what you have done so far.")
	case found.Paused:
		return a.deliver(ctx, a.block, "teamboard: this tool did not run: the team is paused. End your turn; a steer will tell you when to go on.", found.Messages)
	case len(found.Holds) > 0:
		return a.deliver(ctx, a.block, "teamboard: this tool did not run: you are on hold. Read this and ack it with ack_messages; then your tools work again.", found.Holds)
	case len(found.Reserved) > 0:
		return a.block(reservedText(found.Reserved))
	}
	return a.resume(ctx, found)
}

func reservedText(reserved []client.Reservation) string {
	var text strings.Builder
	text.WriteString("teamboard: this edit did not run.\n")
	for _, r := range slices.Compact(reserved[:min(len(reserved), 10)]) {
		fmt.Fprintf(&text, "%q is reserved by %q until %s.", r.Path, r.Holder, r.ExpiresAt.UTC().Format(time.RFC3339))
		if r.Note != "" {
			fmt.Fprintf(&text, " Their note: %q", terminal.Clip(r.Note, 200))
		}
		text.WriteString("\n")
	}
	text.WriteString("Work on something else, ask the holder, or wait with reserve_paths(paths, watch: true).")
	return text.String()
}

func (a *agent) afterTool(ctx context.Context) error {
	if a.Harness.ToolRenewsTurns {
		a.memory.ExtraTurns = 0
	}
	found, err := a.peek(ctx, client.PeekRequest{Running: true, Modes: urgentModes})
	switch {
	case err != nil || a.assistant || a.event.dropsText():
		return err
	case len(found.Messages) > 0:
		return a.deliver(ctx, a.addText, "teamboard: this came for you while the tool ran. It is no part of the tool's output.", found.Messages)
	case a.memory.Compacted:
		return a.brief(ctx)
	}
	return nil
}

// deliver says the messages that fit, and only then marks them delivered. The next event brings the rest.
func (a *agent) deliver(ctx context.Context, say func(string) error, text string, messages []client.Message) error {
	var ids []string
	for i, message := range messages {
		if i > 0 && len(text)+len(message.Text) > maxText {
			text += fmt.Sprintf("\n\n%d more: call read_messages.", len(messages)-i)
			break
		}
		text += "\n\n" + strings.TrimSpace(message.Text)
		ids = append(ids, message.ID)
	}
	if err := say(text); err != nil {
		return err
	}
	return a.client.Delivered(ctx, ids...)
}

// block denies a tool, or at the end of a turn asks for another. Of the
// ways to say so, this is the one that every harness obeys.
func (a *agent) block(reason string) error {
	return a.reply(map[string]any{"decision": "block", "reason": reason})
}

func (a *agent) addText(text string) error {
	return a.reply(map[string]any{"hookSpecificOutput": map[string]any{"hookEventName": a.event.Name, "additionalContext": text}})
}

func (a *agent) reply(reply map[string]any) error { return json.NewEncoder(a.Out).Encode(reply) }
