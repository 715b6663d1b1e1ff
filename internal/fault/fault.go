// Package fault is the one error type that callers see: a code for programs
// and a message that says what to do next.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/teamboard/teamboard/api/wire"
)

// Code names a kind of refusal.
type Code = wire.Code

// The codes, under the short names that read well in the server's code.
const (
	InvalidArgument = wire.CodeInvalidArgument
	CursorInvalid   = wire.CodeCursorInvalid
	Unauthenticated = wire.CodeUnauthenticated
	Forbidden       = wire.CodeForbidden
	NotFound        = wire.CodeNotFound
	AlreadyExists   = wire.CodeAlreadyExists
	VersionConflict = wire.CodeVersionConflict
	SteerPending    = wire.CodeSteerPending
	TeamPaused      = wire.CodeTeamPaused
	TeamClosed      = wire.CodeTeamClosed
	TaskTaken       = wire.CodeTaskTaken
	TaskBlocked     = wire.CodeTaskBlocked
	StaleInput      = wire.CodeStaleInput
	Reserved        = wire.CodeReserved
	CursorExpired   = wire.CodeCursorExpired
	TooLarge        = wire.CodeTooLarge
	InboxFull       = wire.CodeInboxFull
	TooMany         = wire.CodeTooMany
	Unavailable     = wire.CodeUnavailable
	Internal        = wire.CodeInternal
)

// Error is a refusal.
type Error struct {
	Code    Code
	Message string
	Details map[string]any
	Cause   error // for the log, never for the caller
}

// New makes an error whose message is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid makes an invalid_argument error.
func Invalid(format string, args ...any) *Error { return New(InvalidArgument, format, args...) }

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// With adds a detail.
func (e *Error) With(name string, value any) *Error {
	if e.Details == nil {
		e.Details = map[string]any{}
	}
	e.Details[name] = value
	return e
}

// Suggest adds the candidate nearest to name, if one is close.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if nearest := Nearest(name, candidates); nearest != "" {
		e.Message += fmt.Sprintf(" Did you mean %q?", nearest)
		e.With("nearest", nearest)
	}
	return e
}

// In says which part of the arguments err is about.
func In(part string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.Message = part + ": " + e.Message
	}
	return err
}

// Is reports whether err has the code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// Nearest returns the candidate that name is most likely a slip for, or "".
func Nearest(name string, candidates []string) string {
	nearest, least := "", 3
	if len(name) < 3 {
		least = 2
	}
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); gap > 8 || gap < -8 {
			continue
		}
		distance := levenshtein.ComputeDistance(squeeze(name), squeeze(candidate))
		// Two edits turn any short word into another, unless they swap its letters.
		if distance == 2 && len(name) < 6 && !sameLetters(name, candidate) {
			continue
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// squeeze drops what tells taskId from task_id.
func squeeze(name string) string {
	return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name))
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}
