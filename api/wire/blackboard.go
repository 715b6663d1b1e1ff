package wire

// Stamp says which version of a key something is.
type Stamp struct {
	Key       string `json:"key"`
	Version   int64  `json:"version"`
	WrittenBy string `json:"written_by"`
	WrittenAt Time   `json:"written_at"`
}

// KeySummary is a key as a list shows it.
type KeySummary struct {
	Stamp
	Size    int    `json:"size"`
	Preview string `json:"preview"`
}

// WriteMode says what a write does with the value that is there.
type WriteMode string

// The write modes.
const (
	WriteOverwrite WriteMode = "overwrite"
	WriteAppend    WriteMode = "append"
)

// Choices lists the write modes.
func (WriteMode) Choices() []string { return choices(WriteOverwrite, WriteAppend) }

// WriteBlackboardArgs are the arguments of write_blackboard.
type WriteBlackboardArgs struct {
	Key             string    `json:"key" required:"true" doc:"May hold /."`
	Value           string    `json:"value" required:"true" any:"true" doc:"At most 1 MiB."`
	Mode            WriteMode `json:"mode,omitzero" doc:"append adds a line."`
	ExpectedVersion *int64    `json:"expected_version,omitzero" doc:"Write only at this version; 0: only if absent."`
}

// KeyWritten is the result of write_blackboard.
type KeyWritten struct {
	Envelope
	Key     string `json:"key"`
	Version int64  `json:"version"`
	KeyUsers
}

// KeyUsers are the tasks that have a key, which has just been changed, as an input.
type KeyUsers struct {
	Affects  []TaskID `json:"affects,omitempty"`  // those that are open
	Outdates []TaskID `json:"outdates,omitempty"` // those that were completed with an older version
}

// ChangedKey is a key that another has changed since the caller read it.
type ChangedKey struct {
	Key         string `json:"key"`
	ReadVersion int64  `json:"read_version"`
	Version     int64  `json:"version"` // 0: it is deleted
}

// Reader says which version of a key a member has read.
type Reader struct {
	Member  string `json:"member"`
	Version int64  `json:"version"`
}

// DeleteBlackboardArgs are the arguments of delete_blackboard.
type DeleteBlackboardArgs struct {
	Key             string `json:"key" required:"true"`
	ExpectedVersion *int64 `json:"expected_version,omitzero" doc:"Delete only if the key is at this version."`
}

// KeyDeleted is the result of delete_blackboard.
type KeyDeleted struct {
	Envelope
	Key     string `json:"key"`
	Deleted bool   `json:"deleted"`
	KeyUsers
}

// ReadBlackboardArgs are the arguments of read_blackboard.
type ReadBlackboardArgs struct {
	Key     string `json:"key" required:"true"`
	Offset  int    `json:"offset,omitzero" doc:"First line, from 0."`
	Limit   int    `json:"limit,omitzero" doc:"Lines (default 200)."`
	Context *int   `json:"context,omitzero" doc:"A line number to centre on."`
	Version int64  `json:"version,omitzero" doc:"An earlier version."`
	Page    string `json:"page,omitzero" doc:"A next_page."`
}

// KeyValue is the result of read_blackboard: one page of a value.
type KeyValue struct {
	Envelope
	Stamp
	Value      string   `json:"value"`
	Offset     int      `json:"offset"`
	TotalLines int      `json:"total_lines"`
	NextPage   string   `json:"next_page,omitempty"`
	Readers    []Reader `json:"readers,omitempty"` // for the lead, the operator and the key's writer
}

// ListBlackboardArgs are the arguments of list_blackboard.
type ListBlackboardArgs struct {
	Prefix string `json:"prefix,omitzero"`
	Following
	Paging
}

// KeyList is the result of list_blackboard.
type KeyList struct {
	Envelope
	Followed
	Keys     []KeySummary `json:"keys"`
	NextPage string       `json:"next_page,omitempty"`
}

// SearchBlackboardArgs are the arguments of search_blackboard.
type SearchBlackboardArgs struct {
	Query  string `json:"query" required:"true" any:"true" doc:"Words that must all occur. Case and accents are ignored."`
	Prefix string `json:"prefix,omitzero"`
	Paging
}

// Match is a key that has every word of a query.
type Match struct {
	Key     string `json:"key"`
	Version int64  `json:"version"`
	Snippet string `json:"snippet"`
}

// MatchList is the result of search_blackboard.
type MatchList struct {
	Envelope
	Matches  []Match `json:"matches"`
	NextPage string  `json:"next_page,omitempty"`
}
