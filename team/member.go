package team

import (
	"cmp"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/watch"
)

// Roles. Each team has a row for the human, which no list of members shows.
const (
	RoleLead   = "lead"
	RoleMember = "member"
	RoleUser   = "user"
)

// Statuses.
const (
	Starting = "starting"
	Idle     = "idle"
	Busy     = "busy"
	Blocked  = "blocked"
	Done     = "done"
	Failed   = "failed"
	Removed  = "removed"
	// Offline is a presence, and a way of being settled.
	Offline = "offline"
)

const ephemeral = "ephemeral"

// Member is a member as it is stored, but for its instructions.
type Member struct {
	ID         int64
	Name       string
	Role       string
	Status     string
	Note       string
	Agent      string
	Lifecycle  string
	Offline    bool
	Queued     int // undelivered messages of any mode
	JoinedRev  int64
	expectedAt db.Time
	lastSeen   db.Time
	inboxBytes int
}

// Settled returns "done", "failed", "removed" or "offline", or "" while more is expected of the member.
func (m *Member) Settled() string {
	switch {
	case m.Status == Done || m.Status == Failed || m.Status == Removed:
		return m.Status
	case m.Offline:
		return Offline
	}
	return ""
}

const selectMembers = `SELECT id, name, role, status, note, agent, lifecycle, offline, queued, joined_rev, expected_at, queued_bytes,
	coalesce((SELECT last_seen FROM sightings WHERE member_id = members.id), 0) FROM members `

func scanMember(row db.Row) *Member {
	var m Member
	if !row.Scan(&m.ID, &m.Name, &m.Role, &m.Status, &m.Note, &m.Agent, &m.Lifecycle, &m.Offline, &m.Queued, &m.JoinedRev, &m.expectedAt, &m.inboxBytes, &m.lastSeen) {
		return nil
	}
	return &m
}

// GetMember returns a member, or nil.
func GetMember(tx *db.Tx, id int64) *Member {
	return scanMember(tx.Row(selectMembers+`WHERE id = $1`, id))
}

func memberNamed(tx *db.Tx, team int64, name string) *Member {
	if key := Fold(name); key != Lead {
		return scanMember(tx.Row(selectMembers+`WHERE team_id = $1 AND name_key = $2`, team, key))
	}
	return scanMember(tx.Row(selectMembers+`WHERE team_id = $1 AND role = 'lead'`, team))
}

// FindMember returns the member with a name, which may be a removed one, "lead" or "user".
func FindMember(tx *db.Tx, team int64, name string) (*Member, error) {
	if m := memberNamed(tx, team, name); m != nil {
		return m, nil
	}
	names := db.Column[string](tx, `SELECT name FROM members WHERE team_id = $1 AND role <> 'user' AND status <> 'removed' ORDER BY id LIMIT 1000`, team)
	return nil, fault.New(fault.NotFound, "This team has no member %s. Its members are %s.", prose.Name(name), prose.List(prose.Names(names), 8)).Suggest(tidy(name), names)
}

// FindCurrent is FindMember that refuses a removed member.
func FindCurrent(tx *db.Tx, team int64, name string) (*Member, error) {
	m, err := FindMember(tx, team, name)
	if err == nil && m.Status == Removed {
		return nil, fault.New(fault.NotFound, "%s was removed from this team. team_status lists the members.", prose.Name(m.Name))
	}
	return m, err
}

// Members returns up to limit members with ids above after, the lead first, removed ones too.
func Members(tx *db.Tx, team, after int64, limit int) []*Member {
	return db.All(tx, scanMember, selectMembers+`WHERE team_id = $1 AND id > $2 AND role <> 'user' ORDER BY id LIMIT $3`, team, after, limit)
}

// Current returns the members that have not been removed, the lead first.
func Current(tx *db.Tx, team int64) []*Member {
	return db.All(tx, scanMember, selectMembers+`WHERE team_id = $1 AND role <> 'user' AND status <> 'removed' ORDER BY id`, team)
}

// Profile describes a new member.
type Profile struct {
	Name         string   `json:"name" required:"true"`
	Agent        string   `json:"agent" doc:"The runner profile that starts it, such as codex."`
	Instructions string   `json:"instructions" doc:"Its standing orders, shown in its briefing."`
	Skills       []string `json:"skills"`
	Lifecycle    string   `json:"lifecycle" enum:"persistent,ephemeral" doc:"An ephemeral member is removed once done."`
}

