package team

// This file is the one place that says who may do and see what.

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

// Audience is who may call a tool.
type Audience int

// The audiences.
const (
	Anyone       Audience = iota // viewers too
	Participants                 // members, the lead and the operator
	Members                      // members and the lead
	Leads                        // the lead and the operator
	Creators                     // a harness and the operator
	Operators
)

// Effect is what a tool does to a team.
type Effect int

// The effects.
const (
	Reads  Effect = iota
	Speaks        // writes only messages or the caller's own status, which a hold or a pause allows
	Writes
)

// Permit is what the policy needs to know about a tool.
type Permit struct {
	Name   string
	Who    Audience
	Effect Effect
	// EvenIfClosed lets a write through to a closed team.
	EvenIfClosed bool
	// Tidies marks a write that only takes a right away. A program that borrows
	// a member's token may make it during a hold or a pause, to clean up after itself.
	Tidies bool
}

// admits reports whether a kind of token may make the call, when it acts as the lead or when it does not.
func (p Permit) admits(kind wire.TokenKind, asLead bool) bool {
	switch p.Who {
	case Anyone:
		return true
	case Participants:
		return kind != wire.KindViewer
	case Members:
		return kind == wire.KindMember || kind == wire.KindHarness
	case Leads:
		return asLead
	case Creators:
		return kind == wire.KindOperator || kind == wire.KindHarness
	default:
		return kind == wire.KindOperator
	}
}

func (p Permit) check(kind wire.TokenKind, asLead bool) error {
	switch {
	case p.admits(kind, asLead):
		return nil
	case p.Who == Creators:
		return forbid("%s needs the operator's token or a harness token.", p.Name)
	case p.Who == Operators:
		return forbid("Only the operator can call %s. Ask the user.", p.Name)
	case kind == wire.KindViewer:
		return forbid("A viewer token only reads, so it cannot call %s.", p.Name)
	case p.Who == Members:
		return forbid("%s is for a member. Call it with that member's token.", p.Name)
	default:
		return forbid("Only the lead can call %s. Ask the lead with send_message.", p.Name)
	}
}

func forbid(format string, args ...any) error { return fault.New(fault.Forbidden, format, args...) }

// What a token may do, before its team is known.

// isHuman reports whether the token is the user's own. Every other token may be in an agent's hands.
func (t Token) isHuman() bool { return t.Kind == wire.KindOperator }

// MayLead reports whether the token can act as a lead.
func (t Token) MayLead() bool { return t.Lead || t.isHuman() || t.Kind == wire.KindHarness }

// MayCall reports whether the token can call a tool, as one member or another.
func (t Token) MayCall(p Permit) bool { return p.admits(t.Kind, t.MayLead()) }

// CheckCall refuses a tool that the token can never call.
func (t Token) CheckCall(p Permit) error { return p.check(t.Kind, t.MayLead()) }

// CheckAs refuses an `as` from a token that is no member's.
func (t Token) CheckAs(as string) error {
	if as != "" && (t.isHuman() || t.Kind == wire.KindViewer) {
		return t.errNoAs()
	}
	return nil
}

func (t Token) errNoAs() error {
	return forbid("This %s token cannot act as another. Leave out as.", t.Kind)
}

// DefaultAs is whose view a stream or a page shows when the token names nobody.
func (t Token) DefaultAs() string {
	if t.Kind == wire.KindHarness {
		return wire.NameLead
	}
	return ""
}

// CheckIssue refuses to let an agent make any token but a member's.
func (t Token) CheckIssue(kind wire.TokenKind) error {
	if kind != wire.KindMember && !t.isHuman() {
		return forbid("Only the operator makes a %s token. Ask the user.", kind)
	}
	return nil
}

// CheckMetrics refuses to show an agent the figures of the whole server.
func (t Token) CheckMetrics() error {
	if !t.isHuman() && t.Kind != wire.KindViewer {
		return forbid("The metrics need the operator's token or a viewer token.")
	}
	return nil
}

// CheckNotify refuses to let an agent make the server post anything.
func (t Token) CheckNotify() error {
	if !t.isHuman() {
		return forbid("Only the operator can test where alerts are posted.")
	}
	return nil
}

