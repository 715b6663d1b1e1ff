// Package task holds the rules for a team's task graph, its claims, its path
// reservations and its stalls. It serves the server and is no library.
package task

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// Task is a piece of work.
type Task struct {
	wire.Task

	ownerID    int64
	reviewerID int64
	failures   int // conflicts and failed checks in a row
}

// clone returns a copy to change. Its lists are shared, so they are replaced and never edited.
func (t *Task) clone() *Task { return new(*t) }

// label names the task in the server's own words.
func (t *Task) label() string { return fmt.Sprintf("%s %q", t.ID, prose.Shorten(t.Subject, 100)) }

func (t *Task) labelWithOwner() string {
	if t.ownerID == 0 {
		return t.label()
	}
	return t.label() + " by " + prose.Name(t.Owner)
}

// isOthers reports whether someone other than the actor owns the task.
func (t *Task) isOthers(a *team.Actor) bool { return t.ownerID != 0 && t.ownerID != a.ID }

// check refuses a task that cannot be stored.
func (t *Task) check() error {
	if strings.TrimSpace(t.Subject) == "" {
		return fault.Invalid("A task needs a subject.")
	}
	if t.ProgressTotal > 0 && t.ProgressCurrent > t.ProgressTotal {
		return fault.Invalid("progress_current (%d) is past progress_total (%d) of %s. Raise the total in the same call.",
			t.ProgressCurrent, t.ProgressTotal, t.ID)
	}
	return cmp.Or(
		team.CheckText("subject", t.Subject),
		team.CheckText("description", t.Description),
		team.CheckText("technical_note", t.Note),
		checkKeys("inputs", t.Inputs),
		checkKeys("handoff_context_keys", t.ContextKeys))
}

func checkKeys(argument string, keys []string) error {
	if err := checkLinks(argument, len(keys)); err != nil {
		return err
	}
	for _, key := range keys {
		if err := blackboard.CheckKey(key); err != nil {
			return fault.In(argument, err)
		}
	}
	return nil
}

