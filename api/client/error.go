package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/lazy"
)

// Error is a refusal by the server. A refused call has changed nothing.
type Error struct {
	Status  int            // the HTTP status
	Code    string         // such as "version_conflict"; empty if something other than teamboard answered
	Message string         // the cause, and what to do next
	Details map[string]any // the error's other fields, such as "current_version"

	retryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Code == "" {
		return e.Message
	}
	return e.Code + ": " + e.Message
}

// Refused reports whether err is a refusal by the server with one of these codes.
func Refused(err error, codes ...wire.Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, wire.Code(refusal.Code))
}

// maxErrorSize leaves room for the steers that a refusal can carry.
const maxErrorSize = 8 << 20

// textError is an error as Accept: text/plain gives it.
var textError = lazy.Regexp(`(?s)^([a-z]+(?:_[a-z]+)*): (.*)$`)

func refusal(resp *http.Response) *Error {
	refused := &Error{Status: resp.StatusCode}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		refused.retryAfter = time.Duration(seconds) * time.Second
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorSize)) // without a body the status still says enough

	var envelope struct{ Error map[string]any }
	if json.Unmarshal(body, &envelope) == nil {
		refused.Code, _ = envelope.Error["code"].(string)
		refused.Message, _ = envelope.Error["message"].(string)
		delete(envelope.Error, "code")
		delete(envelope.Error, "message")
		refused.Details = envelope.Error
	} else if parts := textError().FindStringSubmatch(strings.TrimSpace(string(body))); parts != nil {
		refused.Code, refused.Message = parts[1], parts[2]
	}
	if refused.Code != "" {
		return refused
	}

	asked := resp.Request.URL.Redacted()
	if location := resp.Header.Get("Location"); location != "" {
		refused.Message = fmt.Sprintf("%s redirects to %q: set TEAMBOARD_URL to the server's own address", asked, location)
	} else {
		refused.Message = fmt.Sprintf("%s answered %d %s, and not as teamboard does: check TEAMBOARD_URL",
			asked, resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	return refused
}
