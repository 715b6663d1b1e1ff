package wire

// Limits on what a runner stores with a task.
const (
	MaxDiff          = 512 << 10 // bytes
	MaxCheckOutput   = 4000      // bytes
	MaxEvidenceFiles = 200
	// MaxRounds is how many of a task's latest rounds a result lists.
	MaxRounds = 50
)

// ReviewNone is the review of a task that needs none. Any other is lead, user or a member's name.
const ReviewNone = "none"

// Stage says whose turn it is with a task that is in review.
type Stage string

// The stages, in their order.
const (
	StageCheck  Stage = "check"  // the runner's
	StageReview Stage = "review" // the reviewer's
	StageMerge  Stage = "merge"  // the runner's again
)

// Evidence is what a runner has seen of a task's work.
type Evidence struct {
	Branch    string       `json:"branch"`
	Commit    string       `json:"commit"`
	Files     []string     `json:"files"`
	MoreFiles int          `json:"more_files,omitempty"` // beyond MaxEvidenceFiles
	Check     *CheckResult `json:"check,omitempty"`      // nil if no check has run
}

// CheckResult is how the check ended.
type CheckResult struct {
	OK     bool   `json:"ok"`
	Output string `json:"output"` // its end
}

// Verdict is a reviewer's answer.
type Verdict string

// The verdicts.
const (
	VerdictAccept Verdict = "accept"
	VerdictReject Verdict = "reject"
)

// Choices lists the verdicts.
func (Verdict) Choices() []string { return choices(VerdictAccept, VerdictReject) }

// RoundOutcome is the latest thing that has happened to one submission of a task.
type RoundOutcome string

// The outcomes. A runner reports the first four.
const (
	OutcomePassed    RoundOutcome = "passed"
	OutcomeConflict  RoundOutcome = "conflict"
	OutcomeFailed    RoundOutcome = "failed"
	OutcomeMerged    RoundOutcome = "merged"
	OutcomeAccepted  RoundOutcome = "accepted"
	OutcomeRejected  RoundOutcome = "rejected"
	OutcomeWithdrawn RoundOutcome = "withdrawn" // by the lead or the user, before a verdict
)

// Round is one submission of a task.
type Round struct {
	Round       int          `json:"round"`
	Owner       string       `json:"owner"`
	SubmittedAt Time         `json:"submitted_at"`
	Outcome     RoundOutcome `json:"outcome,omitempty"`
	At          Time         `json:"at,omitempty"` // of the outcome
	Verdict     Verdict      `json:"verdict,omitempty"`
	By          string       `json:"by,omitempty"`   // whose verdict it is
	Note        string       `json:"note,omitempty"` // the reviewer's, or why the runner sent it back
	Evidence    *Evidence    `json:"evidence,omitempty"`
}

// TaskReviewArgs are the arguments of task_review.
type TaskReviewArgs struct {
	TaskID  TaskID  `json:"task_id" required:"true"`
	Verdict Verdict `json:"verdict" required:"true"`
	Note    string  `json:"note,omitzero" doc:"For reject: what to change."`
	Round   int     `json:"round,omitzero" for:"operator" doc:"Refuse unless the task is still in this round."`
}

// TaskReviewed is the result of task_review and of /v1/agent/evidence.
type TaskReviewed struct {
	Envelope
	Task      Task     `json:"task"`
	Unblocked []TaskID `json:"unblocked,omitempty"`
}

// AssignArgs are the arguments of /v1/agent/assign.
type AssignArgs struct {
	Member string `json:"member" required:"true"`
}

// Assigned is the result of /v1/agent/assign.
type Assigned struct {
	TaskClaimed
	Text    string `json:"text"`              // the task, for the member's prompt
	Claimed bool   `json:"claimed,omitempty"` // by this call; it was not in progress before
}

// EvidenceArgs are the arguments of /v1/agent/evidence.
type EvidenceArgs struct {
	TaskID   TaskID       `json:"task_id" required:"true"`
	Round    int          `json:"round" required:"true"`
	Outcome  RoundOutcome `json:"outcome" required:"true" enum:"passed,conflict,failed,merged"`
	Evidence *Evidence    `json:"evidence,omitzero"`
	Diff     string       `json:"diff,omitzero" doc:"At most 512 KiB."`
	Note     string       `json:"note,omitzero" doc:"For conflict and failed: what the owner must do."`
}

// TeamFinishArgs are the arguments of team_finish.
type TeamFinishArgs struct {
	Summary string `json:"summary" required:"true" doc:"For the user: what was done, and what was not."`
}

// Finished says that the lead has called the team's work done.
type Finished struct {
	At      Time   `json:"at"`
	Summary string `json:"summary"`
}

// TeamFinished is the result of team_finish.
type TeamFinished struct {
	Envelope
	Team     string   `json:"team"`
	Finished Finished `json:"finished"`
}
