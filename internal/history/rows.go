package history

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
)

// deleter deletes a few rows each time that it is called, and reports whether there may be more.
// It remembers how far it has got, so it must not be used again once its transaction has failed.
type deleter func(*db.Tx) (more bool)

// rows are those of one team in a table that meet a condition. order is a column to go through them by.
type rows struct{ table, order, condition string }

// dependent makes the statement that deletes what hangs on the rows that a condition chooses.
type dependent func(condition string) string

// deleter deletes the rows in order. $1 is the team, and further arguments are the
// condition's. Each call goes on from the last: PostgreSQL keeps deleted rows
// until its next vacuum, so starting from the top each time would be quadratic.
func (r rows) deleter(dependents []dependent, args ...any) deleter {
	return r.deleterOf(rowsAtOnce, dependents, args...)
}

// deleterOf is deleter for so many rows in each call.
func (r rows) deleterOf(atOnce int, dependents []dependent, args ...any) deleter {
	var last any
	return func(tx *db.Tx) bool {
		chosen := choice{`team_id = $1 AND ` + r.condition, args}
		if last != nil {
			chosen = chosen.and(r.order+` >`, last)
		}
		query := fmt.Sprintf(`SELECT %[1]s FROM %s WHERE %s ORDER BY %[1]s LIMIT %[4]d`,
			r.order, r.table, chosen.condition, atOnce)
		next := db.Column[any](tx, query, chosen.args...)
		if len(next) == 0 {
			return false
		}
		last = next[len(next)-1]
		chosen = chosen.and(r.order+` <=`, last)
		for _, statement := range dependents {
			tx.Exec(statement(chosen.condition), chosen.args...)
		}
		tx.Exec(`DELETE FROM `+r.table+` WHERE `+chosen.condition, chosen.args...)
		return len(next) == atOnce
	}
}

// choice is a condition with its arguments.
type choice struct {
	condition string
	args      []any
}

// and narrows a choice by a comparison, such as "at >", with a value.
func (c choice) and(comparison string, value any) choice {
	return choice{
		condition: fmt.Sprintf(`%s AND %s $%d`, c.condition, comparison, len(c.args)+1),
		args:      append(slices.Clone(c.args), value),
	}
}
