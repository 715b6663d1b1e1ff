// Package usage adds up the tokens and money that agents report, and holds a team to its budget.
package usage

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// A total is kept for each team, member and task.
const (
	ofTeam   = "team"
	ofMember = "member"
	ofTask   = "task"
)

// amount is tokens and money.
type amount struct {
	input, output int64
	cost          team.Money
	priced        bool // a cost has been reported, though it may be 0
}

func (a amount) tokens() int64 { return a.input + a.output }

// total is a row of usage_totals.
type total struct {
	amount
	subject    int64
	reportedAt db.Time
	unpriced   int64 // sessions that have reported tokens and no cost
	unpricedAt db.Time
}

func (t total) describe() wire.Usage {
	used := wire.Usage{InputTokens: t.input, OutputTokens: t.output}
	if t.priced {
		used.CostUSD = new(t.cost.USD())
		used.CostPartial = t.unpriced > 0
	}
	return used
}

const selectTotals = `SELECT subject, reported_at, input_tokens, output_tokens, cost, priced, unpriced, unpriced_at
	FROM usage_totals WHERE team_id = $1 AND kind = $2 `

func scanTotal(row db.Row) (t total) {
	row.Scan(&t.subject, &t.reportedAt, &t.input, &t.output, &t.cost, &t.priced, &t.unpriced, &t.unpricedAt)
	return t
}

// getTotal returns zeros if nothing has been reported.
func getTotal(tx *db.Tx, teamID int64, kind string, subject int64) total {
	return scanTotal(tx.Row(selectTotals+`AND subject = $3`, teamID, kind, subject))
}

// OfTeam returns what a team has used, with what its removed members did.
func OfTeam(tx *db.Tx, teamID int64) wire.Usage { return getTotal(tx, teamID, ofTeam, 0).describe() }

// OfMembers returns what each member that has reported has used, by its id.
func OfMembers(tx *db.Tx, teamID int64) map[int64]wire.Usage {
	used := map[int64]wire.Usage{}
	for t := range db.Each(tx, scanTotal, selectTotals, teamID, ofMember) {
		used[t.subject] = t.describe()
	}
	return used
}

// OfTask returns what has been used on a task, or nil if nothing has been reported.
func OfTask(tx *db.Tx, teamID int64, id wire.TaskID) *wire.Usage {
	t := getTotal(tx, teamID, ofTask, int64(id))
	if t.reportedAt == 0 {
		return nil
	}
	return new(t.describe())
}

// AddToTasks sets Usage on each of the tasks that any has been reported for.
func AddToTasks(tx *db.Tx, teamID int64, tasks []wire.Task) {
	if len(tasks) == 0 {
		return
	}
	byID := map[wire.TaskID]*wire.Task{}
	first, last := tasks[0].ID, tasks[0].ID
	for i, task := range tasks {
		byID[task.ID] = &tasks[i]
		first = min(first, task.ID)
		last = max(last, task.ID)
	}
	for t := range db.Each(tx, scanTotal, selectTotals+`AND subject BETWEEN $3 AND $4`, teamID, ofTask, first, last) {
		if task := byID[wire.TaskID(t.subject)]; task != nil {
			task.Usage = new(t.describe())
		}
	}
}
