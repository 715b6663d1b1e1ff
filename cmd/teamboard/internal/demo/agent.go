package demo

import (
	"context"
	"errors"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/safewait"
)

// errOver ends an agent whose team is closed, or that has been removed.
var errOver = errors.New("over")

// unlessOver drops an error that only says that an agent's part has ended.
func unlessOver(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, errOver) || client.Refused(err, wire.CodeUnauthenticated, wire.CodeTeamClosed) {
		return nil //nolint:nilerr // once ctx has ended, every call fails
	}
	return err
}

// agent is what the lead and the members share: calling tools, and doing as they are told.
type agent struct {
	*client.Client
	ctx  context.Context
	name string
	beat time.Duration // how long a step of work takes

	// The status and note that it reports while it has not been told to stop.
	status wire.MemberStatus
	note   string

	stopped, paused bool
	question        wire.MessageID // the one that it waits to have answered
	answer          string
	permission      wire.MessageID // the last that it has asked for

	turns int // how many turns of a model it has pretended to pay for
}

func newAgent(ctx context.Context, url, name, token string) *agent {
	return &agent{Client: &client.Client{URL: url, Token: token}, ctx: ctx, name: name, beat: usualBeat}
}

// tool is one of the client's typed methods.
type tool[A any, R wire.Result] = func(context.Context, A, ...client.Option) (R, error)

// call calls a tool, and leaves any message that has come for later.
func call[A any, R wire.Result](a *agent, method tool[A, R], args A, options ...client.Option) (R, error) {
	result, err := method(a.ctx, args, options...)
	if err == nil && result.Common().Reason == safewait.ReasonClosed {
		return result, errOver
	}
	return result, err
}

// do calls a tool, and attends to any message that has come.
func do[A any, R wire.Result](a *agent, method tool[A, R], args A) (R, error) {
	for {
		result, err := call(a, method, args)
		if err == nil && hasMail(result.Common()) {
			return result, a.attend()
		}
		if !client.Refused(err, wire.CodeSteerPending, wire.CodeTeamPaused) {
			return result, err
		}
		if client.Refused(err, wire.CodeTeamPaused) {
			a.paused = true // one that joins during a pause is not told of it
		}
		if err := a.attend(); err != nil {
			return result, err
		}
	}
}

func hasMail(envelope *wire.Envelope) bool {
	return len(envelope.Steers) > 0 || envelope.Unread != nil && *envelope.Unread > 0
}

func (a *agent) setStatus(status wire.MemberStatus, note string) error {
	a.status = status
	a.note = note
	_, err := do(a, a.SetStatus, wire.SetStatusArgs{Status: status, Note: note})
	return err
}

func (a *agent) write(key, value string) error {
	_, err := do(a, a.WriteBlackboard, wire.WriteBlackboardArgs{Key: key, Value: value})
	return err
}

// report tells of what the agent says or starts, and of what one more turn of a model would have cost.
func (a *agent) report(kind wire.ActivityKind, text string) error {
	a.turns++
	return a.Report(a.ctx, wire.ReportArgs{
		Activity: []wire.ActivityLine{{Kind: kind, Text: text}},
		Usage: &wire.SessionUsage{
			Session:      "demo",
			InputTokens:  int64(a.turns) * 14_200,
			OutputTokens: int64(a.turns) * 610,
			CostUSD:      new(float64(a.turns) * 0.052),
		},
	})
}

// work stands in for a tool of the agent's own, which a steer interrupts.
func (a *agent) work(beats float64) error {
	lasts := time.Duration(beats * float64(a.beat))
	peeked, err := a.Peek(a.ctx, client.PeekRequest{Watch: true, Running: true, Timeout: lasts})
	if err != nil || len(peeked.Messages) == 0 {
		return err
	}
	return a.attend()
}
