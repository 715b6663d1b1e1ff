package team

import (
	"cmp"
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
	if err := checkMore(profiles, args.Prompt); err != nil {
		return nil, err
	}
	a.ReloadTeam(tx)
	present := db.Column[string](tx, `SELECT name FROM members WHERE team_id = $1 AND`+isCurrent, a.Team.ID)
	if err := a.Team.checkSize(len(present) + len(profiles)); err != nil {
		return nil, err
	}
	// Those who are there already are told first, so that the new members are not.
	if args.Notify != "" {
		announce(tx, a, args.Notify)
	}
	members, err := admit(profiles, wire.RoleMember, newNameSet(present...))
	if err != nil {
		return nil, err
	}
	supersede(tx, a.Team, members)
	joinedRev := watch.Head(tx, a.Team.ID).Rev + int64(len(members))
	added := insertMembers(tx, a, members, joinedRev)
	if args.Prompt == "" {
		return added, nil
	}
	for _, m := range added {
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

// checkMore refuses more members than one transaction should add.
func checkMore(profiles []wire.Profile, prompt string) error {
	if len(profiles) == 1 {
		return nil
	}
	if len(profiles) > 1+wire.MaxMoreMembers {
		return fault.New(fault.TooMany, "more has at most %d members. Split the call.", wire.MaxMoreMembers)
	}
	bytes := 0
	for _, p := range profiles {
		bytes += textSize(p) + len(prompt)
	}
	if bytes > wire.MaxMoreBytes {
		const tooLarge = "The members of one call have at most 1 MiB of instructions, skills and prompts. Split the call."
		return fault.New(fault.TooLarge, tooLarge).With("limit", wire.MaxMoreBytes)
	}
	return nil
}

func textSize(p wire.Profile) int { return len(p.Instructions) + len(strings.Join(p.Skills, "\n")) }

// checkSize refuses to let the team grow past max_members.
func (t *Team) checkSize(members int) error {
	if members > t.MaxMembers {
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

// newcomer is a member that is about to be stored.
type newcomer struct {
	wire.Profile
	role wire.Role
}

// admit checks profiles, and adds their names to those that the team has. The first gets firstRole.
func admit(profiles []wire.Profile, firstRole wire.Role, names *nameSet) ([]newcomer, error) {
	var admitted []newcomer
	role := firstRole
	for _, given := range profiles {
		p, err := checkProfile(given, role)
		if err != nil {
			return nil, err
		}
		if err := names.claim(p.Name); err != nil {
			return nil, err
		}
		admitted = append(admitted, newcomer{p, role})
		role = wire.RoleMember
	}
	return admitted, nil
}

// supersede makes removed members give up the newcomers' names. They keep their rows, so a new
// member inherits nothing: no message, task, token or idempotency key.
func supersede(tx *db.Tx, t *Team, newcomers []newcomer) {
	var keys []string
	for _, n := range newcomers {
		keys = append(keys, Fold(n.Name))
	}
	// Keys are unique, and no name folds to one with capitals.
	tx.Exec(`UPDATE members SET superseded = TRUE, name_key = 'SUPERSEDED ' || CAST(id AS TEXT)
		WHERE team_id = $1 AND status = 'removed' AND name_key`+tx.AmongTexts("$2"), t.ID, db.Texts(keys))
}

// claim adds a name, unless it is taken or looks like one that is.
func (s *nameSet) claim(name string) error {
	if old := s.byKey[Fold(name)]; old != "" {
		return fault.New(fault.AlreadyExists, "This team already has a member %s. Choose another name.", prose.Name(old))
	}
	if other := s.lookAlike(name); other != "" {
		return fault.New(fault.AlreadyExists, "The name %+q looks like that of the member %s. Choose another name.",
			name, prose.Name(other))
	}
	s.add(name)
	return nil
}

const memberColumns = `members (team_id, name, name_key, role, status, joined_rev, expected_at,
	actor, author, changed_at, lifecycle, agent, skills, instructions)`

func (n newcomer) row(tx *db.Tx, a *Actor, joinedRev int64) []any {
	return []any{a.Team.ID, n.Name, Fold(n.Name), n.role, wire.MemberStarting, joinedRev, tx.Now,
		a.ID, a.Name, tx.Now, cmp.Or(n.Lifecycle, wire.Persistent), n.Agent, strings.Join(n.Skills, "\n"), n.Instructions}
}

// insertMembers stores members, each with a token. They all join at one revision, so that none is news to another.
func insertMembers(tx *db.Tx, a *Actor, members []newcomer, joinedRev int64) []wire.NewMember {
	before := tx.Int(`SELECT max(id) FROM members WHERE team_id = $1`, a.Team.ID)
	var rows [][]any
	for _, m := range members {
		rows = append(rows, m.row(tx, a, joinedRev))
	}
	tx.InsertRows(memberColumns, rows)

	added := make([]wire.NewMember, len(members))
	for i, credential := range issueToMembersAfter(tx, a.Team.ID, before) {
		added[i] = wire.NewMember{Name: members[i].Name, Role: members[i].role, Credential: credential}
	}
	return added
}
