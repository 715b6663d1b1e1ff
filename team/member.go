package team

import (
	"cmp"
	"iter"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Member is a member as it is stored, but for its instructions. Each team also
// has one for the user, which no list of members shows.
type Member struct {
	ID         int64
	Name       string
	Role       wire.Role
	Status     wire.MemberStatus
	Note       string
	Agent      string
	Lifecycle  wire.Lifecycle
	Offline    bool
	Queued     int // undelivered messages of any mode
	JoinedRev  int64
	Terminal   Terminal
	expectedAt db.Time
	lastSeen   db.Time
	inboxBytes int
}

const (
	fromMembers = `, id, name, role, status, agent, lifecycle, offline, queued, joined_rev,
			expected_at, queued_bytes, coalesce((SELECT last_seen FROM sightings WHERE member_id = m.id), 0),
			terminal_state, terminal_detail, terminal_listening, terminal_at
		FROM members m JOIN inboxes i ON i.member_id = m.id `
	selectMembers = `SELECT note` + fromMembers
	// A large team has megabytes of notes, so these read only the start of each, or nothing.
	selectBriefly    = `SELECT substr(note, 1, 301)` + fromMembers
	selectRecipients = `SELECT ''` + fromMembers
)

// isCurrent is the SQL condition that a row of members is the lead or a member that has not been removed.
const isCurrent = ` role <> 'user' AND status <> 'removed' `

func scanMember(row db.Row) *Member {
	var m Member
	found := row.Scan(&m.Note, &m.ID, &m.Name, &m.Role, &m.Status, &m.Agent, &m.Lifecycle, &m.Offline, &m.Queued,
		&m.JoinedRev, &m.expectedAt, &m.inboxBytes, &m.lastSeen,
		&m.Terminal.State, &m.Terminal.Detail, &m.Terminal.Listening, &m.Terminal.At)
	if !found {
		return nil
	}
	return &m
}

// GetMember returns a member, or nil.
func GetMember(tx *db.Tx, id int64) *Member {
	return scanMember(tx.Row(selectMembers+`WHERE id = $1`, id))
}

func memberNamed(tx *db.Tx, team int64, name string) *Member {
	key := Fold(name)
	if key == wire.NameLead {
		return scanMember(tx.Row(selectMembers+`WHERE m.team_id = $1 AND role = 'lead'`, team))
	}
	return scanMember(tx.Row(selectMembers+`WHERE m.team_id = $1 AND name_key = $2`, team, key))
}

// FindMember returns the member with a name, which may be a removed one, "lead" or "user".
func FindMember(tx *db.Tx, team int64, name string) (*Member, error) {
	if m := memberNamed(tx, team, name); m != nil {
		return m, nil
	}
	names := db.Column[string](tx, `SELECT name FROM members WHERE team_id = $1 AND`+isCurrent+`ORDER BY id LIMIT $2`,
		team, wire.MaxLimit)
	return nil, fault.New(fault.NotFound, "This team has no member %s. Its members are %s.",
		prose.Name(name), prose.List(prose.Names(names), 8)).Suggest(tidy(name), names)
}

// FindCurrent is FindMember that refuses a removed member.
func FindCurrent(tx *db.Tx, team int64, name string) (*Member, error) {
	m, err := FindMember(tx, team, name)
	if err != nil {
		return nil, err
	}
	if m.Status == wire.MemberRemoved {
		return nil, errRemoved(m)
	}
	return m, nil
}

func errRemoved(m *Member) error {
	return fault.New(fault.NotFound, "%s was removed from this team. team_status lists the members.", prose.Name(m.Name))
}

// ListMembers yields up to limit members with ids above after, the lead first.
// It has the removed ones too, until a new member takes the name.
func ListMembers(tx *db.Tx, team, after int64, limit int) iter.Seq[*Member] {
	return db.Each(tx, scanMember, selectMembers+`WHERE m.team_id = $1 AND id > $2 AND role <> 'user' AND NOT superseded
		ORDER BY id LIMIT $3`, team, after, limit)
}

// Current returns the members that have not been removed, the lead first, with only the starts of their notes.
func Current(tx *db.Tx, team int64) []*Member {
	return db.All(tx, scanMember, selectBriefly+`WHERE m.team_id = $1 AND`+isCurrent+`ORDER BY id`, team)
}

// everyoneBut returns the recipients of a message to everyone, without their notes.
func everyoneBut(tx *db.Tx, sender *Actor) []*Member {
	return db.All(tx, scanMember, selectRecipients+`WHERE m.team_id = $1 AND id <> $2 AND`+isCurrent+`ORDER BY id`,
		sender.Team.ID, sender.ID)
}

// GetProfile returns what a member was added with.
func GetProfile(tx *db.Tx, id int64) wire.Profile {
	var p wire.Profile
	var skills string
	tx.Row(`SELECT name, agent, instructions, skills, lifecycle FROM members WHERE id = $1`, id).
		Scan(&p.Name, &p.Agent, &p.Instructions, &skills, &p.Lifecycle)
	p.Skills = Lines(skills)
	return p
}

// SetOwnStatus changes the actor's status, its note, or both, and returns the member as that leaves it.
func SetOwnStatus(tx *db.Tx, a *Actor, status wire.MemberStatus, note string) (*Member, error) {
	if status == "" && note == "" {
		return nil, fault.Invalid("status is required: idle, busy, blocked, done or failed.")
	}
	if err := CheckText("note", note); err != nil {
		return nil, err
	}
	// The actor's own copy may have an old note.
	m := GetMember(tx, a.ID)
	if m == nil {
		return nil, errBadToken()
	}
	status = cmp.Or(status, m.Status)
	// A note is about a status, so it stays only if that does.
	if status == m.Status {
		note = cmp.Or(note, m.Note)
	}
	SetStatus(tx, a, m, status, note)
	return m, nil
}

// SetStatus changes a member's status and note. That has consequences.
func SetStatus(tx *db.Tx, a *Actor, m *Member, status wire.MemberStatus, note string) {
	unchanged := status == m.Status && note == m.Note
	if unchanged || m.Role == wire.RoleUser {
		return
	}
	m.Status = status
	m.Note = note
	tx.Exec(`UPDATE members SET status = $2, note = $3, actor = $4, author = $5, changed_at = $6 WHERE id = $1`,
		m.ID, status, note, a.ID, a.Name, tx.Now)
	a.Team.NoteConsequences()
}

func setOffline(tx *db.Tx, a *Actor, member int64, offline bool) {
	tx.Exec(`UPDATE members SET offline = $2, actor = $3, author = $4, changed_at = $5 WHERE id = $1 AND offline <> $2`,
		member, offline, a.ID, a.Name, tx.Now)
	a.Team.NoteConsequences()
}
