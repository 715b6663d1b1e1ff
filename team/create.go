package team

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

// CreateWithMembers makes a team, and returns its members with their tokens, the lead first.
func CreateWithMembers(tx *db.Tx, token Token, args wire.TeamCreateArgs) (
	t *Team, members []wire.NewMember, warnings []string, err error,
) {
	t, warnings, err = newTeam(token, args)
	if err != nil {
		return nil, nil, nil, err
	}
	if err := checkOpenTeams(tx, token); err != nil {
		return nil, nil, nil, err
	}
	if err := insertTeam(tx, t, args.Prompt); err != nil {
		return nil, nil, nil, err
	}
	profiles := leadFirst(cmp.Or(args.Lead, wire.NameLead), args.Members)
	profiles[0].Agent = cmp.Or(args.LeadAgent, profiles[0].Agent)
	if err := checkMaxMembers(tx, t, len(profiles)); err != nil {
		return nil, nil, nil, err
	}

	user := &Actor{Token: token, Team: t, Member: Member{Name: wire.NameUser, Role: wire.RoleUser}}
	row := newcomer{wire.Profile{Name: wire.NameUser}, wire.RoleUser}.row(tx, user, 0)
	user.ID = tx.Insert(`INSERT INTO `+memberColumns+` VALUES `+db.ValueRows(1, len(row))+` RETURNING id`, row...)
	// The log must not credit the user with members that an agent chose.
	creator := Server(t)
	if token.isHuman() {
		creator = user
	}
	admitted, err := admit(tx, t, profiles, wire.RoleLead, newNameSet())
	if err != nil {
		return nil, nil, nil, err
	}
	members = insertMembers(tx, creator, admitted)
	tx.Exec(`UPDATE members SET joined_rev = $2 WHERE id = $1`, user.ID, watch.Head(tx, t.ID).Rev)
	return t, members, warnings, changeWorkflow(tx, token, t, args.SettingsChange)
}

// newTeam checks the arguments, and returns the team that is to be stored.
func checkOpenTeams(tx *db.Tx, token Token) error {
	const countOpen = `SELECT count(*) FROM teams WHERE creator = $1 AND closed_at = 0`
	if token.Kind == wire.KindHarness && tx.Int(countOpen, token.ID) >= wire.MaxOpenTeams {
		const tooMany = "This token has %d open teams, which is the limit. Close some with team_delete."
		return fault.New(fault.TooMany, tooMany, wire.MaxOpenTeams).With("limit", wire.MaxOpenTeams)
	}
	return nil
}

func newTeam(token Token, args wire.TeamCreateArgs) (t *Team, warnings []string, err error) {
	name, err := checkName("team", args.Name)
	if err != nil {
		return nil, nil, err
	}
	if numberedName().MatchString(Fold(name)) {
		return nil, nil, fault.Invalid("A name that ends in ~ and a number is kept for closed teams. Choose another.")
	}
	if err := CheckText("prompt", args.Prompt); err != nil {
		return nil, nil, err
	}
	t = &Team{UID: strings.ToLower(rand.Text()[:8]), Name: name, Creator: token.ID, Settings: defaultSettings}
	warnings, err = t.apply(token, args.SettingsChange)
	return t, warnings, err
}

// insertTeam stores a team and sets its ID. A closed team gives up its name for it.
func insertTeam(tx *db.Tx, t *Team, prompt string) error {
	if old := byName(tx, t.Name); old != nil {
		if old.ClosedAt == 0 {
			return fault.New(fault.AlreadyExists,
				"A team %s is already open. Choose another name, or close it with team_delete.", prose.Name(old.Name))
		}
		tx.Exec(`UPDATE teams SET handle = $2, handle_key = $3 WHERE id = $1`, old.ID, old.Handle(), Fold(old.Handle()))
	}
	t.ID = tx.Insert(`INSERT INTO teams (uid, name, handle, handle_key, creator, created_at,
			write_policy, max_members, offline_after, stall_after, steer_sources, prompt)
		VALUES ($1, $2, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		t.UID, t.Name, Fold(t.Name), t.Creator, tx.Now,
		t.WritePolicy, t.MaxMembers, t.OfflineAfter.Milliseconds(), t.StallAfter.Milliseconds(), t.sources, prompt)
	saveLimits(tx, t)
	tx.ListChanged(t.ID)
	return nil
}

// leadFirst puts the lead before the members. It may be listed among them, to give it instructions.
func leadFirst(leadName string, members []wire.Profile) []wire.Profile {
	at := slices.IndexFunc(members, func(p wire.Profile) bool { return Fold(p.Name) == Fold(leadName) })
	if at < 0 {
		return slices.Concat([]wire.Profile{{Name: leadName}}, members)
	}
	return slices.Concat(members[at:at+1], members[:at], members[at+1:])
}
