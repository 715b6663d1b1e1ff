package hook

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/harness"
)

// errNobody ends an event in silence: the agent is on no team, or it is unclear who it is.
var errNobody = errors.New("the agent is no known member")

// identify recalls what is known of the agent, and points the client at the member that it acts for.
func (a *agent) identify(ctx context.Context) error {
	own := a.recall("")
	// A token's kind never changes. Around a tool, where time counts, the call that follows checks the token.
	if own.Kind == "" || !a.event.isAroundTool() {
		who, err := a.client.Whoami(ctx)
		switch {
		case err == nil:
			own.Kind = wire.TokenKind(who.Kind)
		case own.Kind == "" || isFinal(err):
			return err
		default: // The server is away. The event is noted all the same, and the listener tells it later.
		}
	}
	subagent := a.event.Subagent != ""
	a.client.Observe = a.Seat.IsGuest()
	a.assistant = a.Seat.IsGuest()
	switch {
	case own.Kind == wire.KindMember:
		a.assistant = a.assistant || subagent
		a.memory = own
		return nil
	case own.Kind != wire.KindHarness || a.Harness.HidesSubagents:
		return errNobody
	}

	a.shared = true
	a.memory = own
	if subagent {
		a.memory = a.recall(a.event.Subagent)
		a.client.As = "" // TEAMBOARD_AS names the agent that the user started
	}
	a.learn()
	a.client.Team = cmp.Or(a.memory.Team, a.client.Team)
	a.client.As = cmp.Or(a.memory.As, a.client.As)
	if a.client.As == "" {
		return errNobody
	}
	return nil
}

// ownTool returns the name of the teamboard tool that the event is about, if it is about one.
func (a *agent) ownTool() (string, bool) {
	return strings.CutPrefix(a.event.Tool, a.Harness.ToolPrefix)
}

// learn takes the agent's identity from a call that it makes to teamboard.
func (a *agent) learn() {
	tool, ok := a.ownTool()
	if !ok {
		return
	}
	m := a.memory
	arguments := a.event.Arguments
	succeeded := a.event.Name == "PostToolUse"
	if tool == "team_create" {
		if succeeded && a.event.Subagent == "" {
			m.become(arguments.text("name"), "lead", true)
		}
		return
	}
	team := cmp.Or(arguments.text("team"), m.Team)
	as := arguments.text("as")
	switch {
	case as == "":
	case m.As != "" && !succeeded: // a call that may fail says less than one that did not
	case m.Lead && (m.Team == "" || harness.SameName(team, m.Team)): // a lead that uses a member's name is still the lead
	default:
		m.become(team, as, false)
	}
}

func (m *memory) become(team, member string, isLead bool) {
	if !harness.SameName(team, m.Team) || !harness.SameName(member, m.As) {
		m.Told = wire.TerminalArgs{}
	}
	m.Team = team
	m.As = member
	m.Lead = isLead
}

// peek looks at what is waiting for the member, and checks that it is this agent's.
func (a *agent) peek(ctx context.Context, req client.PeekRequest) (*client.PeekResult, error) {
	found, err := a.client.Peek(ctx, req)
	if client.Refused(err, wire.CodeNotFound, wire.CodeTeamClosed) {
		return nil, a.forget()
	}
	if err != nil {
		return nil, err
	}
	isLead := wire.Role(found.Role) == wire.RoleLead
	borrowsName := a.shared && a.event.Subagent != "" && isLead
	if found.Reason == "closed" || borrowsName {
		return nil, a.forget()
	}
	if a.shared {
		a.memory.become(found.Team, found.Member, isLead)
	}
	return found, nil
}

func (a *agent) forget() error {
	a.memory.become("", "", false)
	return errNobody
}
