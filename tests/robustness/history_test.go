package robustness

import "math"

// history is all that the clients of one round did and saw, and the log as it stood at the end.
type history struct {
	start   string  // the cursor before the first change
	log     []event // read in one piece, after the last fault
	stream  []event // read during the faults, over many connections
	watches []watchAnswer
	relayed []change // the writes that the Go client's Watch returned
	keyOps  []keyOp
	taskOps []taskOp
	steers  []steer
	inbox   []inboxView
}

// span is when an operation was first sent and when it was answered, on one clock.
type span struct{ call, done int64 }

// never is the end of an operation that got no answer: it may take effect at any later time.
const never = math.MaxInt64

// change is the part of a change that the checkers compare.
type change struct {
	Type    string `json:"type"`
	Key     string `json:"key"`
	Version int    `json:"version"`
	Preview string `json:"preview"`
	Task    string `json:"task"`
	Message string `json:"message"`
}

type event struct {
	cursor string
	change
}

// watchAnswer is one result of list_blackboard(watch, since).
type watchAnswer struct {
	since, cursor string
	changes       []change
	versions      map[string]int // of the keys listed
}

type outcome int

const (
	succeeded  outcome = iota
	conflicted         // version_conflict, or task_taken
	refused            // the server said that nothing changed
	unknown            // no answer came
)

// keyOp is a read or a write. No two writes have one value.
type keyOp struct {
	span
	key      string
	write    bool
	value    string // written, or read
	expected *int
	outcome  outcome
	version  int // made, read or conflicted with. A write by SQL is not told.
}

type taskVerb int

const (
	claim taskVerb = iota
	giveBack
	complete
	inspect
)

type taskOp struct {
	span
	task      string
	verb      taskVerb
	member    string // who acts, or the owner that inspect saw
	outcome   outcome
	completed bool // what inspect saw
}

// steer is one that the server acknowledged. No two have one body.
type steer struct {
	id, body   string
	sentAt     int64
	consumedAt int64 // when its sender was told so, or 0
}

// inboxView is one result that the steered member got.
type inboxView struct {
	span
	acks   []string
	warned bool              // an ack may not have counted
	shown  map[string]string // bodies by id
}
