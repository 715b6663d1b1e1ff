package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

// WaitResult is what waiting tools answer. For a tool's other fields, embed it
// in a struct of your own.
type WaitResult struct {
	Reason   safewait.Reason `json:"reason"`
	Steers   []Message       `json:"steers,omitempty"`   // unconsumed: pass their ids as "ack" once acted on
	Messages []Message       `json:"messages,omitempty"` // from read_messages and safe_wait
	Changes  []Change        `json:"changes,omitempty"`  // from list_blackboard and team_status
	Cursor   string          `json:"cursor,omitempty"`   // pass it as "since" to the next wait
}

const (
	longestPark = wire.MaxTimeout  // of one call
	answerSlack = 20 * time.Second // how late an answer may be before the server counts as gone
)

var errStopping = &Error{Status: http.StatusServiceUnavailable, Code: "unavailable", Message: "the server is stopping"}

// Wait parks in list_blackboard, team_status, safe_wait, read_messages, message_get or member_activity until there is
// an answer. It outlasts a restart or crash of the server, and resumes from its cursor, so it misses no change. The
// reason is never "shutdown".
//
// Wait sets "watch" itself. A "timeout" in args covers the whole wait and may
// be of any length; without one, Wait goes on until ctx ends. If the timeout
// passes while the server is away, the result is an error.
func (c *Client) Wait(ctx context.Context, tool string, args, result any) error {
	fields, err := toFields(args)
	if err != nil {
		return err
	}
	var hasCursor bool
	switch tool {
	case "list_blackboard", "team_status", "member_activity":
		hasCursor = true
		fields["watch"] = true
	case "read_messages", "message_get":
		fields["watch"] = true
	case "safe_wait":
	default:
		return fmt.Errorf("%s is not a tool that Wait can safely repeat: use Call or Write", tool)
	}
	return c.wait(ctx, toolPath(tool), fields, hasCursor, result)
}

// wait parks at a route again and again. hasCursor says that each call must go on from the last one's cursor.
func (c *Client) wait(ctx context.Context, path string, fields fields, hasCursor bool, result any) error {
	deadline, err := deadlineOf(fields)
	if err != nil {
		return err
	}
	retries := backoff{notify: c.OnRetry}
	for {
		park := max(min(time.Until(deadline), longestPark), time.Millisecond)
		if hasCursor && !fields.has("since") {
			// Learn a cursor before parking, as a crash would leave nothing to resume from.
			// A call without watch would use up a member's pending changes.
			park = time.Millisecond
		}
		answer, got, err := c.park(ctx, path, fields, park)
		expired := !time.Now().Before(deadline)
		if err == nil {
			if reason := finalReason(got, expired); reason != "" {
				return decodeWithReason(answer, reason, got.Reason, result)
			}
			delete(fields, "ack")
			if hasCursor {
				fields["since"] = got.Cursor
			}
			if got.Reason == safewait.ReasonTimeout {
				retries.reset()
				continue
			}
			err = errStopping
		}
		if expired || !transient(err) {
			return err
		}
		if err := retries.pause(ctx, err); err != nil {
			return err
		}
	}
}

func deadlineOf(args fields) (time.Time, error) {
	const never = 100 * 365 * 24 * time.Hour
	if !args.has("timeout") {
		return time.Now().Add(never), nil
	}
	if d, ok := args["timeout"].(time.Duration); ok {
		args["timeout"] = d.Seconds()
	}
	seconds, err := strconv.ParseFloat(fmt.Sprint(args["timeout"]), 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("timeout is %q: give a number of seconds", fmt.Sprint(args["timeout"]))
	}
	if seconds > 0 && seconds < never.Seconds() {
		return time.Now().Add(time.Duration(seconds * float64(time.Second))), nil
	}
	return time.Now().Add(never), nil
}

// parked is as much of an answer as decides whether to park again.
type parked struct {
	WaitResult
	Activity []json.RawMessage `json:"activity"`
}

// park makes one call of a wait.
func (c *Client) park(
	ctx context.Context, path string, args fields, timeout time.Duration,
) ([]byte, parked, error) {
	args["timeout"] = timeout.Seconds()
	bounded, cancel := context.WithTimeout(ctx, timeout+answerSlack)
	defer cancel()
	var got parked
	answer, err := c.exchange(bounded, path, args, "application/json")
	if err != nil {
		return nil, got, overdue(ctx, err)
	}
	err = decode(answer, &got)
	return answer, got, err
}

// overdue turns the end of the client's own patience, as opposed to that of ctx, into an error that is worth a retry.
func overdue(ctx context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return &noAnswer{server: "the server", cause: err}
	}
	return err
}

// finalReason returns the reason to give the caller, or "" to park again. An
// answer that the server will not repeat is passed on, whatever ended the call.
func finalReason(got parked, expired bool) safewait.Reason {
	isNotice := func(m Message) bool { return m.Source == "system" || m.Source == "subagent-settled" }
	switch {
	case got.Reason != safewait.ReasonShutdown && got.Reason != safewait.ReasonTimeout:
		return cmp.Or(got.Reason, safewait.ReasonCondition)
	case len(got.Changes) > 0 || len(got.Messages) > 0 || len(got.Activity) > 0:
		return safewait.ReasonCondition
	case expired:
		return safewait.ReasonTimeout
	case slices.ContainsFunc(got.Steers, isNotice):
		return safewait.ReasonSteer
	}
	return ""
}

func decodeWithReason(answer []byte, reason, given safewait.Reason, result any) error {
	if reason != given {
		var opened map[string]json.RawMessage
		if err := decode(answer, &opened); err != nil {
			return err
		}
		opened["reason"] = json.RawMessage(strconv.Quote(string(reason)))
		changed, err := json.Marshal(opened)
		if err != nil {
			return err
		}
		answer = changed
	}
	return decode(answer, result)
}
