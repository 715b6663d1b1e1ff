package session

import "time"

// Kind says what an Event is.
type Kind string

// The kinds of event. The first three are named as the kinds of a member's activity are.
const (
	Said        Kind = "said"  // Text is a whole message of the model
	ToolStarted Kind = "tool"  // Tool is set, and Text is a line about it
	Failed      Kind = "error" // Text is an error that the program reports

	// ToolEnded follows each ToolStarted, unless the turn ends first. Tool is set.
	ToolEnded Kind = "tool_ended"
	// Heard says that the model has begun to answer a request which had the text named by TextID.
	// The team's tools wait until the event after it has been read.
	Heard Kind = "heard"
	// Used has the running total in Usage.
	Used Kind = "used"
	// Refused has Refusal set, while the program is still trying again by itself. The turn goes on.
	Refused Kind = "refused"
	// Accepted says that the model answers again after a refusal.
	Accepted Kind = "accepted"
	// TurnStarted is for a turn that the program starts by itself, as when a background command ends.
	TurnStarted Kind = "turn_started"
	// TurnEnded has Ending set. Nothing more happens until the next Send or TurnStarted.
	TurnEnded Kind = "turn_ended"
	// Alive says that the program has printed something else. About one comes each second at most.
	Alive Kind = "alive"
)

// Event is something that the program has done. Any event is a sign of life.
type Event struct {
	Kind    Kind
	Text    string
	TextID  string
	Tool    Tool
	Usage   Usage
	Ending  Ending
	Refusal Refusal

	read chan struct{} // if set, it is closed once the event has been read
}

// Ending says how a turn ended.
type Ending string

// The ways for a turn to end.
const (
	Finished    Ending = "finished"
	Interrupted Ending = "interrupted"
	// Limited is a rate limit, a quota or an outage, told in Refusal. Send something later to try again.
	Limited Ending = "limited"
	// Broken is an error that waiting will not mend, such as being logged out. Text has the cause and the fix.
	Broken Ending = "broken"
)

// Refusal says why the model does not answer.
type Refusal struct {
	Cause   string
	ResetAt time.Time // zero if the program does not say
}

// Usage is a running total.
type Usage struct {
	// Session names the total. It changes whenever the program starts to count from zero.
	Session      string
	InputTokens  int64 // cached ones included
	OutputTokens int64
	CostUSD      *float64 // nil if the program does not say
}

// Tool is one use of a tool.
type Tool struct {
	ID      string
	Name    string   // the program's name for the tool, or else its kind
	Command string   // set if it runs a shell command
	Paths   []string // the absolute paths of the files that it changes, if it is an edit
	Detail  string   // what else it is given, for a tool that is neither
	Own     bool     // it is one of the team's tools
}
