package team

import (
	"math"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// The most that a budget or one session may have.
const (
	MostUSD    = 1_000_000
	mostTokens = 1_000_000_000_000_000
)

// Money is in billionths of a US dollar, so that sums are exact.
type Money int64

// IsMoney reports whether an amount of dollars can be a budget or a cost.
func IsMoney(usd float64) bool { return usd >= 0 && usd <= MostUSD }

// FromUSD converts dollars. Only zero becomes zero.
func FromUSD(usd float64) Money {
	if usd == 0 {
		return 0
	}
	return max(1, Money(math.Round(usd*1e9)))
}

// USD converts to dollars.
func (m Money) USD() float64 { return float64(m) / 1e9 }

// CheckTokens refuses a number that cannot be a count of a model's tokens.
func CheckTokens(argument string, count int64) error {
	if count < 0 || count > mostTokens {
		return fault.Invalid("%s must be from 0 to %d.", argument, int64(mostTokens))
	}
	return nil
}

// Budget is what a team may spend. Zero is no limit.
type Budget struct {
	Cost   Money
	Tokens int64
}

// applyLimits makes the changes to the budget and the loop brake.
func (s *Settings) applyLimits(by Token, change wire.SettingsChange) error {
	if err := by.checkLimits(change); err != nil {
		return err
	}
	if change.BudgetUSD != nil {
		if !IsMoney(*change.BudgetUSD) {
			return fault.Invalid("budget_usd must be from 0, for no budget, to %d.", MostUSD)
		}
		s.Budget.Cost = FromUSD(*change.BudgetUSD)
	}
	if change.BudgetTokens != nil {
		if err := CheckTokens("budget_tokens", *change.BudgetTokens); err != nil {
			return err
		}
		s.Budget.Tokens = *change.BudgetTokens
	}
	if change.LoopBrake != nil {
		s.LoopBrake = *change.LoopBrake
	}
	return nil
}

// saveLimits stores the budget and the loop brake. A new budget has yet to be warned of or reached.
func saveLimits(tx *db.Tx, t *Team) {
	tx.Exec(`UPDATE teams SET budget_cost = $2, budget_tokens = $3, budget_set_at = $4,
			budget_warned_at = 0, budget_reached_at = 0
		WHERE id = $1 AND (budget_cost <> $2 OR budget_tokens <> $3)`, t.ID, int64(t.Budget.Cost), t.Budget.Tokens, tx.Now)
	tx.Exec(`UPDATE teams SET loop_brake = $2 WHERE id = $1 AND loop_brake <> $2`, t.ID, t.LoopBrake)
}

// PauseForBudget pauses a team in the name of the user, whose budget it is.
func PauseForBudget(tx *db.Tx, t *Team) {
	if user := memberNamed(tx, t.ID, wire.NameUser); user != nil {
		setPaused(tx, &Actor{Member: *user, Team: t}, true, "The team has spent the user's budget, and is paused.")
	}
}
