package usage

import (
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// Spending is how a team stands against its budget.
type Spending struct {
	// WarnedAt is since when 80% of it is spent, and ReachedAt since when all is. Either is 0 until then.
	WarnedAt, ReachedAt db.Time
	// SetAt is when the budget last changed.
	SetAt db.Time

	budget team.Budget
	used   amount
}

// SpendingOf reads how a team stands.
func SpendingOf(tx *db.Tx, t *team.Team) Spending {
	s := Spending{budget: t.Budget}
	tx.Row(`SELECT budget_warned_at, budget_reached_at, budget_set_at FROM teams WHERE id = $1`, t.ID).
		Scan(&s.WarnedAt, &s.ReachedAt, &s.SetAt)
	s.used = getTotal(tx, t.ID, ofTeam, 0).amount
	return s
}

// passes reports whether a percentage of either budget is spent.
func (s Spending) passes(percent int64) bool {
	return passes(int64(s.used.cost), int64(s.budget.Cost), percent) || passes(s.used.tokens(), s.budget.Tokens, percent)
}

func passes(used, budget, percent int64) bool {
	return budget > 0 && min(used, budget)*100 >= budget*percent
}

// String is such as "$16.20 of $20.00".
func (s Spending) String() string {
	var parts []string
	if s.budget.Cost > 0 && s.used.priced {
		parts = append(parts, fmt.Sprintf("%s of %s", prose.USD(s.used.cost.USD()), prose.USD(s.budget.Cost.USD())))
	}
	if s.budget.Tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d of %d tokens", s.used.tokens(), s.budget.Tokens))
	}
	return strings.Join(parts, " and ")
}

// EnforceBudget notes how much of its budget a team has spent, and pauses it if that is all.
// Call it after the budget or the usage has changed.
func EnforceBudget(tx *db.Tx, t *team.Team) {
	if t.Budget == (team.Budget{}) || t.ClosedAt != 0 {
		return
	}
	s := SpendingOf(tx, t)
	if s.WarnedAt == 0 && s.passes(80) {
		tx.Exec(`UPDATE teams SET budget_warned_at = $2 WHERE id = $1`, t.ID, tx.Now)
	}
	if s.ReachedAt == 0 && s.passes(100) {
		tx.Exec(`UPDATE teams SET budget_reached_at = $2 WHERE id = $1`, t.ID, tx.Now)
		team.PauseForBudget(tx, t)
	}
}

// CheckResume refuses to resume a team that has reached its budget.
func CheckResume(tx *db.Tx, t *team.Team) error {
	if s := SpendingOf(tx, t); s.passes(100) {
		return fault.New(fault.TeamPaused, "The team has spent its budget (%s), so it stays paused. "+
			"Raise budget_usd or budget_tokens, or set it to 0 for none, and then resume.", s)
	}
	return nil
}

// Unpriced is a member whose program reports tokens and no cost, so that budget_usd cannot bind it.
type Unpriced struct {
	ID    int64
	Name  string
	Since db.Time
}

// Unbound returns the current members that report no cost, if the team's only budget is in dollars.
func Unbound(tx *db.Tx, t *team.Team) []Unpriced {
	if t.Budget.Cost == 0 || t.Budget.Tokens > 0 {
		return nil
	}
	scan := func(row db.Row) (m Unpriced) {
		row.Scan(&m.ID, &m.Name, &m.Since)
		return m
	}
	return db.All(tx, scan, `SELECT m.id, m.name, u.unpriced_at FROM usage_totals u JOIN members m ON m.id = u.subject
		WHERE u.team_id = $1 AND u.kind = $2 AND u.unpriced > 0 AND m.status <> 'removed' ORDER BY m.id`, t.ID, ofMember)
}

// Warning tells the user what that means.
func (m Unpriced) Warning() string {
	return fmt.Sprintf("The program of %s reports no cost, so budget_usd cannot bind it. Set budget_tokens too.",
		prose.Name(m.Name))
}

// BudgetWarnings names some of the members that a team's budget_usd cannot bind.
func BudgetWarnings(tx *db.Tx, t *team.Team) (warnings []string) {
	const most = 5
	unbound := Unbound(tx, t)
	for _, m := range unbound[:min(len(unbound), most)] {
		warnings = append(warnings, m.Warning())
	}
	return warnings
}
