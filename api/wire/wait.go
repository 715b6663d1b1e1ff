package wire

// Change is an entry of a team's log. Type says which of the other fields it has.
type Change struct {
	Type     string    `json:"type"` // such as key.written or task.updated
	By       string    `json:"by"`
	At       Time      `json:"at"`
	Key      string    `json:"key,omitempty"`
	Version  int64     `json:"version,omitempty"`
	Preview  *string   `json:"preview,omitempty"`
	Member   string    `json:"member,omitempty"`
	Task     TaskID    `json:"task,omitempty"`
	Message  MessageID `json:"message,omitempty"`
	Status   string    `json:"status,omitempty"` // a MemberStatus or a TaskStatus
	Presence Presence  `json:"presence,omitempty"`
	Mode     Mode      `json:"mode,omitempty"`
}

// Following is the arguments of a tool that reports changes.
type Following struct {
	Watch        bool     `json:"watch,omitzero" doc:"Wait for a change since you last looked."`
	Timeout      *float64 `json:"timeout,omitzero" doc:"Seconds, at most 280."`
	Since        string   `json:"since,omitzero" doc:"cursor of an earlier result."`
	WatchTaskIDs []TaskID `json:"watch_task_ids,omitzero" doc:"Also fire on these tasks."`
}

// Followed is the part of a result that says what has changed.
type Followed struct {
	Changes []Change `json:"changes,omitzero"`
	// MoreChanges says that they did not all fit, so the next watch returns at once.
	MoreChanges bool   `json:"more_changes,omitempty"`
	Cursor      string `json:"cursor"`
}

// Quantifier says how many of a wait's conditions must be met.
type Quantifier string

// The quantifiers.
const (
	MatchAny Quantifier = "any"
	MatchAll Quantifier = "all"
)

// Choices lists the quantifiers.
func (Quantifier) Choices() []string { return choices(MatchAny, MatchAll) }

// SafeWaitArgs are the arguments of safe_wait.
type SafeWaitArgs struct {
	Keys     []string   `json:"keys,omitzero" doc:"Until the key exists; results/* is any key with that prefix."`
	Tasks    []TaskID   `json:"tasks,omitzero" doc:"Until it is completed, failed or cancelled."`
	Members  []string   `json:"members,omitzero" doc:"Until it is done, failed, removed or offline."`
	Messages bool       `json:"messages,omitzero" doc:"Until you have a new message."`
	Match    Quantifier `json:"match,omitzero" doc:"Default any."`
	Note     string     `json:"note,omitzero" doc:"Why you wait; teammates see it."`
	Timeout  *float64   `json:"timeout,omitzero" doc:"Seconds, at most 280."`
}

// Finding is the state of one condition of a wait.
type Finding struct {
	Type  string  `json:"type"` // key, task, member or message
	Name  string  `json:"name"`
	Value *string `json:"value,omitempty"` // once it is met: a preview or a status
	Note  string  `json:"note,omitempty"`
	Key   string  `json:"key,omitempty"` // the one that a prefix matched
}

// Outcome is the result of safe_wait.
type Outcome struct {
	Envelope
	Met      []Finding `json:"met"`
	Pending  []Finding `json:"pending"`
	Messages []Message `json:"messages,omitzero"`
}