// checkLimits refuses to let an agent touch the budget or the loop brake.
func (t Token) checkLimits(change wire.SettingsChange) error {
	if !t.isHuman() && (change.BudgetUSD != nil || change.BudgetTokens != nil || change.LoopBrake != nil) {
		return forbid("Only the user sets budget_usd, budget_tokens and loop_brake. Leave them out, or ask the user.")
	}
	return nil
}

// checkRunnerSettings refuses to let an agent switch off the check, or choose what the runner may start.
func (t Token) checkRunnerSettings(change wire.SettingsChange) error {
	if !t.isHuman() && (change.MergeQueue != nil || change.Agents != nil) {
		return forbid("Only the user sets merge_queue and agents. Leave them out.")
	}
	return nil
}

// CheckReviewChange refuses to let an agent take the user's review off a task or a team.
func (t Token) CheckReviewChange(from, to string) error {
	if !t.isHuman() && from == wire.NameUser && to != wire.NameUser {
		return forbid("The user reviews this, and only the user can change that. Leave out review.")
	}
	return nil
}

// Controls reports whether the dashboard lets the token change anything.
func (t Token) Controls() bool { return t.isHuman() }

// What an actor may do in its team.

// IsMember is false for the operator and for viewers.
func (a *Actor) IsMember() bool { return a.Role == wire.RoleLead || a.Role == wire.RoleMember }

// Leads is true for the lead and the operator.
func (a *Actor) Leads() bool { return a.Role == wire.RoleLead || a.Role == wire.RoleUser }

// CheckCall refuses a tool that is not for the actor.
func (a *Actor) CheckCall(p Permit) error { return p.check(a.Token.Kind, a.Leads()) }

// CheckWrite refuses a write that the team's being closed, a pause or a hold
// forbids. observing says that a program has borrowed the member's token.
func (a *Actor) CheckWrite(p Permit, observing bool) error {
	if p.Effect == Reads {
		return nil
	}
	if !p.EvenIfClosed {
		if err := a.CheckOpen(); err != nil {
			return err
		}
	}
	if p.Effect == Speaks || observing && p.Tidies {
		return nil
	}
	return a.CheckFree()
}

// CheckOpen refuses a write to a closed team.
func (a *Actor) CheckOpen() error {
	if a.Team.ClosedAt != 0 {
		return fault.New(fault.TeamClosed, "The team %s is closed: it can be read but not changed. Stop work on it.",
			prose.Name(a.Team.Name))
	}
	return nil
}

// CheckFree refuses a member's write during a pause or a hold.
func (a *Actor) CheckFree() error {
	switch {
	case !a.IsMember():
		return nil
	case a.Team.PausedAt != 0:
		return fault.New(fault.TeamPaused,
			"The user has paused the team. End your turn; a steer will tell you when to go on.")
	case a.holds > 0:
		return fault.New(fault.SteerPending, "You are on hold, so nothing was written. "+
			"Read the steer, pass its id in ack, and call again if the write still makes sense.")
	}
	return nil
}

// CheckPolicy refuses a blackboard write that write_policy forbids.
func (a *Actor) CheckPolicy() error {
	if a.Team.WritePolicy == wire.PolicyLeadOnly && !a.Leads() {
		return forbid("Only the lead writes this blackboard (write_policy is lead_only). " +
			"Send it to the lead with send_message.")
	}
	return nil
}

// CheckPause refuses to let an agent pause or resume the team.
func (a *Actor) CheckPause() error {
	if !a.Token.isHuman() {
		return forbid(`Only the user pauses or resumes a team. To stop the members, send_message to "*" with hold: true.`)
	}
	return nil
}

func (a *Actor) checkHold() error {
	if !a.Leads() {
		return forbid(`Only the lead and the user can hold a member. Send it with mode "steer" instead.`)
	}
	return nil
}

func (a *Actor) checkBroadcast() error {
	if !a.Leads() {
		return forbid("Only the lead can send to *. Name one member, or write it on the blackboard.")
	}
	return nil
}

func (a *Actor) checkReplace(original *Message) error {
	if original.senderID != a.ID {
		return forbid("%s is not yours to replace. Send a new message instead.", original.ID)
	}
	return nil
}

// keepUserSteering puts the user back into steer sources that an agent has chosen.
func (t Token) keepUserSteering(sources []wire.Source) (kept []wire.Source, warnings []string) {
	if sources == nil || t.isHuman() || slices.Contains(sources, wire.SourceUser) {
		return sources, nil
	}
	warning := fmt.Sprintf("%q was put back in steer_sources: only the operator can leave it out.", wire.SourceUser)
	return append(slices.Clone(sources), wire.SourceUser), []string{warning}
}

