package team

import (
	"time"

	"github.com/teamboard/teamboard/api/wire"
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
	Unread    int  // undelivered followups
	Steers    int  // unconsumed
	HasReads  bool // some of its reads are stored
	holds     int
	steerList []Steer // nil until Steers is asked for it
}

// Server is the actor of what the server does by itself.
func Server(t *Team) *Actor { return &Actor{Team: t, Member: Member{Name: wire.NameSystem}} }

// Resolve returns who a token is, given a call's team and as.
func Resolve(tx *db.Tx, token Token, teamName, as string) (*Actor, error) {
	t, err := Find(tx, token, teamName)
	if err != nil {
		return nil, err
	}
	m, err := memberBehind(tx, token, t, as)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return nil, errBadToken()
	}
	a := &Actor{Member: *m, Token: token, Team: t}
	if token.Kind != wire.KindHarness && !a.Is("", as) {
		return nil, token.errNoAs()
	}
	return a, nil
}

// memberBehind returns the member that a token acts as, or nil if its row is gone.
func memberBehind(tx *db.Tx, token Token, t *Team, as string) (*Member, error) {
	switch token.Kind {
	case wire.KindOperator:
		return memberNamed(tx, t.ID, wire.NameUser), nil
	case wire.KindMember:
		return GetMember(tx, token.Member), nil
	case wire.KindViewer:
		return &Member{}, nil
	}
	if as == "" {
		const advice = `This is a harness token, so pass as: your own member name, or "lead" if you are the lead.`
		return nil, fault.Invalid(advice).With("missing", "as")
	}
	m, err := FindMember(tx, t.ID, as)
	if err != nil {
		return nil, err
	}
	if m.Role == wire.RoleUser {
		return nil, forbid("Only the operator's token speaks as the user. Pass your own member name in as.")
	}
	return m, nil
}

// Is reports whether a call's team and as, either of which may be "", name this member.
func (a *Actor) Is(teamName, as string) bool {
	if teamName != "" && !a.Team.isCalled(teamName) {
		return false
	}
	if as == "" {
		return true
	}
	key := Fold(as)
	return a.IsMember() && (key == Fold(a.Name) || key == wire.NameLead && a.Role == wire.RoleLead)
}

const selectActorState = `SELECT t.closed_at, t.paused_at, t.write_policy, t.offline_after, l.rev, l.tag,
		t.finished_at, t.merge_queue, EXISTS (SELECT 1 FROM reads WHERE member_id = $2),
		coalesce(m.status, ''), coalesce(m.offline, FALSE),
		coalesce(i.unread, 0), coalesce(i.steers, 0), coalesce(i.holds, 0),
		coalesce((SELECT revoked FROM tokens WHERE id = $3), FALSE)
	FROM teams t
	JOIN log l ON l.team_id = $1 AND l.rev = (SELECT rev FROM log WHERE team_id = $1 ORDER BY rev DESC LIMIT 1)
	LEFT JOIN members m ON m.id = $2
	LEFT JOIN inboxes i ON i.member_id = $2
	WHERE t.id = $1`

// Refresh reads, in one query, all that a call depends on and that may change.
// It refuses a revoked token.
func (a *Actor) Refresh(tx *db.Tx) error {
	t := a.Team
	var revoked bool
	var offlineAfter int64
	found := tx.Row(selectActorState, t.ID, a.ID, a.Token.ID).Scan(
		&t.ClosedAt, &t.PausedAt, &t.WritePolicy, &offlineAfter, &a.Head.Rev, &a.Head.Tag,
		&t.FinishedAt, &t.MergeQueue, &a.HasReads,
		&a.Status, &a.Offline, &a.Unread, &a.Steers, &a.holds, &revoked)
	t.OfflineAfter = time.Duration(offlineAfter) * time.Millisecond
	a.steerList = nil

	switch {
	case revoked, !found && a.Token.Team != 0:
		return errBadToken()
	case !found:
		return fault.New(fault.NotFound, "The team %s has been purged.", prose.Name(t.Name))
	}
	return nil
}

// ReloadTeam reads the rest of the team's settings, which few calls need.
func (a *Actor) ReloadTeam(tx *db.Tx) {
	stored := Get(tx, a.Team.ID)
	if stored == nil {
		return
	}
	stored.hasConsequences = a.Team.hasConsequences
	*a.Team = *stored
}

// ActFor returns a member of the operator's team as an actor, for a runner that claims a task in its name.
func (a *Actor) ActFor(tx *db.Tx, name string) (*Actor, error) {
	m, err := FindCurrent(tx, a.Team.ID, name)
	if err != nil {
		return nil, err
	}
	if m.Role == wire.RoleUser {
		return nil, fault.Invalid("The user is no member. Name one.")
	}
	return &Actor{Member: *m, Token: a.Token, Team: a.Team, Head: a.Head}, nil
}

// ComeBack ends the actor's being offline. That has consequences.
func (a *Actor) ComeBack(tx *db.Tx) { setOffline(tx, a, a.ID, false) }
