package wire

// TaskStatus is how far a task has got.
type TaskStatus string

// The statuses of a task.
const (
	TaskPending    TaskStatus = "pending"
	TaskInProgress TaskStatus = "in_progress"
	TaskInReview   TaskStatus = "in_review"
	TaskCompleted  TaskStatus = "completed"
	TaskFailed     TaskStatus = "failed"
	TaskCancelled  TaskStatus = "cancelled"
)

// Choices lists the statuses of a task, in the order that work passes through them.
func (TaskStatus) Choices() []string {
	return choices(TaskPending, TaskInProgress, TaskInReview, TaskCompleted, TaskFailed, TaskCancelled)
}

// IsOpen reports whether a task with this status is still to be finished.
func (s TaskStatus) IsOpen() bool {
	return s == TaskPending || s == TaskInProgress || s == TaskInReview
}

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
	Paths           []string   `json:"paths,omitempty"`    // reserved while it is under way
	Review          string     `json:"review"`             // none, lead, user or a member's name
	Stage           Stage      `json:"stage,omitempty"`    // while it is in review
	Round           int        `json:"round,omitempty"`    // how often it has been submitted
	Evidence        *Evidence  `json:"evidence,omitempty"` // of its latest round
	Rounds          []Round    `json:"rounds,omitempty"`   // oldest first; a list of tasks leaves them out
	Usage           *Usage     `json:"usage,omitempty"`    // what its owners reported while they worked on it
}

// TaskCreateArgs are the arguments of task_create.
type TaskCreateArgs struct {
	Subject       string   `json:"subject" required:"true"`
	Description   string   `json:"description,omitzero"`
	Owner         string   `json:"owner,omitzero" doc:"Leave out to let anyone claim it."`
	BlockedBy     []string `json:"blocked_by,omitzero" doc:"Tasks that must be completed first."`
	ParentID      string   `json:"parent_id,omitzero"`
	Inputs        []string `json:"inputs,omitzero" doc:"Keys that the work rests on; a claim brings their values."`
	ProgressTotal int      `json:"progress_total,omitzero"`
	Paths         []string `json:"paths,omitzero" added:"2" doc:"Files or folders that it edits; claiming reserves them."`
	Review        string   `json:"review,omitzero" added:"2" for:"lead" doc:"Who must accept it: none, lead, user or a member."`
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
	Paths           []string   `json:"paths,omitzero" added:"2" for:"lead"`
	Review          string     `json:"review,omitzero" added:"2" for:"lead"`
	ClaimNext       bool       `json:"claim_next,omitzero" added:"2" doc:"Also claim your next task."`
	Watch           bool       `json:"watch,omitzero" added:"2" doc:"With claim_next: wait for one, while any can come."`
	Timeout         *float64   `json:"timeout,omitzero" added:"2"`
}

// TaskUpdated is the result of task_update.
type TaskUpdated struct {
	Envelope
	Task      Task     `json:"task"`
	Unblocked []TaskID `json:"unblocked,omitempty"`
	Next      *Task    `json:"next,omitempty"` // what claim_next has claimed
	Handover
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
	Page            string `json:"page,omitzero"`
	Diff            bool   `json:"diff,omitzero" added:"2" doc:"Its diff too."`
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
	Diff string   `json:"diff,omitempty"`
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
	Handover
}

// Handover is what comes with a claimed task, or says why none came.
type Handover struct {
	// Inputs are its inputs and the keys of a handoff. They count as read.
	Inputs []Input `json:"inputs,omitzero"`
	// UnreadInputs are those that did not fit, and AbsentInputs those that do not exist.
	UnreadInputs []string `json:"unread_inputs,omitempty"`
	AbsentInputs []string `json:"absent_inputs,omitempty"`
	// Blockers are the tasks before it that have left a note, and UnreadBlockers those whose note did not fit.
	Blockers       []Blocker `json:"blockers,omitempty"`
	UnreadBlockers []TaskID  `json:"unread_blockers,omitempty"`
	// MoreToCome says, if no task was claimed, whether one may still be ready for the caller.
	MoreToCome *bool `json:"more_to_come,omitempty"`
	// Unfinished names, if no task was claimed, one that the caller still has in progress.
	Unfinished TaskID `json:"unfinished,omitempty"`
	// FromRunner says that a runner hands out this team's tasks, between turns.
	FromRunner bool `json:"from_runner,omitempty"`
}

// Input is a key with its whole value.
type Input struct {
	Key     string `json:"key"`
	Version int64  `json:"version"`
	Value   string `json:"value"`
}

// Blocker is a task that had to come first.
type Blocker struct {
	ID      TaskID     `json:"id"`
	Subject string     `json:"subject"`
	Status  TaskStatus `json:"status"`
	Note    string     `json:"technical_note"`
}