// dropUsersLabel takes off an agent's message a type by which programs know the user's pause, or a permission.
func (a *Actor) dropUsersLabel(m *Message) (warnings []string) {
	if m.Type == wire.TypePermission && m.scope == "" {
		m.Type = ""
		return []string{`message_type "permission" was left out: only the server writes those. To ask the user, call ask.`}
	}
	if !a.IsMember() || m.Type != typePause && m.Type != typeResume {
		return nil
	}
	warning := fmt.Sprintf("message_type %q was left out: only the user pauses or resumes a team.", m.Type)
	m.Type = ""
	return []string{warning}
}

// checkIssueFor refuses an agent a token with which it could ack the user's hold in a member's place.
// A runner needs one to start the member so that it reads the hold, and takes the member's lease first.
func (t Token) checkIssueFor(tx *db.Tx, m *Member) error {
	if t.isHuman() || !isHeldByUser(tx, m.ID) || isLeased(tx, m.ID) {
		return nil
	}
	return forbid("The user has put %s on hold, so it gets no new token until it has acked that. Wait, or ask the user.",
		prose.Name(m.Name))
}

// takesAnswerOnlyFromUser reports whether a teammate's reply is no answer to m. The lead
// sees what is asked of the user, and must not be able to decide it.
func (m *Message) takesAnswerOnlyFromUser() bool { return m.To == wire.NameUser }

// What an actor may see. Everyone in a team sees its members, tasks and blackboard.

// SeesAlerts is true for those who see all messages, which alerts quote.
func (a *Actor) SeesAlerts() bool { return a.SeesAllMessages() }

// CheckAlerts refuses to list alerts for a member.
func (a *Actor) CheckAlerts() error {
	if !a.SeesAlerts() {
		return forbid("Alerts are for the user, viewers and the lead. team_status shows you the team.")
	}
	return nil
}

// SeesActivity is true for the lead and the operator. An agent's commands and words may show any file of the user's.
func (a *Actor) SeesActivity() bool { return a.Leads() }

// SeesAllMessages is true for the lead, the operator and viewers. A member sees what it sent and received.
func (a *Actor) SeesAllMessages() bool { return a.Role != wire.RoleMember }

// visibleMessage is the SQL condition that the actor sees the message m. It expects the actor's id as $2.
func (a *Actor) visibleMessage() string {
	if a.SeesAllMessages() {
		return `CAST($2 AS BIGINT) >= 0`
	}
	return `(m.sender_id = $2 OR EXISTS (SELECT 1 FROM receipts WHERE member_id = $2 AND message = m.number))`
}

// MaySeeInstructions reports whether the actor may read a member's instructions: a member reads only its own.
func (a *Actor) MaySeeInstructions(m *Member) bool { return a.Role != wire.RoleMember || a.ID == m.ID }

// CheckReadsAllMessages refuses to list everyone's messages for a member.
func (a *Actor) CheckReadsAllMessages() error {
	if !a.SeesAllMessages() {
		return forbid(`Only the lead reads everyone's messages. show "all" lists yours.`)
	}
	return nil
}

// MaySeeChange reports whether the actor may be shown a change: one about a message only if it sees the message.
func (a *Actor) MaySeeChange(tx *db.Tx, c *watch.Change) bool {
	if c.Topic() != watch.Message || a.SeesAllMessages() || c.MemberID == a.ID {
		return true
	}
	return tx.Int(`SELECT 1 FROM messages m WHERE m.team_id = $1 AND m.number = $3 AND `+a.visibleMessage(),
		a.Team.ID, a.ID, c.Number) == 1
}

// seesToken reports whether the actor may list and revoke a token: an agent only those of its team's members.
func (a *Actor) seesToken(t Token) bool { return t.Team == a.Team.ID && t.Member != 0 }

// seesTeam reports whether a team exists as far as the token can tell. List makes the same choice in SQL.
func (t Token) seesTeam(team *Team) bool {
	switch {
	case t.Team != 0:
		return team.ID == t.Team
	case t.Kind == wire.KindHarness:
		return team.Creator == t.ID
	default:
		return true
	}
}
