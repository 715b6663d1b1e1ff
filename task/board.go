package task

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Brief is as much of a task as one line shows.
type Brief struct {
	ID              wire.TaskID
	Subject         string // its start
	Status          wire.TaskStatus
	Owner           string
	Stale           bool // one of its inputs is
	ProgressCurrent int
	ProgressTotal   int

	ownerID int64
}

// Blocks reports whether the task holds up those that depend on it.
func (b *Brief) Blocks() bool { return blocks(b.Status) }

const selectBriefs = `SELECT t.number, substr(t.subject, 1, 200), t.status, t.owner_id,
	coalesce((SELECT name FROM members WHERE id = t.owner_id), ''),
	EXISTS (SELECT 1 FROM inputs WHERE team_id = t.team_id AND task = t.number AND stale),
	t.progress_current, t.progress_total FROM tasks t `

func scanBrief(row db.Row) *Brief {
	var b Brief
	row.Scan(&b.ID, &b.Subject, &b.Status, &b.ownerID, &b.Owner, &b.Stale, &b.ProgressCurrent, &b.ProgressTotal)
	return &b
}

// GetBrief returns the brief of a task that exists.
func GetBrief(tx *db.Tx, teamID int64, id wire.TaskID) *Brief {
	return scanBrief(tx.Row(selectBriefs+`WHERE t.team_id = $1 AND t.number = $2`, teamID, id))
}

// CurrentBriefs returns, by owner, the oldest task in progress of each member that has one.
func CurrentBriefs(tx *db.Tx, teamID int64) map[int64]*Brief {
	newestFirst := db.Each(tx, scanBrief, selectBriefs+`/* INDEXED BY tasks_by_status */
		WHERE t.team_id = $1 AND t.status = 'in_progress' ORDER BY t.number DESC`, teamID)
	byOwner := map[int64]*Brief{}
	for b := range newestFirst {
		byOwner[b.ownerID] = b
	}
	return byOwner
}

// WithStaleInputs lists the tasks under which an input has changed, newest first.
func WithStaleInputs(tx *db.Tx, teamID int64, limit int) []wire.TaskID {
	return db.Column[wire.TaskID](tx, `SELECT DISTINCT task FROM inputs
		WHERE team_id = $1 AND stale ORDER BY task DESC LIMIT $2`, teamID, limit)
}

// Dependency says that a task comes after its blocker.
type Dependency struct {
	Task, Blocker wire.TaskID
}

// Dependencies lists those that one task has a part in, or for the task 0 all. Those of open tasks come first.
func Dependencies(tx *db.Tx, teamID int64, of wire.TaskID, limit int) []Dependency {
	scan := func(row db.Row) Dependency {
		var d Dependency
		row.Scan(&d.Task, &d.Blocker)
		return d
	}
	return db.All(tx, scan, `SELECT b.task, b.blocker
		FROM blockers b JOIN tasks t ON t.team_id = b.team_id AND t.number = b.task
		WHERE b.team_id = $1 AND (b.task = $2 OR b.blocker = $2 OR $3)
		ORDER BY t.status IN ('pending', 'in_progress') DESC, b.task, b.blocker LIMIT $4`, teamID, of, of == 0, limit)
}
