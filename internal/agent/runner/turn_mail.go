package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
	"github.com/teamboard/teamboard/safewait"
)

// ownToolPatience is how long a steer waits for one of the team's tools. A parked one returns at once
// with the steer in its result, and must not be interrupted, or the steer would be given twice.
const ownToolPatience = 2 * time.Second

// passMail gives a working agent its messages. A steer interrupts it, and anything else waits for a boundary.
func (t *turn) passMail(ctx context.Context) error {
	t.mailDue = false
	t.steerAt = time.Time{}
	mail, err := t.readMail(ctx)
	if err != nil {
		return err
	}
	tool, inOtherTool := t.longestTool()
	// The interruption may lose the result that delivered these, so they are given again.
	mail.messages = append(t.steersPastTool(ctx, mail), mail.messages...)
	t.mailWaiting = len(mail.messages) > 0

	if len(mail.steers()) == 0 {
		t.steerSince = time.Time{}
		// At any other moment the next tool may be one of the team's, whose result could have the same messages.
		if t.mailWaiting && inOtherTool && !t.takesNoMore {
			return t.give(ctx, mail.messages)
		}
		return nil
	}

	if t.steerSince.IsZero() {
		t.steerSince = time.Now()
	}
	if due := t.interruptAt(); time.Now().Before(due) {
		t.steerAt = due // the mail is read again then, so a steer that was withdrawn stops nothing
		return nil
	}
	t.log.Info("interrupting", "steers", idsOf(mail.steers()))
	patience := thinkingPatience
	if inOtherTool {
		patience = stopPatience
		t.owe(interruptedText(tool))
	}
	err = t.stopProgram(ctx, patience)
	if err != nil {
		return err
	}
	t.overheard = nil
	return t.give(ctx, mail.messages)
}

// steersPastTool returns the steers that one of the team's tools has delivered while another tool runs on.
func (t *turn) steersPastTool(ctx context.Context, m mail) []client.Message {
	tool, inOtherTool := t.longestTool()
	t.overheard = slices.DeleteFunc(append(t.overheard, t.bell.takeOverheard()...), func(steer heardSteer) bool {
		return !inOtherTool || steer.at.Before(tool.since) || t.given[steer.ID]
	})
	var steers []client.Message
	for _, steer := range t.overheard {
		listed := slices.Contains(idsOf(m.messages), steer.ID) || slices.Contains(idsOf(steers), steer.ID)
		if !listed && t.isDelivered(ctx, steer.ID) {
			steers = append(steers, steer.Message)
		}
	}
	return steers
}

// isDelivered is false for a steer that has been acked or withdrawn, or that the loop brake holds back.
func (t *turn) isDelivered(ctx context.Context, steer string) bool {
	var args wire.MessageGetArgs
	_ = args.ID.UnmarshalText([]byte(steer)) // the server wrote it
	thread, err := fetch(ctx, t.agent.observer(), (*client.Client).MessageGet, args)
	return err == nil && thread.State == wire.MessageDelivered
}

// interruptAt is when a steer may interrupt. As under a safewait.Guard, no tool is stopped within its
// grace period, but a row of quick tools puts a steer off for no longer than one does.
func (t *turn) interruptAt() time.Time {
	tool, inOtherTool := t.longestTool()
	switch {
	case inOtherTool && tool.since.Before(t.steerSince):
		return tool.since.Add(safewait.DefaultGrace)
	case inOtherTool:
		return t.steerSince.Add(safewait.DefaultGrace)
	case len(t.tools) > 0:
		return t.steerSince.Add(ownToolPatience)
	}
	return t.steerSince
}

// give sends what is owed with these messages. That starts a turn of the program's if none is running.
func (t *turn) give(ctx context.Context, messages []client.Message) error {
	given, err := t.say(ctx, messages)
	if errors.Is(err, session.ErrBusy) {
		t.running = true
		t.takesNoMore = true
		return nil
	}
	if err != nil {
		return err
	}
	if !t.running {
		t.lastSign = time.Now()
	}
	t.running = true
	t.retryAt = time.Time{}
	t.mailWaiting = given < len(messages)
	return nil
}
