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
)

// Founding is a team that has been checked, and is yet to be stored.
type Founding struct {
	Team     *Team
	Warnings []string

	token   Token
	args    wire.TeamCreateArgs
	members []newcomer       // the lead first
	ahead   []wire.NewMember // all of them, if they have been stored ahead
}

// Found checks the arguments for a new team. That needs no transaction.
func Found(token Token, args wire.TeamCreateArgs) (*Founding, error) {
	t, warnings, err := newTeam(token, args)
	if err != nil {
		return nil, err
	}
	profiles := leadFirst(cmp.Or(args.Lead, wire.NameLead), args.Members)
	profiles[0].Agent = cmp.Or(args.LeadAgent, profiles[0].Agent)
	if err := t.checkSize(len(profiles)); err != nil {
		return nil, err
	}
	members, err := admit(profiles, wire.RoleLead, newNameSet())
	if err != nil {
		return nil, err
	}
	return &Founding{Team: t, Warnings: warnings, token: token, args: args, members: members}, nil
}

// Create stores the team, and returns its members with their tokens, the lead first.
func (f *Founding) Create(tx *db.Tx) (members []wire.NewMember, err error) {
	if err := checkOpenTeams(tx, f.token); err != nil {
		return nil, err
	}
	if f.ahead != nil {
		members, err = f.adopt(tx)
	} else {
		members, err = f.insertAll(tx)
	}
	if err != nil {
		return nil, err
	}
	return members, changeWorkflow(tx, f.token, f.Team, f.args.SettingsChange)
}

func (f *Founding) insertAll(tx *db.Tx) ([]wire.NewMember, error) {
	f.Team.ID = tx.NextID("teams")
	if err := insertTeam(tx, f.Team, f.args.Prompt); err != nil {
		return nil, err
	}
	creator := f.insertUser(tx)
	return insertMembers(tx, creator, f.members, f.lastRev()), nil
}

// lastRev is the end of the new team's log, which has a change for the team and one for each member.
func (f *Founding) lastRev() int64 { return 1 + int64(len(f.members)) }

// insertUser stores the user's row, and returns whom the log is to credit with the members.
func (f *Founding) insertUser(tx *db.Tx) (creator *Actor) {
	user := &Actor{Token: f.token, Team: f.Team, Member: Member{Name: wire.NameUser, Role: wire.RoleUser}}
	row := newcomer{wire.Profile{Name: wire.NameUser}, wire.RoleUser}.row(tx, user, f.lastRev())
	user.ID = tx.Insert(`INSERT INTO `+memberColumns+` VALUES `+db.ValueRows(1, len(row))+` RETURNING id`, row...)
	// That must not be the user if an agent chose them.
	if !f.token.isHuman() {
		return Server(f.Team)
	}
	return user
}

func checkOpenTeams(tx *db.Tx, token Token) error {
	const countOpen = `SELECT count(*) FROM teams WHERE creator = $1 AND closed_at = 0`
	if token.Kind == wire.KindHarness && tx.Int(countOpen, token.ID) >= wire.MaxOpenTeams {
		const tooMany = "This token has %d open teams, which is the limit. Close some with team_delete."
		return fault.New(fault.TooMany, tooMany, wire.MaxOpenTeams).With("limit", wire.MaxOpenTeams)
	}
	return nil
}

// newTeam checks the arguments, and returns the team that is to be stored.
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

// insertTeam stores a team under its ID. A closed team gives up its name for it.
func insertTeam(tx *db.Tx, t *Team, prompt string) error {
	if old := byName(tx, t.Name); old != nil {
		if old.ClosedAt == 0 {
			return fault.New(fault.AlreadyExists,
				"A team %s is already open. Choose another name, or close it with team_delete.", prose.Name(old.Name))
		}
		tx.Exec(`UPDATE teams SET handle = $2, handle_key = $3 WHERE id = $1`, old.ID, old.Handle(), Fold(old.Handle()))
	}
	tx.Exec(`INSERT INTO teams (id, uid, name, handle, handle_key, creator, created_at,
			write_policy, max_members, offline_after, stall_after, steer_sources, prompt)
		VALUES ($1, $2, $3, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		t.ID, t.UID, t.Name, Fold(t.Name), t.Creator, tx.Now,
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
