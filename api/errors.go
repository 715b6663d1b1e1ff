package api

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"strconv"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/internal/text"
)

var statuses = map[fault.Code]int{
	fault.InvalidArgument: http.StatusBadRequest,
	fault.CursorInvalid:   http.StatusBadRequest,
	fault.Unauthenticated: http.StatusUnauthorized,
	fault.Forbidden:       http.StatusForbidden,
	fault.NotFound:        http.StatusNotFound,
	fault.AlreadyExists:   http.StatusConflict,
	fault.VersionConflict: http.StatusConflict,
	fault.SteerPending:    http.StatusConflict,
	fault.TeamPaused:      http.StatusConflict,
	fault.TeamClosed:      http.StatusConflict,
	fault.TaskTaken:       http.StatusConflict,
	fault.TaskBlocked:     http.StatusConflict,
	fault.StaleInput:      http.StatusConflict,
	fault.Reserved:        http.StatusConflict,
	fault.CursorExpired:   http.StatusGone,
	fault.TooLarge:        http.StatusRequestEntityTooLarge,
	fault.InboxFull:       http.StatusTooManyRequests,
	fault.TooMany:         http.StatusTooManyRequests,
	fault.Unavailable:     http.StatusServiceUnavailable,
	fault.Internal:        http.StatusInternalServerError,
}

// asFault returns what to tell the caller of an error, and logs what is not its doing.
func asFault(err error) *fault.Error {
	refusal, ok := errors.AsType[*fault.Error](err)
	switch {
	case ok && refusal.Cause != nil:
		slog.Warn("a call failed", "code", refusal.Code, "error", refusal.Cause)
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		refusal = fault.New(fault.Unavailable, "The call was cancelled. Nothing was used up.")
	case !ok:
		slog.Error("a call failed", "error", err)
		refusal = fault.New(fault.Internal, "The server failed, and nothing was changed. Its log has the cause; tell the user.")
	}
	return refusal
}

// Explain returns the HTTP status for an error, and what to tell the caller of it.
func Explain(err error) (int, *fault.Error) {
	e := asFault(err)
	return statuses[e.Code], e
}

// writeError answers with the error's own status, unless one is given.
func writeError(w http.ResponseWriter, r *http.Request, status int, err error) {
	sendError(w, formatOf(r), status, err)
	skipLarge(w, r)
}

func sendError(w http.ResponseWriter, format call.Format, status int, err error) {
	e := asFault(err)
	switch e.Code {
	case fault.Unauthenticated:
		metrics.BadTokens.Inc()
		w.Header().Set("WWW-Authenticate", "Bearer")
	case fault.Unavailable:
		w.Header().Set("Retry-After", "1")
	}
	if seconds, ok := e.Details[call.RetryAfter].(int); ok {
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
	}
	if status == 0 {
		status = statuses[e.Code]
	}
	if format == call.Text {
		send(w, status, typeText, []byte(text.Refusal(e)))
		return
	}
	fields := map[string]any{"code": e.Code, "message": e.Message}
	maps.Copy(fields, e.Details)
	_ = sendJSON(w, status, map[string]any{"error": fields}) // details are plain values
}
