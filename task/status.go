package task

import (
	"github.com/teamboard/teamboard/api/wire"
)

// mover is who may move a task from one status to another.
type mover int

const (
	nobody   mover = iota
	owner          // and the lead and the operator; for a task that has no owner, anyone
	lead           // and the operator
	reviewer       // through Review, or the runner through RecordEvidence
)

// Short names, so that the table can be read.
const (
	pending    = wire.TaskPending
	inProgress = wire.TaskInProgress
	inReview   = wire.TaskInReview
	completed  = wire.TaskCompleted
	failed     = wire.TaskFailed
	cancelled  = wire.TaskCancelled
)

// moves says who may take a task from each status to each other.
//
// Nobody asks for in_review. A move to completed ends there instead if the task has a reviewer or the team
// a merge queue, and the task then passes through the stages in review.go.
var moves = map[wire.TaskStatus]map[wire.TaskStatus]mover{
	pending:    {inProgress: owner, completed: owner, failed: owner, cancelled: lead},
	inProgress: {pending: owner, completed: owner, failed: owner, cancelled: lead},
	inReview:   {pending: lead, inProgress: lead, completed: reviewer, failed: lead, cancelled: lead},
	completed:  {pending: lead, inProgress: lead, failed: lead, cancelled: lead},
	failed:     {pending: lead, inProgress: lead, completed: lead, cancelled: lead},
	cancelled:  {pending: lead, inProgress: lead, completed: lead, failed: lead},
}

// Statuses lists the statuses of a task, in the order that work passes through them.
var Statuses = []wire.TaskStatus{pending, inProgress, inReview, completed, failed, cancelled}

// isToDo reports whether a task with this status waits for its owner's work.
func isToDo(status wire.TaskStatus) bool { return status == pending || status == inProgress }

// holdsPaths reports whether a task with this status has its paths reserved.
func holdsPaths(status wire.TaskStatus) bool { return status == inProgress || status == inReview }

// blocks reports whether a blocker with this status holds up its dependents.
func blocks(status wire.TaskStatus) bool { return status != completed && status != cancelled }

// CanBeCancelled reports whether that would let the tasks after it start: it is open, or has failed.
func (t *Task) CanBeCancelled() bool { return blocks(t.Status) }
