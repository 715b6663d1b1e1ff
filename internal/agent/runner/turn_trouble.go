package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
)

const (
	longestRefusalBackoff = 5 * time.Minute
	// longestRefusalWait bounds the wait for a reset time, which may be wrong or be lifted early.
	longestRefusalWait = time.Hour
)

// refusalBegins records that the model does not answer.
func (t *turn) refusalBegins(refusal session.Refusal) {
	cause := shorten(masked(cmp.Or(refusal.Cause, "no cause was given"), t.agent.client.Token), tailBytes)
	if !refusal.ResetAt.IsZero() {
		cause += " (until " + refusal.ResetAt.UTC().Format(time.RFC3339) + ")"
	}
	// The first cause stands, since each change of the note would wake whoever watches the team.
	if t.refusal == "" {
		t.refusal = cause
		t.log.Warn("its model refuses", "cause", cause)
		t.reporter.add(session.Failed, "the model refuses: "+cause)
		t.reporter.setLimited(true)
	}
}

func (t *turn) refusalEnds() {
	if t.refusal != "" {
		t.refusal = ""
		t.backoff = firstBackoff
		t.reporter.setLimited(false)
	}
}

// scheduleRetry follows a turn that the program has given up on.
func (t *turn) scheduleRetry(refusal session.Refusal) {
	t.refusalBegins(refusal)
	wait := t.backoff
	if untilReset := time.Until(refusal.ResetAt); untilReset > 0 {
		wait = min(untilReset, longestRefusalWait)
	}
	t.retryAt = time.Now().Add(max(wait, firstBackoff))
	t.backoff = min(2*t.backoff, longestRefusalBackoff)
}

// errSilent asks for a new process.
var errSilent = errors.New("it was silent")

// silentAt is when the agent will have been silent for too long. It is zero while the silence is not the agent's.
func (t *turn) silentAt() time.Time {
	if !t.running || t.questions.oldest() != "" {
		return time.Time{}
	}
	if t.presence() == unseen { // it may be parked in one of the team's waits
		return t.lastSign.Add(t.profile.SilentAfter + wire.MaxTimeout)
	}
	return t.lastSign.Add(t.profile.SilentAfter)
}

// breakSilence interrupts the agent the first time, restarts it the second, and fails it the third.
func (t *turn) breakSilence(ctx context.Context) error {
	after := t.profile.SilentAfter
	t.silences++
	t.log.Warn("silent", "for", after, "times", t.silences)
	if t.silences == 1 {
		t.reporter.add(session.Failed, fmt.Sprintf("silent for %v, so the runner interrupts it", after))
		err := t.stopProgram(ctx, stopPatience)
		if err == nil {
			t.owe(silenceText(after))
			return nil
		}
		t.silences++ // an interruption that it ignores needs no second chance
	}
	if t.silences == 2 {
		return fmt.Errorf("%w for %v, also after an interruption", errSilent, after)
	}
	const fix = "See its log, and raise silent_after in the runner's file if it needs longer"
	return &failure{note: fmt.Sprintf("it was silent for %v, also after an interruption and a restart. %s", after, fix)}
}
