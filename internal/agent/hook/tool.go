package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/terminal"
)

const (
	notRun       = "teamboard: this tool did not run: "
	pausedText   = notRun + "the team is paused. End your turn; a steer will tell you when to go on."
	heldText     = notRun + "you are on hold. Read this and ack it with ack_messages; then your tools work again."
	stoppedText  = notRun + "your parent agent has been told to stop. Report to it now what you have done so far."
	guestText    = notRun + "the member that works in this project has been told to stop. Say so, and end your turn."
	duringATool  = "teamboard: this came for you while the tool ran. It is no part of the tool's output."
	mostReserved = 10
)

// shellTool is what Codex calls any command in a hook's input.
const shellTool = "Bash"

// beforeTool denies a tool that a pause, a hold or a reservation forbids.
func (a *agent) beforeTool(ctx context.Context) error {
	paths := a.event.editedPaths(a.Harness.Root(a.event.Dir))
	found, err := a.peek(ctx, client.PeekRequest{Running: true, Paths: paths})
	if _, refused := errors.AsType[*client.Error](err); refused && paths != nil {
		// A path that nobody could reserve lifts no hold.
		found, err = a.peek(ctx, client.PeekRequest{Running: true})
	}
	if err != nil {
		return err
	}
	if !a.assistant {
		a.memory.Unread = ""
	}
	return errors.Join(a.checkTool(ctx, found), a.goOn(ctx))
}

func (a *agent) checkTool(ctx context.Context, found *client.PeekResult) error {
	_, own := a.ownTool()
	loadsTools := a.event.Tool == "ToolSearch" || a.event.Tool == "tool_search" // which may be teamboard's
	stopped := found.Paused || len(found.Holds) > 0
	switch {
	case own || loadsTools:
		return nil
	case stopped && a.Seat.IsGuest():
		return a.block(guestText, "")
	case stopped && a.assistant:
		return a.block(stoppedText, "")
	case found.Paused:
		return a.deliver(ctx, a.block, pausedText, found.Messages)
	case len(found.Holds) > 0:
		return a.deliver(ctx, a.block, heldText, found.Holds)
	case len(found.Reserved) > 0:
		return a.block(ReservedText(found.Reserved), "")
	}
	if a.Harness.PollsCommands && a.event.Tool == shellTool && !a.assistant {
		a.memory.InCommand = true
	}
	return nil
}

// ReservedText tells a model that its edit did not run, because others have reserved the files.
func ReservedText(reserved []client.Reservation) string {
	var text strings.Builder
	text.WriteString("teamboard: this edit did not run.\n")
	for _, r := range slices.Compact(reserved[:min(len(reserved), mostReserved)]) {
		if r.Task != "" {
			fmt.Fprintf(&text, "%q is reserved by %q until %s ends.\n", r.Path, r.Holder, r.Task)
			continue
		}
		fmt.Fprintf(&text, "%q is reserved by %q until %s.", r.Path, r.Holder, r.ExpiresAt.UTC().Format(time.RFC3339))
		if r.Note != "" {
			fmt.Fprintf(&text, " Their note: %q", terminal.Clip(r.Note, 200))
		}
		text.WriteString("\n")
	}
	text.WriteString("Work on something else, ask the holder, or wait with reserve_paths(paths, watch: true).")
	return text.String()
}

// afterTool hands over what is urgent.
func (a *agent) afterTool(ctx context.Context) error {
	if a.Harness.ToolRenewsTurns && !a.assistant {
		a.memory.ExtraTurns = 0
	}
	if a.event.Tool == shellTool && !a.assistant {
		a.memory.InCommand = false
	}
	found, err := a.peek(ctx, client.PeekRequest{Running: true, Modes: urgentModes})
	if err != nil {
		return err
	}
	switch {
	case a.assistant || a.event.dropsText():
	case len(found.Messages) > 0:
		err = a.deliver(ctx, a.addText, duringATool, found.Messages)
	case a.memory.BriefingDue:
		err = a.brief(ctx, "")
	}
	if a.memory.Interrupted && a.memory.Asking == "" { // the end of a tool that the person has stopped starts no turn
		return err
	}
	return errors.Join(err, a.goOn(ctx))
}
