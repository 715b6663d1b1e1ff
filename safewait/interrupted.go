package safewait

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// CodeInterrupted starts the text of every [InterruptedError].
const CodeInterrupted = "TOOL_INTERRUPTED_BY_STEERING"

// ErrInterrupted is the [context.Cause] of a call that a steer asked to stop.
// Every [InterruptedError] matches it in [errors.Is].
var ErrInterrupted = errors.New(CodeInterrupted)

// steerBudget keeps a report under the 10,000 bytes at which agent programs
// start to cut a tool's result.
const steerBudget = 9000

// InterruptedError reports a call that failed after a steer asked it to stop.
// Its text is written for a model: return it as the tool's result.
//
// It does not wrap Err, which is mostly [context.Canceled], so that it is never
// mistaken for the caller's own cancellation.
type InterruptedError struct {
	Tool    string
	Elapsed time.Duration
	Steers  []Message // at least one
	Err     error     // what the call returned

	more int // steers that did not fit, and stay undelivered
}

func newInterruptedError(tool string, elapsed time.Duration, steers []Message, err error) *InterruptedError {
	fit, size := 0, 0
	for _, steer := range steers {
		size += len(steer.String()) + 1
		if size > steerBudget && fit > 0 {
			break
		}
		fit++
	}
	return &InterruptedError{Tool: tool, Elapsed: elapsed, Steers: steers[:fit], Err: err, more: len(steers) - fit}
}

// Code returns [CodeInterrupted].
func (*InterruptedError) Code() string { return CodeInterrupted }

// Is matches [ErrInterrupted].
func (*InterruptedError) Is(target error) bool { return target == ErrInterrupted }

func (e *InterruptedError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: a steer stopped %.100q after %v. Its outcome is unknown: check before you retry. Read the steer first.",
		CodeInterrupted, e.Tool, e.Elapsed.Round(time.Millisecond))
	for _, steer := range e.Steers {
		text.WriteString("\n" + steer.String())
	}
	if e.more > 0 {
		fmt.Fprintf(&text, "\n%d more did not fit: read your messages.", e.more)
	}
	return text.String()
}
