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

// UsedVersion returns the version that a stale input of a task had before it changed, which is 0 if it had none.
func UsedVersion(tx *db.Tx, teamID int64, id wire.TaskID, key string) (version int64, known bool) {
	version = tx.Int(`SELECT used_version FROM inputs WHERE team_id = $1 AND task = $2 AND key = $3`, teamID, id, key)
	return version, version >= 0
}

// Blockers returns the briefs of the tasks that a task comes after, those that still hold it up first.
func Blockers(tx *db.Tx, teamID int64, id wire.TaskID) []*Brief {
	return db.All(tx, scanBrief, selectBriefs+`WHERE t.team_id = $1
		AND t.number IN (SELECT blocker FROM blockers WHERE team_id = $1 AND task = $2)
		ORDER BY`+hasLetGo+`, t.number`, teamID, id)
}

// Dependents returns the briefs of up to limit tasks that come after a task.
func Dependents(tx *db.Tx, teamID int64, id wire.TaskID, limit int) []*Brief {
	return db.All(tx, scanBrief, selectBriefs+`WHERE t.team_id = $1
		AND t.number IN (SELECT task FROM blockers WHERE team_id = $1 AND blocker = $2)
		ORDER BY`+hasLetGo+`, t.number LIMIT $3`, teamID, id, limit)
}

// hasLetGo is the SQL condition that the task t holds nothing up.
const hasLetGo = ` t.status IN ('completed', 'cancelled') `

// Dependency says that a task comes after its blocker.
type Dependency struct {
	Task, Blocker wire.TaskID
	Holds         bool // neither is through, so the task waits for the blocker
}

// Dependencies lists up to limit of those that one task has a part in, or for the task 0 of all, and counts them.
// Those that hold come first, then the others of unfinished tasks.
func Dependencies(tx *db.Tx, teamID int64, of wire.TaskID, limit int) (listed []Dependency, total int) {
	scan := func(row db.Row) Dependency {
		var d Dependency
		row.Scan(&d.Task, &d.Blocker, &d.Holds, &total)
		return d
	}
	listed = db.All(tx, scan, `SELECT b.task, b.blocker,
			NOT`+hasLetGo+`AND NOT (SELECT`+hasLetGo+`FROM tasks t WHERE t.team_id = $1 AND t.number = b.blocker),
			count(*) OVER ()
		FROM blockers b JOIN tasks t ON t.team_id = b.team_id AND t.number = b.task
		WHERE b.team_id = $1 AND (b.task = $2 OR b.blocker = $2 OR $3)
		ORDER BY 3 DESC,`+hasLetGo+`, b.task, b.blocker LIMIT $4`, teamID, of, of == 0, limit)
	return listed, total
}

// ReachedSince lists up to limit of the tasks that have a status and got it since a moment, the latest first.
// It also counts them all.
func ReachedSince(tx *db.Tx, teamID int64, status wire.TaskStatus, since db.Time, limit int) ([]wire.TaskID, int) {
	const chosen = ` FROM tasks /* INDEXED BY tasks_by_status_at */
		WHERE team_id = $1 AND status = $2 AND status_at >= $3 `
	ids := db.Column[wire.TaskID](tx, `SELECT number`+chosen+`ORDER BY status_at DESC, number LIMIT $4`,
		teamID, status, since, limit)
	return ids, int(tx.Int(`SELECT count(*)`+chosen, teamID, status, since))
}

// IsMerged reports whether a runner has merged the task's latest round.
func (t *Task) IsMerged() bool {
	return len(t.Rounds) > 0 && t.Rounds[len(t.Rounds)-1].Outcome == wire.OutcomeMerged
}

// PastRound is a round of some task, without its evidence.
type PastRound struct {
	wire.Round
	Task wire.TaskID
}

// SetbacksSince returns up to limit rounds that have failed their check or conflicted since a moment, the latest first.
func SetbacksSince(tx *db.Tx, teamID int64, since db.Time, limit int) []PastRound {
	return roundsSince(tx, `outcome IN ('failed', 'conflict')`, teamID, since, limit)
}

// VerdictsSince is SetbacksSince for the rounds that have had a verdict.
func VerdictsSince(tx *db.Tx, teamID int64, since db.Time, limit int) []PastRound {
	return roundsSince(tx, `verdict <> ''`, teamID, since, limit)
}

func roundsSince(tx *db.Tx, condition string, teamID int64, since db.Time, limit int) []PastRound {
	scan := func(row db.Row) PastRound {
		var r PastRound
		row.Scan(&r.Task, &r.Round.Round, &r.Outcome, &r.At, &r.Verdict, &r.By, &r.Note)
		return r
	}
	return db.All(tx, scan, `SELECT task, round, outcome, outcome_at, verdict, reviewer, note FROM rounds
		WHERE team_id = $1 AND outcome_at >= $2 AND `+condition+` ORDER BY outcome_at DESC LIMIT $3`, teamID, since, limit)
}
