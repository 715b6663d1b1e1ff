package demo

import (
	"fmt"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/prose"
)

var (
	saysStop   = lazy.Regexp(`(?i)^\W*(please\s+)?(stop|halt|pause|wait|hold on)\b`)
	saysGo     = lazy.Regexp(`(?i)\b(go on|carry on|continue|resume)\b`)
	saysFaster = lazy.Regexp(`(?i)\b(faster|hurry|speed up)\b`)
	saysSlower = lazy.Regexp(`(?i)\b(slower|slow down)\b`)
)

// attend obeys the messages that have come, and if told to stop sleeps until told to go on.
func (a *agent) attend() error {
	for {
		inbox, err := call(a, a.ReadMessages, wire.ReadMessagesArgs{Show: wire.ShowUnacked})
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
		if _, err := call(a, a.ReadMessages, wire.ReadMessagesArgs{Waiting: wire.Waiting{Watch: true}}); err != nil {
			return err
		}
	}
}

func (a *agent) obey(m wire.Message) error {
	binds := m.Source == wire.SourceUser || m.Source == wire.SourceLead && m.Mode != wire.ModeFollowup
	if !binds {
		_, err := call(a, a.AckMessages, wire.AckMessagesArgs{IDs: []string{m.ID.String()}})
		return err
	}
	// A model takes a moment to read, which lets the receipt be seen to move.
	select {
	case <-time.After(a.beat / 3):
	case <-a.ctx.Done():
	}
	known := a.applyOrder(m)
	status := wire.SetStatusArgs{Status: a.status, Note: a.note}
	if a.stopped || a.paused {
		status = wire.SetStatusArgs{Status: wire.MemberIdle, Note: "Stopped, as told. Steer me to go on."}
	}
	if _, err := call(a, a.SetStatus, status, client.Ack(m.ID)); err != nil {
		return err
	}
	if a.name == wire.NameLead && m.To == wire.NameLead && m.Mode == wire.ModeSteer {
		passOn := wire.SendMessageArgs{To: wire.NameEveryone, Mode: wire.ModeSteer, Body: m.Body}
		if _, err := call(a, a.SendMessage, passOn); err != nil {
			return err
		}
	}
	if !known && m.Source == wire.SourceUser {
		return a.takeNote(m)
	}
	return nil
}

// applyOrder changes the agent's course for a message, and reports whether the script knows it as an order.
func (a *agent) applyOrder(m wire.Message) (known bool) {
	switch {
	case m.Type == "pause" || m.Type == "resume":
		a.paused = m.Type == "pause"
	case m.Type == wrapUp:
		a.status = wire.MemberDone
		a.note = "All of my work is in."
	case a.question != 0 && m.ReplyTo == a.question:
		a.answer = m.Body
	case a.permission != 0 && m.ReplyTo == a.permission:
	case saysStop().MatchString(m.Body):
		a.stopped = true
	case saysFaster().MatchString(m.Body):
		a.beat = max(a.beat/5, usualBeat/25)
		a.stopped = false
	case saysSlower().MatchString(m.Body):
		a.beat = min(a.beat*5, usualBeat*5)
		a.stopped = false
	case a.stopped && saysGo().MatchString(m.Body):
		a.stopped = false
	default:
		a.stopped = false
		if a.question != 0 && m.Mode == wire.ModeSteer {
			a.answer = m.Body
		}
		a.note = fmt.Sprintf("Following “%s”", prose.Shorten(m.Body, 120))
		return false
	}
	return true
}

// takeNote gives up if the write is refused: the status has the note too.
func (a *agent) takeNote(m wire.Message) error {
	line := fmt.Sprintf("- **%s** was told: %s", a.name, prose.Shorten(m.Body, 500))
	_, err := call(a, a.WriteBlackboard, wire.WriteBlackboardArgs{Key: "decisions.md", Mode: wire.WriteAppend, Value: line})
	if client.Refused(err, wire.CodeSteerPending, wire.CodeTeamPaused, wire.CodeTooLarge, wire.CodeForbidden) {
		return nil
	}
	return err
}
