// Package team holds the rules for teams, members, tokens, messages and
// presence. It serves the server and is no library.
package team

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Team is a team as it is stored.
type Team struct {
	ID        int64
	UID       string
	Name      string
	Creator   int64 // a harness token, or 0
	ClosedAt  db.Time
	PausedAt  db.Time
	ResumedAt db.Time
	Settings
}

// State is "open", "paused" or "closed".
func (t *Team) State() string {
	switch {
	case t.ClosedAt != 0:
		return "closed"
	case t.PausedAt != 0:
		return "paused"
	}
	return "open"
}

// Handle is a name that will always find a closed team, and finds an open one while it is open.
func (t *Team) Handle() string {
	if t.ClosedAt != 0 {
		return t.numbered()
	}
	return t.Name
}

func (t *Team) numbered() string { return t.Name + "~" + strconv.FormatInt(t.ID, 10) }

var numberedName = regexp.MustCompile(`~([0-9]{1,18})$`)

// isCalled reports whether name is the team's, with or without its number.
func (t *Team) isCalled(name string) bool {
	return name == t.Name || Fold(name) == Fold(t.Name) || Fold(name) == Fold(t.numbered())
}

const selectTeams = `SELECT id, uid, name, creator, closed_at, paused_at, resumed_at, write_policy, max_members, offline_after, stall_after, steer_sources FROM teams `

func scanTeam(row db.Row) *Team {
	var t Team
	var offlineAfter, stallAfter time.Duration
	if !row.Scan(&t.ID, &t.UID, &t.Name, &t.Creator, &t.ClosedAt, &t.PausedAt, &t.ResumedAt, &t.WritePolicy, &t.MaxMembers, &offlineAfter, &stallAfter, &t.sources) {
		return nil
	}
	t.OfflineAfter, t.StallAfter = offlineAfter*time.Millisecond, stallAfter*time.Millisecond
	return &t
}

// Get returns a team, or nil.
func Get(tx *db.Tx, id int64) *Team { return scanTeam(tx.Row(selectTeams+`WHERE id = $1`, id)) }

func byName(tx *db.Tx, name string) *Team {
	key := Fold(name)
	if number := numberedName.FindStringSubmatch(key); number != nil {
		id, _ := strconv.ParseInt(number[1], 10, 64)
		if t := Get(tx, id); t != nil && t.isCalled(name) {
			return t
		}
		return nil
	}
	return scanTeam(tx.Row(selectTeams+`WHERE handle_key = $1`, key))
}

// List returns up to limit of the teams that a token sees, with ids above after.
func List(tx *db.Tx, token Token, openOnly bool, after int64, limit int) []*Team {
	const rest = ` AND (closed_at = 0 OR NOT $2) AND id > $3 ORDER BY id LIMIT $4`
	switch {
	case token.Team != 0:
		return db.All(tx, scanTeam, selectTeams+`WHERE id = $1`+rest, token.Team, openOnly, after, limit)
	case token.Kind == KindHarness:
		return db.All(tx, scanTeam, selectTeams+`WHERE creator = $1`+rest, token.ID, openOnly, after, limit)
	}
	return db.All(tx, scanTeam, selectTeams+`WHERE id > $1`+rest, after, openOnly, after, limit)
}

// Find returns the team that a token means by name, which may be "".
func Find(tx *db.Tx, token Token, name string) (*Team, error) {
	if token.Team != 0 {
		if t := Get(tx, token.Team); t != nil && (name == "" || t.isCalled(name)) {
			return t, nil
		}
	} else if name != "" {
		if t := byName(tx, name); t != nil && (token.Kind != KindHarness || t.Creator == token.ID) {
			return t, nil
		}
	} else if open := List(tx, token, true, 0, 2); len(open) == 1 {
		return open[0], nil
	}
	var names []string
	for _, t := range List(tx, token, token.Team == 0, 0, 1000) {
		names = append(names, t.Name)
	}
	switch {
	case name != "":
		return nil, fault.New(fault.NotFound, "This token sees no team %s; team_list shows those it does.", prose.Name(name)).Suggest(name, names)
	case len(names) == 0:
		return nil, fault.New(fault.NotFound, "This token sees no open team. Make one with team_create, or pass team to read a closed one.")
	}
	return nil, fault.Invalid("Pass team: this token sees %s.", prose.List(prose.Names(names), 8)).With("missing", "team")
}

