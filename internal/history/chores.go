package history

import (
	"fmt"
	"time"

	"github.com/teamboard/teamboard/internal/db"
)

// chore is one kind of thing that expires.
type chore struct {
	keep time.Duration
	// oldest is a query for the time of the oldest one in the team t, which may be [db.NoTeam].
	oldest string
	// bite deletes a few of those from the cutoff or before, and reports whether there may be more.
	bite func(tx *db.Tx, team int64, cutoff db.Time) bool
}

func (p *Pruner) chores() []chore {
	return []chore{
		{p.keep, `SELECT at FROM log WHERE team_id = t.id ORDER BY rev LIMIT 1 OFFSET 1`, p.pruneLog},
		aged(ReplayWindow, "replays", "caller, key", "at", "TRUE"),
		aged(p.keep, "waits", "node, number", "ended_at", "ended_at > 0"),
		aged(p.keep, "leases", "member_id", "expires_at", "TRUE"),
		// A reservation's clock stands still during a pause.
		aged(p.keep, "reservations", "team_id, path", "expires_at",
			"NOT EXISTS (SELECT 1 FROM teams WHERE id = reservations.team_id AND paused_at > 0 AND paused_at < reservations.expires_at)"),
	}
}

// aged is the chore of a table whose rows, if they meet a condition, expire by the time in one column.
func aged(keep time.Duration, table, key, column, condition string) chore {
	remove := deleteSome(table, key, fmt.Sprintf(`team_id = $1 AND %s <= $2 AND %s`, column, condition))
	return chore{
		keep:   keep,
		oldest: fmt.Sprintf(`SELECT min(%s) FROM %s WHERE team_id = t.id AND %s`, column, table, condition),
		// Not all who write these rows take this team's lock, and PostgreSQL checks only the outer condition again.
		bite: func(tx *db.Tx, team int64, cutoff db.Time) bool {
			return tx.Exec(remove+` AND `+column+` <= $2`, team, cutoff) == rowsPerBite
		},
	}
}

// deleteSome is the statement that deletes one bite of the rows that meet a condition.
func deleteSome(table, key, condition string) string {
	return fmt.Sprintf(`DELETE FROM %[1]s WHERE (%[2]s) IN (SELECT %[2]s FROM %[1]s WHERE %[3]s LIMIT %[4]d)`, table, key, condition, rowsPerBite)
}
