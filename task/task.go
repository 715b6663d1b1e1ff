// Package task holds the rules for a team's task graph, its claims, its path
// reservations and its stalls. It serves the server and is no library.
package task

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

type letter struct{}

func (letter) Letter() string { return "t" }

// ID looks like t3. Each team counts from 1.
type ID = team.ID[letter]

// Statuses.
const (
	Pending    = "pending"
	InProgress = "in_progress"
	Completed  = "completed"
	Failed     = "failed"
	Cancelled  = "cancelled"
)

// Statuses lists them all.
var Statuses = []string{Pending, InProgress, Completed, Failed, Cancelled}

// IsOpen reports whether a task with this status is still to be finished.
func IsOpen(status string) bool { return status == Pending || status == InProgress }

// blocks reports whether a blocker with this status holds up its dependents.
func blocks(status string) bool { return status != Completed && status != Cancelled }

// Task is a piece of work.
type Task struct {
	ID              ID       `json:"id"`
	Subject         string   `json:"subject"`
	Description     string   `json:"description"`
	Status          string   `json:"status"`
	Owner           string   `json:"owner"`
	BlockedBy       []ID     `json:"blocked_by"`
	Blocked         bool     `json:"blocked,omitempty"` // by a blocker that is not completed or cancelled
	ParentID        ID       `json:"parent_id,omitempty"`
	Inputs          []string `json:"inputs"`
	Stale           []string `json:"stale"`
	Note            string   `json:"technical_note"`
	ProgressCurrent int      `json:"progress_current"`
	ProgressTotal   int      `json:"progress_total"`
	ContextKeys     []string `json:"handoff_context_keys,omitempty"`
	HasSubtasks     bool     `json:"has_subtasks,omitempty"`
	UpdatedAt       db.Time  `json:"updated_at"`

	ownerID int64
}

// label names the task in the server's own words.
func (t *Task) label() string { return fmt.Sprintf("%s %q", t.ID, prose.Shorten(t.Subject, 100)) }

const selectTasks = `SELECT t.number, t.subject, t.description, t.status, t.owner_id, coalesce((SELECT name FROM members WHERE id = t.owner_id), ''),
	t.open_blockers > 0, t.parent, t.technical_note, t.progress_current, t.progress_total, t.context_keys, t.updated_at,
	EXISTS (SELECT 1 FROM tasks c WHERE c.team_id = t.team_id AND c.parent = t.number),
	coalesce((SELECT string_agg(CAST(blocker AS TEXT), '` + "\n" + `') FROM blockers WHERE team_id = t.team_id AND task = t.number), ''),
	coalesce((SELECT string_agg(CASE WHEN stale THEN '!' ELSE ' ' END || key, '` + "\n" + `') FROM inputs WHERE team_id = t.team_id AND task = t.number), '')
	FROM tasks t `

func scanTask(row db.Row) *Task {
	t := Task{BlockedBy: []ID{}, Inputs: []string{}, Stale: []string{}}
	var contextKeys, blockers, inputs string
	if !row.Scan(&t.ID, &t.Subject, &t.Description, &t.Status, &t.ownerID, &t.Owner, &t.Blocked, &t.ParentID, &t.Note,
		&t.ProgressCurrent, &t.ProgressTotal, &contextKeys, &t.UpdatedAt, &t.HasSubtasks, &blockers, &inputs) {
		return nil
	}
	t.ContextKeys = team.Lines(contextKeys)
	for _, blocker := range team.Lines(blockers) {
		n, _ := strconv.ParseInt(blocker, 10, 64)
		t.BlockedBy = append(t.BlockedBy, ID(n))
	}
	for _, input := range team.Lines(inputs) {
		if t.Inputs = append(t.Inputs, input[1:]); strings.HasPrefix(input, "!") {
			t.Stale = append(t.Stale, input[1:])
		}
	}
	slices.Sort(t.BlockedBy)
	slices.Sort(t.Inputs)
	slices.Sort(t.Stale)
	return &t
}

// Get returns a task.
func Get(tx *db.Tx, teamID int64, id ID) (*Task, error) {
	if t := scanTask(tx.Row(selectTasks+`WHERE t.team_id = $1 AND t.number = $2`, teamID, id)); t != nil {
		return t, nil
	}
	return nil, notFound(id)
}

// Outcome returns a task's status and note.
func Outcome(tx *db.Tx, teamID int64, id ID) (status, note string, err error) {
	if !tx.Row(`SELECT status, technical_note FROM tasks WHERE team_id = $1 AND number = $2`, teamID, id).Scan(&status, &note) {
		err = notFound(id)
	}
	return status, note, err
}

func notFound(id ID) error {
	return fault.New(fault.NotFound, "This team has no task %s. task_list shows its tasks.", id)
}

// Query chooses tasks.
type Query struct {
	Parent ID    // only under this one
	Deep   bool  // at any depth, instead of directly under Parent or at the top
	Owner  int64 // only this member's
	Status string
	After  ID
	Limit  int
}

// List yields the tasks that q chooses, oldest first.
func List(tx *db.Tx, teamID int64, q Query) iter.Seq[*Task] {
	where, args := "", []any{teamID, q.After, q.Limit}
	and := func(condition string, value any) {
		args = append(args, value)
		where += " AND " + strings.ReplaceAll(condition, "?", "$"+strconv.Itoa(len(args)))
	}
	switch {
	case !q.Deep:
		and(`t.parent = ?`, q.Parent)
	case q.Parent != 0:
		and(`t.number IN (WITH RECURSIVE below (number) AS (SELECT number FROM tasks WHERE team_id = $1 AND parent = ?
			UNION ALL SELECT c.number FROM below CROSS JOIN tasks c /* INDEXED BY tasks_by_parent */ WHERE c.team_id = $1 AND c.parent = below.number) SELECT number FROM below)`, q.Parent)
	}
	if q.Owner != 0 {
		and(`t.owner_id = ?`, q.Owner)
	}
	if q.Status != "" {
		and(`t.status = ?`, q.Status)
	}
	return db.Each(tx, scanTask, selectTasks+`WHERE t.team_id = $1 AND t.number > $2`+where+` ORDER BY t.number LIMIT $3`, args...)
}

const fromOpen = `/* INDEXED BY tasks_open */ WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id = $2 `

// Owned returns up to limit of a member's open tasks, those in progress first.
func Owned(tx *db.Tx, teamID, owner int64, limit int) []*Task {
	return db.All(tx, scanTask, selectTasks+fromOpen+`ORDER BY t.status, t.open_blockers, t.number LIMIT $3`, teamID, owner, limit)
}

// Current returns the oldest task in progress of each member that has one.
func Current(tx *db.Tx, teamID int64) map[int64]ID {
	return db.Map[int64, ID](tx, `SELECT owner_id, number FROM tasks /* INDEXED BY tasks_by_status */ WHERE team_id = $1 AND status = 'in_progress' ORDER BY number DESC`, teamID)
}

// Counts returns how many tasks have each status.
func Counts(tx *db.Tx, teamID int64) map[string]int {
	return db.Map[string, int](tx, `SELECT status, tasks FROM task_counts WHERE team_id = $1 AND tasks > 0`, teamID)
}
