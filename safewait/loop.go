package safewait

import (
	"context"
	"time"
)

// Reason says why a wait ended.
type Reason string

// The reasons that a wait ends for.
const (
	ReasonClosed    Reason = "closed"
	ReasonShutdown  Reason = "shutdown"
	ReasonSteer     Reason = "steer"
	ReasonCondition Reason = "condition"
	ReasonTimeout   Reason = "timeout"
)

// State is what holds at one moment of a wait.
type State struct {
	Closed   bool // what is waited on is gone
	Shutdown bool // whoever serves the wait is stopping
	Steer    bool // a steer from a person or agent is due
	Met      bool // what was waited for happened
	Notice   bool // a notice is due: urgent, but less so than the answer
	Expired  bool // the timeout has passed
}

// Reason returns the first reason that holds, or "" if the wait goes on.
func (s State) Reason() Reason {
	switch {
	case s.Closed:
		return ReasonClosed
	case s.Shutdown:
		return ReasonShutdown
	case s.Steer:
		return ReasonSteer
	case s.Met:
		return ReasonCondition
	case s.Notice:
		return ReasonSteer
	case s.Expired:
		return ReasonTimeout
	}
	return ""
}

// Look reads the present state for [Loop]. It returns a reason to end the
// wait, or "" and, if time alone can change the answer, when to look again.
type Look func(expired bool) (reason Reason, again time.Time, err error)

// Loop is the race under [Wait], for state that can be read without blocking.
// It calls look at once, then after each value on wake, and a last time when
// timeout has passed. A wake-up only means "look again", so one that is doubled
// or late cannot give a wrong answer. Loop starts no goroutine.
//
// A timeout of zero or less never passes. If ctx ends, Loop returns its error.
func Loop(ctx context.Context, timeout time.Duration, wake <-chan struct{}, look Look) (Reason, error) {
	var deadline time.Time
	if timeout > 0 {
		deadline = time.Now().Add(timeout)
	}
	for {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		expired := timeout > 0 && !time.Now().Before(deadline)
		reason, again, err := look(expired)
		if err != nil || reason != "" {
			return reason, err
		}
		if expired {
			return ReasonTimeout, nil
		}
		if again.IsZero() || timeout > 0 && deadline.Before(again) {
			again = deadline
		}
		var alarm <-chan time.Time
		if !again.IsZero() {
			alarm = time.After(time.Until(again))
		}
		select {
		case <-wake:
		case <-alarm:
		case <-ctx.Done():
		}
	}
}
