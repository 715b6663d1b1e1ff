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
	"github.com/teamboard/teamboard/internal/agent/seat"
	"github.com/teamboard/teamboard/internal/terminal"
)

// startSession says who the agent is, and briefs it. A terminal may stand open for long before its first turn, or never
// have one, so there the briefing waits for the prompt.
func (a *agent) startSession(ctx context.Context) error {
	found, err := a.peek(ctx, client.PeekRequest{Modes: allModes})
	switch {
	case err != nil:
		return err
	case a.Seat.IsGuest():
		return a.greetGuest(found)
	case a.assistant || a.UnderRunner && a.event.Source == "startup":
		return nil
	}
	compacted := a.event.Source == "compact"
	greeting := ""
	if !compacted {
		greeting = fmt.Sprintf("teamboard: this session is %s of team %s.", found.Member, found.Team)
	}
	inTurn := compacted && !a.memory.isResting()
	if !a.Attended || a.Harness.StartsAtPrompt || inTurn {
		return a.brief(ctx, strings.TrimSpace(greeting+"\n"+senders(found.Messages)))
	}

	a.memory.BriefingDue = true
	if compacted {
		return nil
	}
	if a.event.Source == "startup" {
		a.memory.Prompted = false
	}
	if !a.Listens && a.Wait == 0 {
		greeting += " Between turns it hears no message until your next prompt."
	}
	return errors.Join(a.reply(reply{ToPerson: greeting}), a.rest(ctx, wire.TerminalIdle, a.Listens))
}

func (a *agent) greetGuest(found *client.PeekResult) error {
	advice := "To be a member here, close that one and start this one again, " +
		"or set TEAMBOARD_AS to another that setup has saved."
	if a.Program.Shared {
		advice += " Start Codex with --no-daemon, so that each terminal has its own environment."
	}
	toPerson := fmt.Sprintf("teamboard: %s of team %s is already at work in process %d, so this session is no member. %s",
		found.Member, found.Team, a.Seat.TakenBy, advice)
	return a.addText(GuestText, toPerson)
}

// GuestText is for the model of a session whose member another session has.
const GuestText = "teamboard: another session is already this project's member, so you are not on the team: " +
	"do what your prompt asks without teamboard's tools"

// brief gives the briefing, which has the member's new messages too.
func (a *agent) brief(ctx context.Context, toPerson string) error {
	briefing, err := a.briefing(ctx)
	if err != nil {
		return err
	}
	return a.addText(briefing, toPerson)
}

func (a *agent) briefing(ctx context.Context) (string, error) {
	briefing, err := a.client.CallText(ctx, "briefing", nil)
	if err != nil {
		return "", err
	}
	a.memory.BriefingDue = false
	return paragraphs(briefing, a.Harness.Advice), nil
}

// beforeModel notices that Gemini CLI has compacted its history. It comes with each request, so it calls no server.
func (a *agent) beforeModel() error {
	m := a.recall("")
	m.enter(wire.TerminalWorking)
	if summary := a.event.summary(); summary != "" && seat.Digest(summary) != m.Summary {
		m.Summary = seat.Digest(summary)
		m.BriefingDue = true
	}
	return m.save()
}

// exits is false where another conversation takes the place of the one that ends.
func (e *Event) exits() bool {
	return e.kind() == sessionEnd && e.Subagent == "" && !slices.Contains([]string{"clear", "resume"}, e.Reason)
}

func (a *agent) endSession(ctx context.Context) error {
	if a.assistant || !a.event.exits() {
		return nil
	}
	if a.UnderRunner { // the runner knows how the process ends, and starts it again
		return nil
	}
	a.memory.Listener = 0
	return a.rest(ctx, wire.TerminalExited, false)
}

// leaveSeat frees the member at the end of its session, even if the server is away.
func (a *agent) leaveSeat() error {
	if !a.event.exits() || a.Seat.IsGuest() {
		return nil
	}
	return seat.Leave(a.Seat.ID)
}

func (a *agent) askPermission(ctx context.Context) error {
	// Without a person the harness answers by itself.
	if a.Seat.IsGuest() || a.UnderRunner || a.Harness.IsOneShot(a.Program.Arguments) {
		return nil
	}
	a.memory.ask(cmp.Or(a.event.Tool, "a tool"))
	return a.tell(ctx)
}

// goOn notes that the agent is at work. A subagent may run while its parent rests, and shows only that no prompt is open.
func (a *agent) goOn(ctx context.Context) error {
	switch {
	case a.Seat.IsGuest():
		return nil
	case a.assistant:
		a.memory.enter(cmp.Or(a.memory.Turn, wire.TerminalWorking))
	default:
		a.memory.enter(wire.TerminalWorking)
	}
	return a.tell(ctx)
}

// rest notes that no turn is in progress, and whether a message would start one.
func (a *agent) rest(ctx context.Context, state wire.TerminalState, hears bool) error {
	a.memory.enter(state)
	a.memory.Rung = time.Time{}
	a.memory.Deaf = !hears
	a.memory.Told = wire.TerminalArgs{} // the agent may have set a status of its own since
	return a.tell(ctx)
}

const longestDetail = 200

// tell brings the server up to date. It saves first, so that the listener knows even if the server is away.
func (a *agent) tell(ctx context.Context) error {
	report := a.memory.report()
	report.Detail = terminal.Clip(terminal.Line(report.Detail), longestDetail)
	report.UnderRunner = a.UnderRunner
	if report == a.memory.Told || report.State == "" {
		return nil
	}
	if err := a.memory.save(); err != nil {
		return err
	}
	if err := a.client.Terminal(ctx, report); err != nil {
		return err
	}
	a.memory.Told = report
	return a.memory.save()
}
