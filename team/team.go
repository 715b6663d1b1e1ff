// Package team holds the rules for teams, members, tokens, messages and
// presence. policy.go says who may do and see what. It serves the server and is no library.
package team

import (
	"strconv"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/prose"
)

// Team is a team as it is stored. Each call has a copy of its own.
type Team struct {
	ID         int64
	UID        string
	Name       string
	Creator    int64 // a harness token, or 0
	CreatedAt  db.Time
	FinishedAt db.Time
	ClosedAt   db.Time
	PausedAt   db.Time
	ResumedAt  db.Time
	Settings

	hasConsequences bool
}

// State says whether the team is open, paused or closed.
func (t *Team) State() wire.TeamState {
	switch {
	case t.ClosedAt != 0:
		return wire.TeamClosed
	case t.PausedAt != 0:
		return wire.TeamPaused
	default:
		return wire.TeamOpen
	}
}

// Describe returns the team as a result shows it.
func (t *Team) Describe() wire.Team {
	return wire.Team{
		Name:      t.Name,
		State:     t.State(),
		Paused:    t.PausedAt != 0,
		CreatedAt: t.CreatedAt,
		Settings: wire.Settings{
			WritePolicy:  t.WritePolicy,
			MaxMembers:   t.MaxMembers,
			OfflineAfter: t.OfflineAfter.Seconds(),
			StallAfter:   t.StallAfter.Seconds(),
			SteerSources: t.SteerSources(),
			BudgetUSD:    t.Budget.Cost.USD(),
			BudgetTokens: t.Budget.Tokens,
			LoopBrake:    t.LoopBrake,
			Review:       t.Review,
			MergeQueue:   t.MergeQueue,
			Agents:       Lines(t.agents),
		},
	}
}

// Handle is a name that will always find a closed team, and finds an open one while it is open.
func (t *Team) Handle() string {
	if t.ClosedAt != 0 {
		return t.numbered()
	}
	return t.Name
}

func (t *Team) numbered() string { return t.Name + "~" + strconv.FormatInt(t.ID, 10) }

var numberedName = lazy.Regexp(`~([0-9]{1,18})$`)

// isCalled reports whether name is the team's, with or without its number.
func (t *Team) isCalled(name string) bool {
	return name == t.Name || Fold(name) == Fold(t.Name) || Fold(name) == Fold(t.numbered())
}

const selectTeams = `SELECT id, uid, name, creator, closed_at, paused_at, resumed_at,
	write_policy, max_members, offline_after, stall_after, steer_sources,
	budget_cost, budget_tokens, loop_brake,
	created_at, finished_at, review, merge_queue, agents FROM teams `

func scanTeam(row db.Row) *Team {
	var t Team
	var offlineAfter, stallAfter int64
	found := row.Scan(&t.ID, &t.UID, &t.Name, &t.Creator, &t.ClosedAt, &t.PausedAt, &t.ResumedAt,
		&t.WritePolicy, &t.MaxMembers, &offlineAfter, &stallAfter, &t.sources,
		&t.Budget.Cost, &t.Budget.Tokens, &t.LoopBrake,
		&t.CreatedAt, &t.FinishedAt, &t.Review, &t.MergeQueue, &t.agents)
	if !found {
		return nil
	}
	t.OfflineAfter = time.Duration(offlineAfter) * time.Millisecond
	t.StallAfter = time.Duration(stallAfter) * time.Millisecond
	return &t
}

// Get returns a team, or nil.
func Get(tx *db.Tx, id int64) *Team { return scanTeam(tx.Row(selectTeams+`WHERE id = $1`, id)) }

func byName(tx *db.Tx, name string) *Team {
	key := Fold(name)
	number := numberedName().FindStringSubmatch(key)
	if number == nil {
		return scanTeam(tx.Row(selectTeams+`WHERE handle_key = $1`, key))
	}
	id, _ := strconv.ParseInt(number[1], 10, 64) // the pattern lets only digits through
	t := Get(tx, id)
	if t == nil || !t.isCalled(name) {
		return nil
	}
	return t
}

// List returns up to limit of the teams that a token sees, with ids above after.
func List(tx *db.Tx, token Token, openOnly bool, after int64, limit int) []*Team {
	const query = selectTeams + `WHERE (closed_at = 0 OR NOT $1) AND id > $2 `
	const page = ` ORDER BY id LIMIT $3`
	switch {
	case token.Team != 0:
		return db.All(tx, scanTeam, query+`AND id = $4`+page, openOnly, after, limit, token.Team)
	case token.Kind == wire.KindHarness:
		return db.All(tx, scanTeam, query+`AND creator = $4`+page, openOnly, after, limit, token.ID)
	default:
		return db.All(tx, scanTeam, query+page, openOnly, after, limit)
	}
}

// Find returns the team that a token means by name, which may be "".
func Find(tx *db.Tx, token Token, name string) (*Team, error) {
	t := meant(tx, token, name)
	if t != nil && token.seesTeam(t) {
		return t, nil
	}
	var names []string
	for _, seen := range List(tx, token, token.Team == 0, 0, wire.MaxLimit) {
		names = append(names, seen.Name)
	}
	switch {
	case name != "":
		return nil, fault.New(fault.NotFound, "This token sees no team %s; team_list shows those it does.",
			prose.Name(name)).Suggest(name, names)
	case len(names) == 0:
		return nil, fault.New(fault.NotFound,
			"This token sees no open team. Make one with team_create, or pass team to read a closed one.")
	default:
		return nil, fault.Invalid("Pass team: this token sees %s.", prose.List(prose.Names(names), 8)).
			With("missing", "team")
	}
}

// meant returns the team that a token's holder means by name, or nil.
func meant(tx *db.Tx, token Token, name string) *Team {
	// A closed team's members still call it by its name after a new team has taken that.
	if token.Team != 0 {
		own := Get(tx, token.Team)
		if own == nil || name != "" && !own.isCalled(name) {
			return nil
		}
		return own
	}
	if name != "" {
		return byName(tx, name)
	}
	open := List(tx, token, true, 0, 2)
	if len(open) != 1 {
		return nil
	}
	return open[0]
}

// Prompt returns the team's prompt.
func Prompt(tx *db.Tx, team int64) string {
	var prompt string
	tx.Row(`SELECT prompt FROM teams WHERE id = $1`, team).Scan(&prompt)
	return prompt
}

// Close leaves the team readable and no more.
func Close(tx *db.Tx, a *Actor) {
	a.Team.ClosedAt = tx.Now
	tx.Exec(`UPDATE teams SET closed_at = $2, closed_by = $3 WHERE id = $1`, a.Team.ID, tx.Now, a.Name)
	tx.ListChanged(a.Team.ID)
}
