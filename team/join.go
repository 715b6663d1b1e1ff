package team

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

const maxSkill = 1024 // bytes

// Join adds members to a running team, gives each its first message, and tells the others.
func Join(tx *db.Tx, a *Actor, args wire.TeamAddMemberArgs) ([]wire.NewMember, error) {
	if err := cmp.Or(CheckText("prompt", args.Prompt), CheckText("notify", args.Notify)); err != nil {
		return nil, err
	}
	profiles := append([]wire.Profile{args.Profile}, args.More...)
	a.ReloadTeam(tx)
	if err := checkMaxMembers(tx, a.Team, len(profiles)); err != nil {
		return nil, err
	}
	// Those who are there already are told first, so that the new members are not.
	if args.Notify != "" {
		announce(tx, a, args.Notify)
	}
	names := newNameSet(db.Column[string](tx, `SELECT name FROM members WHERE team_id = $1 AND`+isCurrent, a.Team.ID)...)
	var added []wire.NewMember
	for _, profile := range profiles {
		m, err := addMember(tx, a, profile, wire.RoleMember, names)
		if err != nil {
			return nil, err
		}
		added = append(added, withFirstToken(tx, a.Team, m))
		if args.Prompt == "" {
			continue
		}
		first := wire.Message{To: m.Name, Mode: wire.ModeFollowup, Body: args.Prompt}
		_, _, err = Send(tx, a, &Message{Message: first})
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// Remove takes a member off the team. That has consequences.
func Remove(tx *db.Tx, a *Actor, name string) (*Member, error) {
	m, err := FindMember(tx, a.Team.ID, name)
	if err != nil {
		return nil, err
	}
	if m.Role != wire.RoleMember {
		return nil, fault.Invalid("The %s cannot be removed. To end the team's work, call team_finish.", m.Role)
	}
	SetStatus(tx, a, m, wire.MemberRemoved, m.Note)
	return m, nil
}

// checkMaxMembers refuses to let the team grow past max_members.
func checkMaxMembers(tx *db.Tx, t *Team, more int) error {
	have := tx.Int(`SELECT count(*) FROM members WHERE team_id = $1 AND`+isCurrent, t.ID)
	if int(have)+more > t.MaxMembers {
		return fault.New(fault.TooMany,
			"This team may have %d members, the lead included. Remove one, or raise max_members.", t.MaxMembers)
	}
	return nil
}

// checkProfile returns a profile as it is to be stored.
func checkProfile(p wire.Profile, role wire.Role) (wire.Profile, error) {
	name, err := checkName("member", p.Name)
	if err != nil {
		return p, err
	}
	if Fold(name) == wire.NameLead && role != wire.RoleLead {
		return p, fault.New(fault.AlreadyExists, "The name lead always means the team's lead. Choose another.")
	}
	for _, skill := range p.Skills {
		if err := CheckLabel("a skill", skill, maxSkill); err != nil {
			return p, err
		}
	}
	p.Name = name
	return p, cmp.Or(
		CheckLabel("agent", p.Agent, maxLabel),
		CheckText("instructions", p.Instructions),
		CheckText("skills", strings.Join(p.Skills, "\n")))
}

// addMember stores a member, and adds its name to those that the team has.
func addMember(tx *db.Tx, a *Actor, p wire.Profile, role wire.Role, names *nameSet) (*Member, error) {
	p, err := checkProfile(p, role)
	if err != nil {
		return nil, err
	}
	if err := claimName(tx, a.Team, p.Name, names); err != nil {
		return nil, err
	}
	m := &Member{Name: p.Name, Role: role, Status: wire.MemberStarting, JoinedRev: watch.Head(tx, a.Team.ID).Rev + 1}
	m.ID = insertMember(tx, a, p, role, m.JoinedRev)
	return m, nil
}

// claimName refuses a name that is taken, or looks like one that is. A removed member gives up its name.
// It keeps its row, so the new member inherits nothing: no message, task, token or idempotency key.
func claimName(tx *db.Tx, t *Team, name string, names *nameSet) error {
	old := memberNamed(tx, t.ID, name)
	if old != nil && old.Status != wire.MemberRemoved {
		return fault.New(fault.AlreadyExists, "This team already has a member %s. Choose another name.",
			prose.Name(old.Name))
	}
	if other := names.lookAlike(name); other != "" {
		return fault.New(fault.AlreadyExists, "The name %+q looks like that of the member %s. Choose another name.",
			name, prose.Name(other))
	}
	if old != nil {
		// Keys are unique, and no name folds to one with capitals.
		tx.Exec(`UPDATE members SET superseded = TRUE, name_key = $2 WHERE id = $1`,
			old.ID, "SUPERSEDED "+strconv.FormatInt(old.ID, 10))
	}
	names.add(name)
	return nil
}

func insertMember(tx *db.Tx, a *Actor, p wire.Profile, role wire.Role, joinedRev int64) int64 {
	return tx.Insert(`INSERT INTO members (team_id, name, name_key, role, status, joined_rev, expected_at,
			actor, author, changed_at, lifecycle, agent, skills, instructions)
		VALUES ($1, $2, $3, $4, 'starting', $5, $6, $7, $8, $6, $9, $10, $11, $12) RETURNING id`,
		a.Team.ID, p.Name, Fold(p.Name), role, joinedRev, tx.Now,
		a.ID, a.Name, cmp.Or(p.Lifecycle, wire.Persistent), p.Agent, strings.Join(p.Skills, "\n"), p.Instructions)
}

func withFirstToken(tx *db.Tx, t *Team, m *Member) wire.NewMember {
	credential := Issue(tx, Token{Kind: wire.KindMember, Team: t.ID, Member: m.ID}, "")
	return wire.NewMember{Name: m.Name, Role: m.Role, Credential: credential}
}
