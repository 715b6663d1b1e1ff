package history

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
)

// bite deletes a few rows, and reports whether there may be more. It remembers
// how far it has got, so it must not be used again once its transaction has failed.
type bite func(*db.Tx) (more bool)

// rows are those of one team in a table that meet a condition.
type rows struct{ table, order, condition string }

// dependent makes the statement that deletes what hangs on the rows that a condition chooses.
type dependent func(condition string) string

// erase deletes the rows in order. $1 is the team, and further arguments are the
// condition's. Each bite goes on from the last: PostgreSQL keeps deleted rows
// until its next vacuum, so starting from the top each time would be quadratic.
func (r rows) erase(dependents []dependent, args ...any) bite {
	var last any
	return func(tx *db.Tx) bool {
		chosen, args := `team_id = $1 AND `+r.condition, slices.Clone(args)
		narrow := func(comparison string) {
			args = append(args, last)
			chosen += fmt.Sprintf(` AND %s %s $%d`, r.order, comparison, len(args))
		}
		if last != nil {
			narrow(">")
		}
		next := db.Column[any](tx, fmt.Sprintf(`SELECT %[1]s FROM %[2]s WHERE %[3]s ORDER BY %[1]s LIMIT %[4]d`, r.order, r.table, chosen, rowsPerBite), args...)
		if len(next) == 0 {
			return false
		}
		last = next[len(next)-1]
		narrow("<=")
		for _, statement := range dependents {
			tx.Exec(statement(chosen), args...)
		}
		tx.Exec(`DELETE FROM `+r.table+` WHERE `+chosen, args...)
		return len(next) == rowsPerBite
	}
}
