package usage

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

const (
	longestSessionName = 256
	// keptSessions is how many of a member's sessions are remembered. One that comes back after that counts again.
	keptSessions = 1000
	// highestTotal is where a sum stops, so that no report can make it overflow.
	highestTotal = 4e18
)

// Check refuses figures that no session can have.
func Check(reported wire.SessionUsage) error {
	if err := team.CheckLabel("usage.session", reported.Session, longestSessionName); err != nil {
		return err
	}
	if err := team.CheckTokens("usage.input_tokens", reported.InputTokens); err != nil {
		return err
	}
	if err := team.CheckTokens("usage.output_tokens", reported.OutputTokens); err != nil {
		return err
	}
	if reported.CostUSD != nil && !team.IsMoney(*reported.CostUSD) {
		return fault.Invalid("usage.cost_usd must be from 0 to %d: the session's whole cost so far. "+
			"Leave it out if it is unknown.", team.MostUSD)
	}
	return nil
}

// advance returns a session's stored figures, and what a report makes of them.
func advance(tx *db.Tx, member int64, reported wire.SessionUsage) (before, after amount) {
	tx.Row(`SELECT input_tokens, output_tokens, cost, priced FROM usage_sessions WHERE member_id = $1 AND name = $2`,
		member, reported.Session).Scan(&before.input, &before.output, &before.cost, &before.priced)
	after = before
	after.input = max(before.input, reported.InputTokens)
	after.output = max(before.output, reported.OutputTokens)
	if reported.CostUSD != nil {
		after.cost = max(before.cost, team.FromUSD(*reported.CostUSD))
		after.priced = true
	}
	return before, after
}

// IsNews reports whether [Record] would change anything.
func IsNews(tx *db.Tx, member int64, reported wire.SessionUsage) bool {
	before, after := advance(tx, member, reported)
	return before != after
}

// Record counts what a member's session has used since its last report, and pauses the team if that reaches its budget.
func Record(tx *db.Tx, a *team.Actor, reported wire.SessionUsage) {
	before, after := advance(tx, a.ID, reported)
	if before == after {
		return
	}
	saveSession(tx, a, reported.Session, after)
	if before == (amount{}) {
		forgetOldSessions(tx, a.ID)
	}

	more := amount{
		input:  after.input - before.input,
		output: after.output - before.output,
		cost:   after.cost - before.cost,
		priced: after.priced,
	}
	moreUnpriced := countUnpriced(after) - countUnpriced(before)
	// The task is found first, since that goes by when the member last reported.
	if task := taskWorkedOn(tx, a); task != 0 {
		add(tx, a.Team.ID, ofTask, task, more, 0)
	}
	add(tx, a.Team.ID, ofMember, a.ID, more, moreUnpriced)
	add(tx, a.Team.ID, ofTeam, 0, more, moreUnpriced)

	a.ReloadTeam(tx)
	EnforceBudget(tx, a.Team)
}

// countUnpriced is 1 for a session whose tokens have no cost, and else 0.
func countUnpriced(session amount) int64 {
	if session.tokens() > 0 && !session.priced {
		return 1
	}
	return 0
}

func saveSession(tx *db.Tx, a *team.Actor, name string, used amount) {
	tx.Exec(`INSERT INTO usage_sessions (member_id, name, team_id, reported_at, input_tokens, output_tokens, cost, priced)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (member_id, name)
		DO UPDATE SET reported_at = $4, input_tokens = $5, output_tokens = $6, cost = $7, priced = $8`,
		a.ID, name, a.Team.ID, tx.Now, used.input, used.output, int64(used.cost), used.priced)
}

func forgetOldSessions(tx *db.Tx, member int64) {
	tx.Exec(`DELETE FROM usage_sessions WHERE member_id = $1 AND name IN (
		SELECT name FROM usage_sessions WHERE member_id = $1 ORDER BY reported_at DESC LIMIT 1 OFFSET $2)`,
		member, keptSessions)
}

// taskWorkedOn returns the member's oldest task in progress. With none it returns one that the member has finished
// since its last report, because some programs report only at the end of a turn.
func taskWorkedOn(tx *db.Tx, a *team.Actor) int64 {
	const owned = `SELECT number FROM tasks /* INDEXED BY tasks_by_owner */ WHERE team_id = $1 AND owner_id = $2 `
	if task := tx.Int(owned+`AND status = 'in_progress' ORDER BY number LIMIT 1`, a.Team.ID, a.ID); task != 0 {
		return task
	}
	lastReport := getTotal(tx, a.Team.ID, ofMember, a.ID).reportedAt
	return tx.Int(owned+`AND status NOT IN ('pending', 'cancelled') AND updated_at > $3 ORDER BY updated_at DESC LIMIT 1`,
		a.Team.ID, a.ID, lastReport)
}

func add(tx *db.Tx, teamID int64, kind string, subject int64, more amount, moreUnpriced int64) {
	t := getTotal(tx, teamID, kind, subject)
	t.input = min(t.input+more.input, highestTotal)
	t.output = min(t.output+more.output, highestTotal)
	t.cost = min(t.cost+more.cost, highestTotal)
	t.priced = t.priced || more.priced
	if t.unpriced == 0 {
		t.unpricedAt = tx.Now
	}
	t.unpriced += moreUnpriced
	tx.Exec(`INSERT INTO usage_totals
			(team_id, kind, subject, reported_at, input_tokens, output_tokens, cost, priced, unpriced, unpriced_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (team_id, kind, subject)
		DO UPDATE SET reported_at = $4, input_tokens = $5, output_tokens = $6, cost = $7, priced = $8,
			unpriced = $9, unpriced_at = $10`,
		teamID, kind, subject, tx.Now, t.input, t.output, int64(t.cost), t.priced, t.unpriced, t.unpricedAt)
}
