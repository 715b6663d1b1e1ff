package wire

// Limits on activity. A longer line is cut, and a member's oldest lines make way for new ones.
const (
	MaxActivityText = 1000 // bytes in a line
	MaxReportLines  = 500  // lines in one report
	KeptActivity    = 1000 // lines of one member
)

// ActivityKind says what a line of activity tells of.
type ActivityKind string

// The kinds of activity.
const (
	ActivitySaid  ActivityKind = "said"
	ActivityTool  ActivityKind = "tool"
	ActivityError ActivityKind = "error"
)

// Choices lists the kinds of activity.
func (ActivityKind) Choices() []string { return choices(ActivitySaid, ActivityTool, ActivityError) }

// ActivityLine is one thing that an agent has said or started. A tool's output is none.
type ActivityLine struct {
	Kind ActivityKind `json:"kind" required:"true"`
	Text string       `json:"text"`
}

// Activity is a line, with the time at which the server got it.
type Activity struct {
	At Time `json:"at"`
	ActivityLine
}

// SessionUsage is the running total of one session of an agent. A figure below one reported before is ignored.
type SessionUsage struct {
	Session      string   `json:"session" required:"true" doc:"Any name. Take a new one when the totals start again."`
	InputTokens  int64    `json:"input_tokens,omitzero"`
	OutputTokens int64    `json:"output_tokens,omitzero"`
	CostUSD      *float64 `json:"cost_usd,omitzero" doc:"Leave out if unknown."`
}

// Usage is what a team, a member or a task has used.
type Usage struct {
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	// CostUSD is nil if no cost has been reported. That is unknown, not zero.
	CostUSD *float64 `json:"cost_usd,omitempty"`
	// CostPartial says that some of the tokens came with no cost, so the true cost is above CostUSD.
	CostPartial bool `json:"cost_partial,omitempty"`
}

// Tokens is what counts against budget_tokens.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

// ReportArgs are the arguments of /v1/agent/report.
type ReportArgs struct {
	Activity []ActivityLine `json:"activity,omitzero" doc:"At most 500 lines."`
	Usage    *SessionUsage  `json:"usage,omitzero" doc:"The session's running total."`
	Limited  *bool          `json:"limited,omitzero" doc:"true: the model refuses to work; false: it works again."`
}

// MemberActivityArgs are the arguments of member_activity.
type MemberActivityArgs struct {
	Member string `json:"member" required:"true"`
	Since  string `json:"since,omitzero" doc:"cursor of an earlier result. Default: the latest lines; with watch, from now."`
	Waiting
	Limit int `json:"limit,omitzero" doc:"Default 100, at most 1000."`
}

// ActivityList is the result of member_activity.
type ActivityList struct {
	Envelope
	Activity []Activity `json:"activity"` // the oldest first
	// Missed says that some lines after since are no longer kept.
	Missed bool   `json:"missed,omitempty"`
	Cursor string `json:"cursor"`
}
