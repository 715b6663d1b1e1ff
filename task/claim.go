package task

import (
	"cmp"
	"errors"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// A claim holds the write lock, so it looks up the paths of only so many unblocked tasks.
const (
	mostTried      = 200
	mostPathsTried = 1000
)

// tries counts the tasks whose paths have been looked up.
type tries struct{ tasks, paths int }

func (n *tries) add(t *Task) {
	n.tasks++
	n.paths += len(t.Paths)
}

func (n *tries) areUsedUp() bool { return n.tasks >= mostTried || n.paths >= mostPathsTried }

// Choice is what a claim would come to.
type Choice struct {
	// Task is the one that it would take, or 0.
	Task wire.TaskID
	// Again is when a reservation ends that keeps a task from being ready, if one does.
	Again db.Time
}

// Choose finds the task that Claim would take. With an id, it is that one or an error that says why not.
func Choose(tx *db.Tx, a *team.Actor, id wire.TaskID) (Choice, error) {
	if id == 0 && IsHandedWork(a) {
		return Choice{Task: InProgress(tx, a.Team.ID, a.ID)}, nil
	}
	if id == 0 {
		return oldestReady(tx, a, a.ID, 0), nil
	}
	t, err := Get(tx, a.Team.ID, id)
	switch {
	case err != nil:
		return Choice{}, err
	case t.isOthers(a):
		return Choice{}, errTaken(t)
	case !isToDo(t.Status):
		return Choice{}, fault.Invalid("%s is already %s. Claim another.", id, t.Status)
	case t.Status == inProgress:
		return Choice{Task: id}, nil
	case IsHandedWork(a):
		return Choice{}, permitMove(a, t, inProgress)
	case t.Blocked:
		return Choice{}, errBlocked(tx, a.Team.ID, t)
	}
	if err := checkPathsFree(tx, a.Team, t, a.ID); err != nil {
		return Choice{Again: freeAt(err)}, err
	}
	return Choice{Task: id}, nil
}

// IsHandedWork reports whether the actor gets its tasks from a runner, and claims none itself.
func IsHandedWork(a *team.Actor) bool { return a.Team.MergeQueue && a.IsMember() }

// IsNotReady reports whether an error of Choose may pass with time.
func IsNotReady(err error) bool {
	return fault.Is(err, fault.TaskBlocked) || fault.Is(err, fault.Reserved)
}

func freeAt(err error) db.Time {
	refusal, _ := errors.AsType[*fault.Error](err)
	at, _ := refusal.Details[heldUntil].(db.Time)
	return at
}

// InProgress returns a member's oldest task in progress, or 0.
func InProgress(tx *db.Tx, teamID, member int64) wire.TaskID {
	return wire.TaskID(tx.Int(`SELECT min(t.number) FROM tasks t `+fromOpen+`AND t.status = 'in_progress'`, teamID, member))
}

// CanGoOn reports whether the actor has a task in progress, other than except, that no task blocks.
func CanGoOn(tx *db.Tx, a *team.Actor, except wire.TaskID) bool {
	const query = `SELECT 1 FROM tasks t ` + fromOpen + `
		AND t.status = 'in_progress' AND t.open_blockers = 0 AND t.number <> $3 LIMIT 1`
	return tx.Int(query, a.Team.ID, a.ID, except) == 1
}

func hasWorkInReview(tx *db.Tx, a *team.Actor) bool {
	return tx.Int(`SELECT 1 FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status = 'in_review' AND owner_id = $2 LIMIT 1`, a.Team.ID, a.ID) == 1
}

// oldestReady returns the oldest task of these owners, of which 0 is nobody, that the actor could start.
func oldestReady(tx *db.Tx, a *team.Actor, owners ...int64) Choice {
	var candidates []*Task
	for _, owner := range owners {
		candidates = append(candidates, unblockedTasks(tx, a.Team.ID, owner)...)
	}
	slices.SortFunc(candidates, func(a, b *Task) int { return cmp.Compare(a.ID, b.ID) })
	var choice Choice
	for _, t := range candidates {
		err := checkPathsFree(tx, a.Team, t, a.ID)
		if err == nil {
			return Choice{Task: t.ID}
		}
		choice.Again = db.Sooner(choice.Again, freeAt(err))
	}
	return choice
}

// unblockedTasks returns the ids and paths of an owner's pending tasks that no task blocks, oldest first.
// It stops at one that has no paths, since that one is surely ready.
func unblockedTasks(tx *db.Tx, teamID, owner int64) []*Task {
	var tasks []*Task
	var tried tries
	for t := range db.Each(tx, scanPaths, selectPaths+fromUnblocked+` LIMIT $3`, teamID, owner, mostTried) {
		tasks = append(tasks, t)
		tried.add(t)
		if len(t.Paths) == 0 || tried.areUsedUp() {
			break
		}
	}
	return tasks
}

// Claim starts a task as the actor's, or returns nil if none is ready. A team's
// writes take turns, so exactly one claimer wins.
func Claim(tx *db.Tx, a *team.Actor, id wire.TaskID) (*Task, error) {
	choice, err := Choose(tx, a, id)
	if choice.Task == 0 {
		return nil, err
	}
	return start(tx, a, choice.Task)
}

// ClaimNext is Claim for one who has just put a task aside. A task that has come back to it from review is first.
func ClaimNext(tx *db.Tx, a *team.Actor) (*Task, error) {
	id := CameBack(tx, a)
	if id == 0 {
		return Claim(tx, a, 0)
	}
	// The task says why it is back, so the notice would be the same news twice.
	team.Retract(tx, a.Team.ID, aboutTask(id))
	return Get(tx, a.Team.ID, id)
}

// CameBack returns the actor's oldest task that is in progress again after a review, or 0.
func CameBack(tx *db.Tx, a *team.Actor) wire.TaskID {
	const query = `SELECT min(t.number) FROM tasks t ` + fromOpen + `AND t.status = 'in_progress' AND t.round > 0`
	return wire.TaskID(tx.Int(query, a.Team.ID, a.ID))
}

func start(tx *db.Tx, a *team.Actor, id wire.TaskID) (*Task, error) {
	old, err := Get(tx, a.Team.ID, id)
	if err != nil {
		return nil, err
	}
	return apply(tx, a, old, wire.TaskUpdateArgs{TaskID: id, Status: inProgress})
}

// Assign returns the task that a member is to work on: the one that it has in progress, or else one that it
// claims now. It gives none to a member that has work in review, because that may come back to its worktree.
func Assign(tx *db.Tx, member *team.Actor) (*Task, error) {
	if member.Team.State() != wire.TeamOpen {
		return nil, nil
	}
	id := InProgress(tx, member.Team.ID, member.ID)
	switch {
	case id != 0:
	case hasWorkInReview(tx, member):
	case member.Role == wire.RoleLead: // it plans, and does only what it has given itself
		id = oldestReady(tx, member, member.ID).Task
	default:
		id = oldestReady(tx, member, member.ID, 0).Task
	}
	if id == 0 {
		return nil, nil
	}
	return start(tx, member, id)
}

// MayCome reports whether there may yet be work for the actor: a task of its own or of nobody's is pending and has no
// failed blocker, one of its own is in review and may come back, it is to review one, or the lead has yet to plan.
func MayCome(tx *db.Tx, a *team.Actor) bool {
	const query = `SELECT 1 FROM tasks t /* INDEXED BY tasks_open */
		WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id IN (0, $2) AND t.status = 'pending'
			AND NOT EXISTS (SELECT 1 FROM blockers b WHERE b.team_id = $1 AND b.task = t.number
				AND (SELECT status FROM tasks WHERE team_id = $1 AND number = b.blocker) = 'failed')
		LIMIT 1`
	if a.Team.FinishedAt != 0 {
		return false
	}
	return tx.Int(query, a.Team.ID, a.ID) == 1 || hasWorkInReview(tx, a) || hasReviewAhead(tx, a) ||
		len(Counts(tx, a.Team.ID)) == 0
}

func hasReviewAhead(tx *db.Tx, a *team.Actor) bool {
	return tx.Int(`SELECT 1 FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status IN ('pending', 'in_progress', 'in_review') AND reviewer_id = $2 AND owner_id <> $2
		LIMIT 1`, a.Team.ID, a.ID) == 1
}

// Unblocked returns the pending tasks that a finished one was the last to hold up.
func Unblocked(tx *db.Tx, teamID int64, t *Task) []wire.TaskID {
	if blocks(t.Status) {
		return nil
	}
	return db.Column[wire.TaskID](tx, `SELECT b.task FROM blockers b /* INDEXED BY blockers_by_blocker */
		WHERE b.team_id = $1 AND b.blocker = $2 AND EXISTS (SELECT 1 FROM tasks
			WHERE team_id = $1 AND number = b.task AND status = 'pending' AND open_blockers = 0)
		ORDER BY b.task LIMIT $3`, teamID, t.ID, wire.MaxLimit)
}

// BlockerNotes returns what up to limit of a task's blockers have left for it.
func BlockerNotes(tx *db.Tx, teamID int64, id wire.TaskID, limit int) []wire.Blocker {
	scan := func(row db.Row) (b wire.Blocker) {
		row.Scan(&b.ID, &b.Subject, &b.Status, &b.Note)
		return b
	}
	return db.All(tx, scan, `SELECT t.number, t.subject, t.status, t.technical_note FROM blockers b CROSS JOIN tasks t
		WHERE b.team_id = $1 AND b.task = $2 AND t.team_id = $1 AND t.number = b.blocker AND t.technical_note <> ''
		ORDER BY b.blocker LIMIT $3`, teamID, id, limit)
}
