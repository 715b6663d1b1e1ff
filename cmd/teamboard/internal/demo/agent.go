package demo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
)

type args = map[string]any

// errOver ends an agent whose team is closed or whose server is stopping.
var errOver = errors.New("over")

// unlessOver drops an error that only says that an agent's part has ended.
func unlessOver(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, errOver) || refused(err, "unauthenticated", "team_closed") {
		return nil //nolint:nilerr // once ctx has ended, every call fails
	}
	return err
}

func refused(err error, codes ...string) bool {
	refusal, ok := errors.AsType[*client.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}

// agent is what the lead and the members share: calling tools, and doing as they are told.
type agent struct {
	*client.Client
	ctx  context.Context
	name string
	beat time.Duration // how long a step of work takes

	status, note    string // what it reports unless it is stopped
	stopped, paused bool
	question        string // the id of the one that it waits to have answered
	answer          string
}

func newAgent(ctx context.Context, url, name, token string) *agent {
	return &agent{Client: &client.Client{URL: url, Token: token}, ctx: ctx, name: name, beat: usualBeat}
}

// result has what the script needs of any tool's.
type result struct {
	Reason   safewait.Reason
	Steers   []client.Message
	Unread   int
	Messages []client.Message
	ID       string
	Token    string
	Members  []struct{ Name, Status string }
	Task     *struct{ ID, Subject, Status string }
	Reply    *client.Message
}

func (a *agent) call(tool string, arguments args) (r result, err error) {
	if err = a.Call(a.ctx, tool, arguments, &r); r.Reason == safewait.ReasonClosed || r.Reason == safewait.ReasonShutdown {
		err = errOver
	}
	return r, err
}

// do calls a tool, and attends to any message that has come.
func (a *agent) do(tool string, arguments args) (result, error) {
	for {
		r, err := a.call(tool, arguments)
		switch {
		case refused(err, "steer_pending", "team_paused"):
			a.paused = a.paused || refused(err, "team_paused") // one that joins during a pause is not told of it
			if err := a.attend(); err != nil {
				return r, err
			}
		case err == nil && len(r.Steers)+r.Unread > 0:
			return r, a.attend()
		default:
			return r, err
		}
	}
}

func (a *agent) report(status, note string) error {
	a.status, a.note = status, note
	_, err := a.do("set_status", args{"status": status, "note": note})
	return err
}

// work stands in for a tool of the agent's own, which a steer interrupts.
func (a *agent) work(beats float64) error {
	peeked, err := a.Peek(a.ctx, client.PeekRequest{Watch: true, Running: true, Timeout: time.Duration(beats * float64(a.beat))})
	if err != nil || len(peeked.Messages) == 0 {
		return err
	}
	return a.attend()
}

// attend obeys the messages that have come, and if told to stop sleeps until told to go on.
func (a *agent) attend() error {
	for {
		inbox, err := a.call("read_messages", args{"show": "unacked"})
		if err != nil {
			return err
		}
		for _, m := range inbox.Messages {
			if err := a.obey(m); err != nil {
				return err
			}
		}
		if !a.stopped && !a.paused {
			return nil
		}
		if _, err := a.call("read_messages", args{"watch": true}); err != nil {
			return err
		}
	}
}

var (
	saysStop   = regexp.MustCompile(`(?i)^\W*(please\s+)?(stop|halt|pause|wait|hold on)\b`)
	saysGo     = regexp.MustCompile(`(?i)\b(go on|carry on|continue|resume)\b`)
	saysFaster = regexp.MustCompile(`(?i)\b(faster|hurry|speed up)\b`)
	saysSlower = regexp.MustCompile(`(?i)\b(slower|slow down)\b`)
)

func (a *agent) obey(m client.Message) error {
	if m.Source != team.SourceUser && m.Source != team.SourceLead || m.Source == team.SourceLead && m.Mode == team.ModeFollowup {
		_, err := a.call("ack_messages", args{"ids": m.ID})
		return err
	}
	// A model takes a moment to read, which lets the receipt be seen to move.
	select {
	case <-time.After(a.beat / 3):
	case <-a.ctx.Done():
	}
	isOrder := a.interpret(m)
	status := args{"status": a.status, "note": a.note, "ack": m.ID}
	if a.stopped || a.paused {
		status["status"], status["note"] = team.Idle, "Stopped, as told. Steer me to go on."
	}
	_, err := a.call("set_status", status)
	if err == nil && a.name == team.Lead && m.To == team.Lead && m.Mode == team.ModeSteer {
		_, err = a.call("send_message", args{"to": team.Everyone, "mode": team.ModeSteer, "body": m.Body})
	}
	if err == nil && !isOrder && m.Source == team.SourceUser {
		err = a.takeNote(m)
	}
	return err
}

// interpret reports whether a message is one of the orders that the script knows.
func (a *agent) interpret(m client.Message) (isOrder bool) {
	switch {
	case m.MessageType == "pause" || m.MessageType == "resume":
		a.paused = m.MessageType == "pause"
	case m.MessageType == wrapUp:
		a.status, a.note = team.Done, "All of my work is in."
	case a.question != "" && m.ReplyTo == a.question:
		a.answer = m.Body
	case saysStop.MatchString(m.Body):
		a.stopped = true
	case saysFaster.MatchString(m.Body):
		a.beat, a.stopped = max(a.beat/5, usualBeat/25), false
	case saysSlower.MatchString(m.Body):
		a.beat, a.stopped = min(a.beat*5, usualBeat*5), false
	case a.stopped && saysGo.MatchString(m.Body):
		a.stopped = false
	default:
		if a.stopped = false; a.question != "" && m.Mode == team.ModeSteer {
			a.answer = m.Body
		}
		a.note = fmt.Sprintf("Following “%s”", prose.Shorten(m.Body, 120))
		return false
	}
	return true
}

// takeNote gives up if the write is refused: the status has the note too.
func (a *agent) takeNote(m client.Message) error {
	_, err := a.call("write_blackboard", args{"key": "decisions.md", "mode": "append", "value": fmt.Sprintf("- **%s** was told: %s", a.name, prose.Shorten(m.Body, 500))})
	if refused(err, "steer_pending", "team_paused", "too_large", "forbidden") {
		return nil
	}
	return err
}
