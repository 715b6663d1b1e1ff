package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// lateWrites is how long after a purge its rows are erased once more: a call
// that was under way stores its sign of life, or its search index, a moment late.
const lateWrites = 5 * time.Second

// documentsAtOnce is few, since the search index goes through every word of one that it forgets.
const documentsAtOnce = 5

// references names the table that a column leads to, in the tables that have no team_id.
var references = map[string]string{"entry_id": "entries", "token_id": "tokens", "docid": "search_docs"}

// Purge makes a closed team vanish at once, and notes that its rows are to be erased.
func Purge(tx *db.Tx, t *team.Team) error {
	if t.ClosedAt == 0 {
		return fault.Invalid("The team %s is open, and only a closed one can be purged. "+
			"Close it with team_delete; team_list names the closed ones.", prose.Name(t.Name))
	}
	tx.Exec(`DELETE FROM teams WHERE id = $1`, t.ID)
	tx.Exec(`INSERT INTO purges (team, at) VALUES ($1, $2)`, t.ID, tx.Now)
	// Positions count up from the highest one there is, so the team's must outlive it.
	tx.Exec(`INSERT INTO outside (team_id, position) SELECT $2, position FROM outside WHERE team_id = $1
		ON CONFLICT (team_id) DO UPDATE SET position = excluded.position
		WHERE excluded.position > outside.position`, t.ID, db.NoTeam)
	tx.ListChanged(t.ID)
	return nil
}

// FinishPurges returns once the purged teams' rows are erased. If it fails, the pruner goes on with it.
func (p *Pruner) FinishPurges(ctx context.Context) error {
	defer p.Reconsider()
	_, err := p.erasePurged(ctx)
	return err
}

// erasePurged reports whether it must be called again, once late writes have been stored.
func (p *Pruner) erasePurged(ctx context.Context) (unfinished bool, err error) {
	var purged map[int64]db.Time
	readAt := db.Now()
	err = p.store.Read(ctx, func(tx *db.Tx) error {
		purged = db.Map[int64, db.Time](tx, `SELECT team, at FROM purges`)
		return nil
	})
	if err != nil || len(purged) == 0 {
		return false, err
	}
	schema, err := db.CurrentSchema()
	if err != nil {
		return false, err
	}
	p.store.Flush()
	for teamID, at := range purged {
		isLastTime := at.Add(lateWrites) <= db.Now()
		unfinished = unfinished || !isLastTime
		if at > readAt { // The team was still being created, and may be whole by now.
			continue
		}
		left := erasures(schema, teamID)
		// The team's lock went with its row.
		err := p.inSteps(ctx, db.NoTeam, func(tx *db.Tx) bool {
			isWhole := tx.Int(`SELECT 1 FROM teams WHERE id = $1`, teamID) == 1
			if isWhole { // Its creation took longer than was thought possible, as when the machine slept.
				return false
			}
			if tx.MergeTerms() {
				return true
			}
			more := left[0](tx)
			if !more {
				left = left[1:]
			}
			if len(left) == 0 && isLastTime {
				tx.Exec(`DELETE FROM purges WHERE team = $1`, teamID)
			}
			return len(left) > 0
		})
		if err != nil {
			return false, err
		}
	}
	return unfinished, nil
}

// erasures covers every table that has a team_id, and those that reach their team through one.
func erasures(schema db.Schema, teamID int64) (all []deleter) {
	// One key may have any number of versions, so they go with their changes, a few at a time.
	dependents := map[string][]dependent{"log": {deleteVersions}}
	var owned []db.Table
	for _, table := range schema.Tables {
		if slices.Contains(table.Columns, "team_id") {
			owned = append(owned, table)
			continue
		}
		for _, column := range table.Columns {
			if owner := references[column]; owner != "" {
				dependents[owner] = append(dependents[owner], func(owners string) string {
					return fmt.Sprintf(`DELETE FROM %s WHERE %s IN (SELECT id FROM %s WHERE %s)`,
						table.Name, column, owner, owners)
				})
			}
		}
	}
	// Tokens must stop working first. Triggers add to the log. SQLite reuses an
	// entry's id, so all that names one goes before it.
	order := map[string]int{"tokens": -1, "log": 1, "entries": 2}
	slices.SortStableFunc(owned, func(a, b db.Table) int { return cmp.Compare(order[a.Name], order[b.Name]) })
	for _, table := range owned {
		itsRows := rows{table.Name, cmp.Or(table.TeamOrder, "team_id"), "TRUE"}
		atOnce := rowsAtOnce
		if table.Name == "search_docs" {
			atOnce = documentsAtOnce
		}
		all = append(all, itsRows.deleterOf(atOnce, dependents[table.Name], teamID))
	}
	return all
}