// sortedSet never returns nil, so its JSON is a list.
func sortedSet[T cmp.Ordered](items []T) []T {
	sorted := append([]T{}, items...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// newline is a line break in SQL, as both engines read it.
const newline = "'\n'"

// selectTasks reads blockers and inputs one to a line. An input has "!" before it if it is stale, and else a space.
const selectTasks = `SELECT t.number, t.subject, t.description, t.status,
		t.owner_id, coalesce((SELECT name FROM members WHERE id = t.owner_id), ''),
		t.open_blockers > 0, t.parent, t.technical_note, t.progress_current, t.progress_total, t.context_keys, t.updated_at,
		EXISTS (SELECT 1 FROM tasks c WHERE c.team_id = t.team_id AND c.parent = t.number),
		coalesce((SELECT string_agg(CAST(blocker AS TEXT), ` + newline + `)
			FROM blockers WHERE team_id = t.team_id AND task = t.number), ''),
		coalesce((SELECT string_agg(CASE WHEN stale THEN '!' ELSE ' ' END || key, ` + newline + `)
			FROM inputs WHERE team_id = t.team_id AND task = t.number), ''),
		t.reviewer_id, coalesce((SELECT CASE role WHEN 'lead' THEN 'lead' ELSE name END
			FROM members WHERE id = t.reviewer_id), 'none'),
		t.stage, t.round, t.failures, t.paths, t.evidence
	FROM tasks t `

func scanTask(row db.Row) *Task {
	t := Task{Task: wire.Task{BlockedBy: []wire.TaskID{}, Inputs: []string{}, Stale: []string{}}}
	var contextKeys, blockers, inputs, paths, evidence string
	found := row.Scan(&t.ID, &t.Subject, &t.Description, &t.Status, &t.ownerID, &t.Owner,
		&t.Blocked, &t.ParentID, &t.Note, &t.ProgressCurrent, &t.ProgressTotal, &contextKeys, &t.UpdatedAt,
		&t.HasSubtasks, &blockers, &inputs,
		&t.reviewerID, &t.Review, &t.Stage, &t.Round, &t.failures, &paths, &evidence)
	if !found {
		return nil
	}
	t.ContextKeys = team.Lines(contextKeys)
	t.Paths = team.Lines(paths)
	t.Evidence = decodeEvidence(evidence)
	for _, blocker := range team.Lines(blockers) {
		number, _ := strconv.ParseInt(blocker, 10, 64) // the query wrote it
		t.BlockedBy = append(t.BlockedBy, wire.TaskID(number))
	}
	for _, input := range team.Lines(inputs) {
		key := input[1:]
		t.Inputs = append(t.Inputs, key)
		if input[0] == '!' {
			t.Stale = append(t.Stale, key)
		}
	}
	slices.Sort(t.BlockedBy)
	slices.Sort(t.Inputs)
	slices.Sort(t.Stale)
	return &t
}

// selectHeads reads only what a notice about a task needs.
const selectHeads = `SELECT t.number, substr(t.subject, 1, 200), t.status, t.owner_id, t.open_blockers > 0 FROM tasks t `

func scanHead(row db.Row) *Task {
	var t Task
	row.Scan(&t.ID, &t.Subject, &t.Status, &t.ownerID, &t.Blocked)
	return &t
}

func idsOf(tasks []*Task) []wire.TaskID {
	ids := make([]wire.TaskID, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	return ids
}

// Get returns a task with its rounds, which a list leaves out.
func Get(tx *db.Tx, teamID int64, id wire.TaskID) (*Task, error) {
	t := scanTask(tx.Row(selectTasks+`WHERE t.team_id = $1 AND t.number = $2`, teamID, id))
	if t == nil {
		return nil, notFound(id)
	}
	if t.Round > 0 {
		t.Rounds = readRounds(tx, teamID, id)
	}
	return t, nil
}

// Outcome returns a task's status and note.
func Outcome(tx *db.Tx, teamID int64, id wire.TaskID) (status wire.TaskStatus, note string, err error) {
	found := tx.Row(`SELECT status, technical_note FROM tasks WHERE team_id = $1 AND number = $2`, teamID, id).
		Scan(&status, &note)
	if !found {
		return "", "", notFound(id)
	}
	return status, note, nil
}

func notFound(id wire.TaskID) error {
	return fault.New(fault.NotFound, "This team has no task %s. task_list shows its tasks.", id)
}

// Query chooses tasks.
type Query struct {
	Parent wire.TaskID // only under this one
	Deep   bool        // at any depth, instead of directly under Parent or at the top
	Owner  int64       // only this member's
	Status wire.TaskStatus
	After  wire.TaskID
	Limit  int
}

// isBelow is the SQL condition that t is a subtask, at any depth, of the task "?".
const isBelow = `t.number IN (WITH RECURSIVE below (number) AS (
		SELECT number FROM tasks WHERE team_id = $1 AND parent = ?
		UNION ALL
		SELECT c.number FROM below CROSS JOIN tasks c /* INDEXED BY tasks_by_parent */
		WHERE c.team_id = $1 AND c.parent = below.number)
	SELECT number FROM below)`

// List yields the tasks that q chooses, oldest first.
func List(tx *db.Tx, teamID int64, q Query) iter.Seq[*Task] {
	where := `WHERE t.team_id = $1 AND t.number > $2`
	args := []any{teamID, q.After, q.Limit}
	and := func(condition string, value any) {
		args = append(args, value)
		where += " AND " + strings.ReplaceAll(condition, "?", "$"+strconv.Itoa(len(args)))
	}
	if !q.Deep {
		and(`t.parent = ?`, q.Parent)
	} else if q.Parent != 0 {
		and(isBelow, q.Parent)
	}
	if q.Owner != 0 {
		and(`t.owner_id = ?`, q.Owner)
	}
	if q.Status != "" {
		and(`t.status = ?`, q.Status)
	}
	return db.Each(tx, scanTask, selectTasks+where+` ORDER BY t.number LIMIT $3`, args...)
}

const (
	// fromOpen chooses the tasks still to do of the team $1 that the member $2 owns, or with 0 that nobody does.
	fromOpen = `/* INDEXED BY tasks_open */
		WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id = $2 `
	// fromUnblocked chooses those of them that are pending and that no task blocks, oldest first.
	fromUnblocked = fromOpen + `AND t.status = 'pending' AND t.open_blockers = 0 ORDER BY t.number`
)

// Owned returns up to limit of a member's open tasks: those in progress, those that are pending, and those in review.
func Owned(tx *db.Tx, teamID, owner int64, limit int) []*Task {
	toDo := db.All(tx, scanTask, selectTasks+fromOpen+`ORDER BY t.status, t.open_blockers, t.number LIMIT $3`,
		teamID, owner, limit)
	return slices.AppendSeq(toDo, List(tx, teamID, Query{Deep: true, Owner: owner, Status: inReview, Limit: limit - len(toDo)}))
}

// Current returns the oldest task in progress of each member that has one.
func Current(tx *db.Tx, teamID int64) map[int64]wire.TaskID {
	return db.Map[int64, wire.TaskID](tx, `SELECT owner_id, number FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status = 'in_progress' ORDER BY number DESC`, teamID)
}

// Counts returns how many tasks have each status.
func Counts(tx *db.Tx, teamID int64) map[wire.TaskStatus]int {
	return db.Map[wire.TaskStatus, int](tx, `SELECT status, tasks FROM task_counts WHERE team_id = $1 AND tasks > 0`, teamID)
}