// GetProfile returns what a member was added with.
func GetProfile(tx *db.Tx, id int64) (p Profile) {
	var skills string
	tx.Row(`SELECT name, agent, instructions, skills, lifecycle FROM members WHERE id = $1`, id).Scan(&p.Name, &p.Agent, &p.Instructions, &skills, &p.Lifecycle)
	p.Skills = Lines(skills)
	return p
}

func (p *Profile) check(role string) (err error) {
	if p.Name, err = checkName("member", p.Name); err != nil {
		return err
	}
	if Fold(p.Name) == Lead && role != RoleLead {
		return fault.New(fault.AlreadyExists, "The name lead always means the team's lead. Choose another.")
	}
	for _, skill := range p.Skills {
		err = cmp.Or(err, CheckLabel("a skill", skill, 1024))
	}
	return cmp.Or(err, CheckLabel("agent", p.Agent, 256), CheckText("instructions", p.Instructions), CheckText("skills", strings.Join(p.Skills, "\n")))
}

// CheckRoom refuses to let the team grow past max_members.
func CheckRoom(tx *db.Tx, t *Team, more int) error {
	if have := tx.Int(`SELECT count(*) FROM members WHERE team_id = $1 AND role <> 'user' AND status <> 'removed'`, t.ID); int(have)+more > t.MaxMembers {
		return fault.New(fault.TooMany, "This team may have %d members, the lead included. Remove one, or raise max_members.", t.MaxMembers)
	}
	return nil
}

// AddMember adds a member. A removed member's name may be used again.
func AddMember(tx *db.Tx, a *Actor, p Profile, role string) (*Member, error) {
	if err := p.check(role); err != nil {
		return nil, err
	}
	m := &Member{Name: p.Name, Role: role, Status: Starting, JoinedRev: watch.Head(tx, a.Team.ID).Rev + 1}
	switch old := memberNamed(tx, a.Team.ID, p.Name); {
	case old == nil:
		m.ID = insertMember(tx, a, p, role, m.JoinedRev)
	case old.Status != Removed:
		return nil, fault.New(fault.AlreadyExists, "This team already has a member %s. Choose another name.", prose.Name(old.Name))
	default:
		m.ID = old.ID
		tx.Exec(`UPDATE members SET name = $2, status = 'starting', note = '', offline = FALSE, joined_rev = $3, actor = $4, author = $5, changed_at = $6,
			lifecycle = $7, agent = $8, skills = $9, instructions = $10 WHERE id = $1`,
			m.ID, p.Name, m.JoinedRev, a.ID, a.Name, tx.Now, cmp.Or(p.Lifecycle, "persistent"), p.Agent, strings.Join(p.Skills, "\n"), p.Instructions)
	}
	return m, nil
}

// StartTogether makes a new team's members join at one moment, so that none is news to another.
func StartTogether(tx *db.Tx, team int64) {
	tx.Exec(`UPDATE members SET joined_rev = $2 WHERE team_id = $1`, team, watch.Head(tx, team).Rev)
}

func insertMember(tx *db.Tx, a *Actor, p Profile, role string, joinedRev int64) int64 {
	return tx.Insert(`INSERT INTO members (team_id, name, name_key, role, status, joined_rev, expected_at, actor, author, changed_at, lifecycle, agent, skills, instructions)
		VALUES ($1, $2, $3, $4, 'starting', $5, $6, $7, $8, $6, $9, $10, $11, $12) RETURNING id`,
		a.Team.ID, p.Name, Fold(p.Name), role, joinedRev, tx.Now, a.ID, a.Name, cmp.Or(p.Lifecycle, "persistent"), p.Agent, strings.Join(p.Skills, "\n"), p.Instructions)
}

// SetStatus changes a member's status and note. Settle applies what follows from it.
func SetStatus(tx *db.Tx, a *Actor, m *Member, status, note string) {
	if m.Role != RoleUser && (status != m.Status || note != m.Note) {
		m.Status, m.Note = status, note
		tx.Exec(`UPDATE members SET status = $2, note = $3, actor = $4, author = $5, changed_at = $6 WHERE id = $1`, m.ID, status, note, a.ID, a.Name, tx.Now)
	}
}

func setOffline(tx *db.Tx, a *Actor, member int64, offline bool) {
	tx.Exec(`UPDATE members SET offline = $2, actor = $3, author = $4, changed_at = $5 WHERE id = $1 AND offline <> $2`, member, offline, a.ID, a.Name, tx.Now)
}
