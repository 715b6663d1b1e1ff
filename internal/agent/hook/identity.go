package hook

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/agent/harness"
)

// errNobody ends an event in silence: the agent is on no team, or it is unclear who it is.
var errNobody = errors.New("the agent is no known member")

// identify points the client at the member that the agent acts for.
func (a *agent) identify(ctx context.Context) error {
	who, err := a.client.Whoami(ctx)
	if err != nil {
		return err
	}
	subagent := a.event.Subagent != ""
	switch {
	case who.Kind == "member":
		a.assistant = subagent
		return nil
	case who.Kind != "harness" || a.Harness.HidesSubagents:
		return errNobody
	}
	a.shared = true
	a.learn()
	if subagent {
		a.client.As = "" // TEAMBOARD_AS names the agent that the user started
	}
	a.client.Team, a.client.As = cmp.Or(a.memory.Team, a.client.Team), cmp.Or(a.memory.As, a.client.As)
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
	m, args := a.memory, a.event.Arguments
	if tool == "team_create" {
		if a.event.Subagent == "" && a.event.Name == "PostToolUse" { // so it has succeeded
			m.Team, m.As, m.Lead = args.text("name"), "lead", true
		}
		return
	}
	team, as := cmp.Or(args.text("team"), m.Team), args.text("as")
	// A lead that makes a call in a member's name is still the lead, and a call that fails says less than one that did not.
	if as == "" || m.As != "" && a.event.Name != "PostToolUse" || m.Lead && (m.Team == "" || harness.SameName(team, m.Team)) {
		return
	}
	m.Team, m.As, m.Lead = team, as, false
}

// peek looks at what is waiting for the member, and checks that it is this agent's.
func (a *agent) peek(ctx context.Context, req client.PeekRequest) (*client.PeekResult, error) {
	found, err := a.client.Peek(ctx, req)
	refusal, refused := errors.AsType[*client.Error](err)
	switch {
	case refused && (refusal.Code == "not_found" || refusal.Code == "team_closed"):
	case err != nil:
		return nil, err
	case found.Reason == "closed":
	case a.shared && a.event.Subagent != "" && found.Role == "lead": // a subagent that borrowed the name
	default:
		if a.shared {
			a.memory.Team, a.memory.As, a.memory.Lead = found.Team, found.Member, found.Role == "lead"
		}
		return found, nil
	}
	a.memory.Team, a.memory.As, a.memory.Lead = "", "", false
	return nil, errNobody
}