// Create makes a team with no members yet, and returns its creator as an actor in it.
func Create(tx *db.Tx, token Token, name, prompt string, change SettingsChange) (*Actor, error) {
	name, err := checkName("team", name)
	if err != nil {
		return nil, err
	}
	if numberedName.MatchString(Fold(name)) {
		return nil, fault.Invalid("A name that ends in ~ and a number is kept for closed teams. Choose another.")
	}
	t := &Team{UID: strings.ToLower(rand.Text()[:8]), Name: name, Creator: token.ID, Settings: defaultSettings}
	if err := cmp.Or(CheckText("prompt", prompt), t.apply(change)); err != nil {
		return nil, err
	}
	if old := byName(tx, name); old != nil {
		if old.ClosedAt == 0 {
			return nil, fault.New(fault.AlreadyExists, "A team %s is already open. Choose another name, or close it with team_delete.", prose.Name(old.Name))
		}
		tx.Exec(`UPDATE teams SET handle = $2, handle_key = $3 WHERE id = $1`, old.ID, old.Handle(), Fold(old.Handle()))
	}
	t.ID = tx.Insert(`INSERT INTO teams (uid, name, handle, handle_key, creator, created_at, write_policy, max_members, offline_after, stall_after, steer_sources, prompt)
		VALUES ($1, $2, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
		t.UID, name, Fold(name), t.Creator, tx.Now, t.WritePolicy, t.MaxMembers, t.OfflineAfter.Milliseconds(), t.StallAfter.Milliseconds(), t.sources, prompt)
	creator := &Actor{Token: token, Team: t, Member: Member{Name: User, Role: RoleUser}}
	creator.ID = insertMember(tx, creator, Profile{Name: User}, RoleUser, 0)
	tx.ListChanged(t.ID)
	return creator, nil
}

// Prompt returns the team's prompt.
func Prompt(tx *db.Tx, team int64) (prompt string) {
	tx.Row(`SELECT prompt FROM teams WHERE id = $1`, team).Scan(&prompt)
	return prompt
}

// Update changes the settings and, unless it is "", the prompt.
func Update(tx *db.Tx, a *Actor, prompt string, change SettingsChange) error {
	t := a.Team
	if err := cmp.Or(CheckText("prompt", prompt), t.apply(change)); err != nil {
		return err
	}
	tx.Exec(`UPDATE teams SET write_policy = $2, max_members = $3, offline_after = $4, stall_after = $5, steer_sources = $6,
		prompt = coalesce(nullif($7, ''), prompt) WHERE id = $1`,
		t.ID, t.WritePolicy, t.MaxMembers, t.OfflineAfter.Milliseconds(), t.StallAfter.Milliseconds(), t.sources, prompt)
	return nil
}

// Close leaves the team readable and no more.
func Close(tx *db.Tx, a *Actor) {
	a.Team.ClosedAt = tx.Now
	tx.Exec(`UPDATE teams SET closed_at = $2, closed_by = $3 WHERE id = $1`, a.Team.ID, tx.Now, a.Name)
	tx.ListChanged(a.Team.ID)
}

// SetPaused pauses or resumes the team and steers its members. It returns how
// long a pause that it ends has lasted.
func SetPaused(tx *db.Tx, a *Actor, paused bool) (lasted time.Duration) {
	t := a.Team
	if paused == (t.PausedAt != 0) {
		return 0
	}
	steer := Message{To: Everyone, Source: SourceUser, Mode: ModeSteer, Type: "pause",
		Body: "The team is paused. Stop now and end your turn. Your tasks and paths stay yours; you will be told when to go on."}
	if paused {
		t.PausedAt = tx.Now
	} else {
		lasted, t.PausedAt, t.ResumedAt = tx.Now.Sub(t.PausedAt), 0, tx.Now
		steer.Type, steer.Body = "resume", "The pause is over. Go on with your work."
	}
	// Whoever has not yet acted on the last order must not get both.
	last := MessageID(tx.Int(`SELECT number FROM messages WHERE sender_id = $1 AND addressee = '*' AND message_type IN ('pause', 'resume') ORDER BY number DESC LIMIT 1`, a.ID))
	if last != 0 && replace(tx, t.ID, last) > 0 {
		steer.Replaces = last
	}
	tx.Exec(`UPDATE teams SET paused_at = $2, resumed_at = $3 WHERE id = $1`, t.ID, t.PausedAt, t.ResumedAt)
	post(tx, a, &steer, Current(tx, t.ID))
	return lasted
}
