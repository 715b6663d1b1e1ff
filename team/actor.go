package team

import (
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

// Actor is who makes a call, in which team. The operator is the team's row for
// the user; a viewer and the server are nobody, with the id 0.
type Actor struct {
	Member
	Token Token
	Team  *Team

	// As of the last Refresh:
	Head      watch.Position
	Unread    int // undelivered followups
	Steers    int // unconsumed
	holds     int
	steerList []Steer // once asked for
}

// Server is the actor of what the server does by itself.
func Server(t *Team) *Actor { return &Actor{Team: t, Member: Member{Name: System}} }

// Resolve returns who a token is, given a call's team and as.
func Resolve(tx *db.Tx, token Token, teamName, as string) (*Actor, error) {
	t, err := Find(tx, token, teamName)
	if err != nil {
		return nil, err
	}
	m := &Member{}
	switch token.Kind {
	case KindOperator:
		m = memberNamed(tx, t.ID, User)
	case KindMember:
		m = GetMember(tx, token.Member)
	case KindHarness:
		if as == "" {
			return nil, fault.Invalid(`This is a harness token, so pass as: your own member name, or "lead" if you are the lead.`).With("missing", "as")
		}
		if m, err = FindMember(tx, t.ID, as); err != nil {
			return nil, err
		}
		if m.Role == RoleUser {
			return nil, fault.New(fault.Forbidden, "Only the operator's token speaks as the user. Pass your own member name in as.")
		}
	}
	if m == nil {
		return nil, errBadToken()
	}
	a := &Actor{Member: *m, Token: token, Team: t}
	if token.Kind != KindHarness && as != "" && !a.Is("", as) {
		return nil, ErrNoAs(token)
	}
	return a, nil
}

// ErrNoAs refuses an `as` that the token may not use.
func ErrNoAs(token Token) error {
	return fault.New(fault.Forbidden, "This %s token cannot act as another. Leave out as.", token.Kind)
}

// Is reports whether a call's team and as, either of which may be "", name this member.
func (a *Actor) Is(teamName, as string) bool {
	return (teamName == "" || a.Team.isCalled(teamName)) &&
		(as == "" || a.IsMember() && (Fold(as) == Fold(a.Name) || Fold(as) == Lead && a.Role == RoleLead))
}

// IsMember is false for the operator and for viewers.
func (a *Actor) IsMember() bool { return a.Role == RoleLead || a.Role == RoleMember }

// Leads is true for the lead and the operator.
func (a *Actor) Leads() bool { return a.Role == RoleLead || a.Role == RoleUser }

// Refresh reads, in one query, all that a call depends on and that may change.
// It refuses a revoked token.
func (a *Actor) Refresh(tx *db.Tx) error {
	t := a.Team
	var revoked bool
	var offlineAfter time.Duration
	found := tx.Row(`SELECT t.closed_at, t.paused_at, t.write_policy, t.offline_after, l.rev, l.tag,
			coalesce(m.status, ''), coalesce(m.offline, FALSE), coalesce(m.unread, 0), coalesce(m.steers, 0), coalesce(m.holds, 0),
			coalesce((SELECT revoked FROM tokens WHERE id = $3), FALSE)
		FROM teams t JOIN log l ON l.team_id = $1 AND l.rev = (SELECT rev FROM log WHERE team_id = $1 ORDER BY rev DESC LIMIT 1)
		LEFT JOIN members m ON m.id = $2 WHERE t.id = $1`, t.ID, a.ID, a.Token.ID).
		Scan(&t.ClosedAt, &t.PausedAt, &t.WritePolicy, &offlineAfter, &a.Head.Rev, &a.Head.Tag, &a.Status, &a.Offline, &a.Unread, &a.Steers, &a.holds, &revoked)
	t.OfflineAfter, a.steerList = offlineAfter*time.Millisecond, nil
	switch {
	case revoked || !found && a.Token.Team != 0:
		return errBadToken()
	case !found:
		return fault.New(fault.NotFound, "The team %s has been purged.", prose.Name(t.Name))
	}
	return nil
}

// ReloadTeam reads the rest of the team's settings, which few calls need.
func (a *Actor) ReloadTeam(tx *db.Tx) {
	if t := Get(tx, a.Team.ID); t != nil {
		*a.Team = *t
	}
}

// CheckOpen refuses a write to a closed team.
func (a *Actor) CheckOpen() error {
	if a.Team.ClosedAt != 0 {
		return fault.New(fault.TeamClosed, "The team %s is closed: it can be read but not changed. Stop work on it.", prose.Name(a.Team.Name))
	}
	return nil
}

// CheckFree refuses a member's write during a pause or a hold.
func (a *Actor) CheckFree() error {
	switch {
	case !a.IsMember():
	case a.Team.PausedAt != 0:
		return fault.New(fault.TeamPaused, "The user has paused the team. End your turn; a steer will tell you when to go on.")
	case a.holds > 0:
		return fault.New(fault.SteerPending, "You are on hold, so nothing was written. Read the steer, pass its id in ack, and call again if the write still makes sense.")
	}
	return nil
}

// CheckPolicy refuses a blackboard write that write_policy forbids.
func (a *Actor) CheckPolicy() error {
	if a.Team.WritePolicy == policyLeadOnly && !a.Leads() {
		return fault.New(fault.Forbidden, "Only the lead writes this blackboard (write_policy is lead_only). Send it to the lead with send_message.")
	}
	return nil
}

// ComeBack ends the actor's being offline.
func (a *Actor) ComeBack(tx *db.Tx) {
	setOffline(tx, a, a.ID, false)
	Settle(tx, a.Team)
}
