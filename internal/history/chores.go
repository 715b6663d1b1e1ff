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
	oldest     string
	oldestArgs []any
	// prune deletes those from the cutoff or before.
	prune func(team int64, cutoff db.Time) deleter
}

func (p *Pruner) chores() []chore {
	return []chore{
		{
			keep:       p.keep,
			oldest:     `SELECT at FROM log WHERE team_id = t.id AND at < $1 ORDER BY rev LIMIT 1 OFFSET 1`,
			oldestArgs: []any{db.Now().Add(fromTheFuture)},
			prune:      p.pruneLog,
		},
		aged(ReplayWindow, rows{"replays", "at", "TRUE"}),
		aged(p.keep, rows{"waits", "ended_at", "ended_at > 0"}),
		aged(p.keep, rows{"activity", "at", "TRUE"}),
		aged(p.keep, rows{"notifications", "ended_at", "ended_at > 0"}),
		aged(p.keep, rows{"leases", "expires_at", "TRUE"}),
		aged(p.keep, rows{"tokens", "revoked_at", "revoked_at > 0"}),
		// A reservation's clock stands still during a pause. No index has its expiry.
		agedBy("expires_at", p.keep, rows{"reservations", "path",
			`NOT EXISTS (SELECT 1 FROM teams
				WHERE id = reservations.team_id AND paused_at > 0 AND paused_at < reservations.expires_at)`}),
	}
}

// aged is the chore of rows that are in the order of the time that they expire by.
func aged(keep time.Duration, r rows) chore { return agedBy(r.order, keep, r) }

// agedBy is the chore of rows that expire by the time in a column.
func agedBy(column string, keep time.Duration, r rows) chore {
	expired := rows{r.table, r.order, r.condition + ` AND ` + column + ` <= $2`}
	return chore{
		keep:   keep,
		oldest: fmt.Sprintf(`SELECT min(%s) FROM %s WHERE team_id = t.id AND %s`, column, r.table, r.condition),
		prune:  func(team int64, cutoff db.Time) deleter { return expired.deleter(nil, team, cutoff) },
	}
}
