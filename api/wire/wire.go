// Package wire declares what travels between a teamboard server and its callers: each tool's arguments and
// result, the statuses, and the limits. The server, the client, the commands and the runner all use these types.
//
// A later release may add fields and constants, so name the fields in a struct literal and expect other values.
//
// The server reads these tags on a field of a tool's arguments:
//
//	required  the call is refused without it
//	doc       its description, for a model
//	enum      the values that it may have, where those are not all of its type's Choices
//	for       "lead" or "operator": listed only for those tokens
//	any       any JSON value is taken, and stored as its JSON text
//	added     the stored format that it came with, if not the first
package wire

import "github.com/teamboard/teamboard/safewait"

// Result is any tool's result.
type Result interface {
	// Common returns the part that all results share.
	Common() *Envelope
}

// Envelope is the fields that any result may have beside its own.
type Envelope struct {
	// Reason says why a wait ended.
	Reason safewait.Reason `json:"reason,omitempty"`
	// SteerContent is the start of the steer that ended it.
	SteerContent string `json:"steer_content,omitempty"`
	// Steers are the caller's unconsumed steers. Pass their ids as ack once they are acted on.
	Steers []Message `json:"steers,omitempty"`
	// Unread counts a member's undelivered followups.
	Unread *int `json:"unread,omitempty"`
	// ChangedKeys names, once, the keys that others have changed since the member read them.
	ChangedKeys []ChangedKey `json:"changed_keys,omitempty"`
	// Warnings lists what was ignored or changed.
	Warnings []string `json:"warnings,omitempty"`
}

// Common returns e.
func (e *Envelope) Common() *Envelope { return e }

// Done is the result of a tool that has nothing to return.
type Done struct {
	Envelope
	OK bool `json:"ok"`
}

// CommonArgs are the arguments that any tool takes.
type CommonArgs struct {
	Team string   `json:"team,omitzero" doc:"Needed if you have several."`
	As   string   `json:"as,omitzero" doc:"Your member name; lead for the lead."`
	Ack  []string `json:"ack,omitzero" doc:"Steers acted on."`
}

// WriteArgs are the arguments that any tool takes if it writes.
type WriteArgs struct {
	IdempotencyKey string `json:"idempotency_key,omitzero"`
}

// Waiting is the arguments of a tool that can wait.
type Waiting struct {
	Watch   bool     `json:"watch,omitzero" doc:"Wait for it."`
	Timeout *float64 `json:"timeout,omitzero" doc:"Seconds, at most 280."`
}

// Paging is the arguments of a tool that lists.
type Paging struct {
	Limit int    `json:"limit,omitzero" doc:"At most 1000."`
	Page  string `json:"page,omitzero" doc:"A next_page."`
}

func choices[T ~string](values ...T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}
