package wire

import "time"

// Limits on size, in bytes unless they say otherwise.
const (
	MaxKey     = 512
	MaxValue   = 1 << 20
	MaxText    = 64 << 10 // a message, prompt, note or description
	MaxName    = 64       // characters
	MaxPath    = 2048
	MaxRequest = 8 << 20
	MaxInbox   = 1 << 20 // one sender's undelivered followups to one member
	// MaxResultText is where agent programs begin to cut a result or move it to a file.
	MaxResultText = 10_000
)

// Limits on how many.
const (
	DefaultLimit  = 100 // items in a page
	MaxLimit      = 1000
	MaxBatch      = 500  // tasks in one call
	MaxConditions = 500  // in one wait
	MaxLinks      = 1000 // a task's blockers, its inputs, or the paths in one call
	MaxTaskPaths  = 100
	MaxReads      = 256 // the keys, read last, whose changes a member is told of
	MaxOptions    = 10  // of one question
	MaxParked     = 256 // one member's waits
	// MaxParkedPerToken is the waits of the operator, or of one viewer token, on one server.
	MaxParkedPerToken = 20_000
)

// Limits on a wait.
const (
	DefaultTimeout = 50 * time.Second
	// MaxTimeout is under the 300 s after which some clients give up on a call.
	MaxTimeout = 280 * time.Second
)
