package wire

// TaskStatus is how far a task has got.
type TaskStatus string

// The statuses of a task.
const (
	TaskPending    TaskStatus = "pending"
	TaskInProgress TaskStatus = "in_progress"
	TaskCompleted  TaskStatus = "completed"
	TaskFailed     TaskStatus = "failed"
	TaskCancelled  TaskStatus = "cancelled"
)

// Choices lists the statuses of a task, in the order that work passes through them.
func (TaskStatus) Choices() []string {
	return choices(TaskPending, TaskInProgress, TaskCompleted, TaskFailed, TaskCancelled)
}

// IsOpen reports whether a task with this status is still to be finished.
func (s TaskStatus) IsOpen() bool { return s == TaskPending || s == TaskInProgress }

// Task is a piece of work.
type Task struct {
	ID              TaskID     `json:"id"`
	Subject         string     `json:"subject"`
	Description     string     `json:"description"`
	Status          TaskStatus `json:"status"`
	Owner           string     `json:"owner"`
	BlockedBy       []TaskID   `json:"blocked_by"`
	Blocked         bool       `json:"blocked,omitempty"` // by a blocker that is not completed or cancelled
	ParentID        TaskID     `json:"parent_id,omitempty"`
	Inputs          []string   `json:"inputs"`
	Stale           []string   `json:"stale"`
	Note            string     `json:"technical_note"`
	ProgressCurrent int        `json:"progress_current"`
	ProgressTotal   int        `json:"progress_total"`
	ContextKeys     []string   `json:"handoff_context_keys,omitempty"`
	HasSubtasks     bool       `json:"has_subtasks,omitempty"`
	UpdatedAt       Time       `json:"updated_at"`
	Usage           *Usage     `json:"usage,omitempty"` // what its owners reported while they worked on it
}

// TaskCreateArgs are the arguments of task_create.
type TaskCreateArgs struct {
	Subject       string   `json:"subject" required:"true"`
	Description   string   `json:"description,omitzero"`
	Owner         string   `json:"owner,omitzero" doc:"Leave out to let anyone claim it."`
	BlockedBy     []string `json:"blocked_by,omitzero" doc:"Tasks that must be completed first."`
	ParentID      string   `json:"parent_id,omitzero"`
	Inputs        []string `json:"inputs,omitzero" doc:"Keys that the work rests on; the owner is told if one changes."`
	ProgressTotal int      `json:"progress_total,omitzero"`
}

// BatchEntry is a new task that others in its batch can name.
type BatchEntry struct {
	ID string `json:"id,omitzero" doc:"A name for this entry, for the others' blocked_by and parent_id."`
	TaskCreateArgs
}

// TaskCreateBatchArgs are the arguments of task_create_batch.
type TaskCreateBatchArgs struct {
	Tasks []BatchEntry `json:"tasks" required:"true" doc:"At most 500. blocked_by and parent_id may be #N (a position, from 0) or another entry's id."`
}

// TaskCreated is the result of task_create.
type TaskCreated struct {
	Envelope
	Task Task `json:"task"`
}

// TasksCreated is the result of task_create_batch.
type TasksCreated struct {
	Envelope
	Tasks []Task `json:"tasks"`
}

// TaskUpdateArgs are the arguments of task_update.
type TaskUpdateArgs struct {
	TaskID          TaskID     `json:"task_id" required:"true"`
	Status          TaskStatus `json:"status,omitzero" enum:"pending,in_progress,completed,failed,cancelled"`
	Owner           string     `json:"owner,omitzero" doc:"A member, or nobody."`
	Note            string     `json:"technical_note,omitzero" doc:"The result, or what the next owner must know."`
	ProgressCurrent *int       `json:"progress_current,omitzero"`
	ProgressTotal   *int       `json:"progress_total,omitzero"`
	HandoffTo       string     `json:"handoff_to,omitzero" doc:"Makes it pending for this member."`
	ContextKeys     []string   `json:"handoff_context_keys,omitzero" doc:"Keys that the new owner should read."`
	Subject         string     `json:"subject,omitzero" for:"lead"`
	Description     string     `json:"description,omitzero" for:"lead"`
	BlockedBy       []TaskID   `json:"blocked_by,omitzero" for:"lead"`
	Inputs          []string   `json:"inputs,omitzero" for:"lead"`
}

// TaskUpdated is the result of task_update.
type TaskUpdated struct {
	Envelope
	Task Task `json:"task"`
}

// TaskListArgs are the arguments of task_list.
type TaskListArgs struct {
	ParentID        TaskID     `json:"parent_id,omitzero" doc:"Only its subtasks."`
	IncludeChildren bool       `json:"include_children,omitzero" doc:"Subtasks at any depth too."`
	MineOnly        bool       `json:"mine_only,omitzero"`
	Status          TaskStatus `json:"status,omitzero"`
	Paging
}

// TaskList is the result of task_list.
type TaskList struct {
	Envelope
	Tasks    []Task `json:"tasks"`
	NextPage string `json:"next_page,omitempty"`
}

// TaskGetArgs are the arguments of task_get.
type TaskGetArgs struct {
	TaskID          TaskID `json:"task_id" required:"true"`
	IncludeChildren bool   `json:"include_children,omitzero" doc:"Its subtasks too."`
	Page            string `json:"page,omitzero" doc:"For the rest of a long one."`
}

// TaskTree is a task with, if they were asked for, its subtasks at any depth.
type TaskTree struct {
	Task
	Children []Task `json:"children,omitzero"`
}

// TaskDetails is the result of task_get.
type TaskDetails struct {
	Envelope
	Task TaskTree `json:"task"`
}

// TaskClaimArgs are the arguments of task_claim.
type TaskClaimArgs struct {
	TaskID TaskID `json:"task_id,omitzero" doc:"Default: the oldest ready one that is yours or nobody's."`
	Waiting
}

// TaskClaimed is the result of task_claim.
type TaskClaimed struct {
	Envelope
	Task *Task `json:"task"` // nil if none is ready
}
