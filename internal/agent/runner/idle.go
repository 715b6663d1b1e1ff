package runner

import (
	"context"
	"slices"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/session"
)

// awaitTurn returns when the idle agent has a turn to take, and a slot for it. It reports whether the
// program has started that turn by itself.
func (c *conversation) awaitTurn(ctx context.Context) (selfStarted bool, err error) {
	// The last turn may have changed the member's status and tasks, and the event stream may be behind.
	err = c.look(ctx)
	if err != nil {
		return false, err
	}
	c.changed.raise()
	c.bell.rung.raise()
	for {
		selfStarted, err = c.rest(ctx)
		if err != nil {
			return false, err
		}
		work, err := c.beginTurn(ctx)
		if err != nil {
			return false, err
		}
		c.oweWork(work)
		mail, err := c.readMail(ctx)
		if err != nil {
			return false, err
		}
		if selfStarted {
			return true, nil
		}
		if len(c.owed) > 0 && !mail.paused || mail.wakes() {
			return false, c.stopLeftovers(ctx, mail)
		}
		// The reason has gone: a message was withdrawn, or another member took the task.
		c.leaveQueue()
		err = c.endTurn(ctx)
		if err != nil {
			return false, err
		}
	}
}

// rest costs no prompt. It returns once there has been a reason for a turn, and c.slot is granted.
func (c *conversation) rest(ctx context.Context) (selfStarted bool, err error) {
	for err == nil {
		var granted <-chan struct{}
		switch {
		case c.slot == nil:
			c.bell.show(resting)
		case c.slot.isGranted():
			return false, nil
		default:
			c.bell.show(queued)
			granted = c.slot.granted
		}

		select {
		case <-granted:
		case <-c.changed:
			found := c.findWork(ctx)
			if found {
				c.joinQueue()
			}
		case <-c.bell.rung:
			err = c.answerBell(ctx)
		case event, open := <-c.program.Events():
			if !open {
				return false, c.program.Err()
			}
			if event.Kind == session.TurnStarted {
				c.joinQueue()
				c.slot.seize()
				return true, nil
			}
			err = c.record(ctx, event)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	return false, err
}

// joinQueue lets the lead past it, since the members that fill the slots may need the lead's answer or its correction.
func (c *conversation) joinQueue() {
	if c.slot == nil {
		c.slot = c.slots.request(c.member)
	}
	if c.current().Role == wire.RoleLead {
		c.slot.seize()
	}
}

func (c *conversation) leaveQueue() {
	if c.slot != nil {
		c.slot.release()
		c.slot = nil
	}
}

// answerBell sees whether an idle agent's mail calls for a turn.
func (c *conversation) answerBell(ctx context.Context) error {
	c.bell.takeOverheard() // no tool is running for them to stop
	mail, err := c.readMail(ctx)
	if err != nil {
		return err
	}
	if mail.paused {
		c.leaveQueue()
		return c.stopLeftovers(ctx, mail)
	}
	if mail.wakes() {
		c.joinQueue()
	}
	if mail.wakes() && hasOrder(mail) {
		c.slot.seize() // a steer waits for no slot
	}
	return nil
}

// hasOrder reports whether the mail has a steer that asks for more than to go on.
func hasOrder(m mail) bool {
	return slices.ContainsFunc(m.steers(), func(steer client.Message) bool { return !endsPause(steer) })
}

// stopLeftovers lets a steer end the commands that the last turn left running.
func (c *conversation) stopLeftovers(ctx context.Context, m mail) error {
	if !hasOrder(m) {
		return nil
	}
	return c.interrupt(ctx, stopPatience)
}
