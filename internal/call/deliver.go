package call

import (
	"cmp"
	"errors"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// takeMessages decides what the result delivers. If the transaction may write, it records that too.
func (c *call) takeMessages(tx *db.Tx) (need, error) {
	o := &c.outcome
	o.unread = c.unreadAfter(o.shown)

	// A caller that has hung up uses nothing up. A plain write stands, since it may have been waiting for no answer.
	hungUp := c.ctx.Err()
	if hungUp != nil && (c.waiter != nil || !o.writes) {
		return needsNothing, hungUp
	}
	if hungUp == nil {
		o.delivering = o.shownForFirstTime()
	}

	if tx.Writable() {
		c.writeReceipts(tx, o.delivering, o.endedBy)
		return needsNothing, nil
	}
	// A followup is shown only once, so it is taken under the lock, where no other call can take it too.
	if slices.ContainsFunc(o.delivering, func(m wire.Message) bool { return m.Mode == wire.ModeFollowup }) {
		return needsLock, nil
	}
	o.receiptsOwed = len(o.delivering)+len(o.endedBy) > 0
	return needsNothing, nil
}

// shownForFirstTime returns the caller's undelivered messages that are in the result, oldest first.
func (o *outcome) shownForFirstTime() []wire.Message {
	var messages []wire.Message
	for id, m := range o.queued {
		if o.steers.Has(id) || slices.Contains(o.shown, id) {
			messages = append(messages, m)
		}
	}
	slices.SortFunc(messages, func(a, b wire.Message) int { return cmp.Compare(a.ID, b.ID) })
	return messages
}

func (c *call) writeReceipts(tx *db.Tx, delivered []wire.Message, endedBy []team.Steer) {
	for _, m := range delivered {
		team.Deliver(tx, c.actor.ID, &team.Message{Message: m})
	}
	for _, steer := range endedBy {
		team.Postpone(tx, c.actor.ID, steer)
	}
}

// deliver records what the answer uses up and its transaction has not recorded. It takes the error
// that the call has come to, and returns the one that the caller gets.
func (c *call) deliver(err error) error {
	if fault.Is(err, fault.NotFound) && !c.outcome.writes {
		return cmp.Or(c.recordAbsence(), err)
	}
	if err != nil {
		return err
	}
	if c.ctx.Err() == nil {
		c.rememberTold()
	}
	c.rememberReads() // last, since to have read a key is more than to have been told of it
	c.writeReceiptsBehind()
	if c.outcome.advance != nil {
		c.outcome.advance()
		c.unshared = true
	}
	return nil
}

// writeReceiptsBehind does not hold up the answer: a steer stays until it is acked, so a lost receipt loses nothing.
func (c *call) writeReceiptsBehind() {
	if !c.outcome.receiptsOwed {
		return
	}
	delivered := c.outcome.delivering
	endedBy := c.outcome.endedBy
	c.service.store.WriteBehind(c.lock, func(tx *db.Tx) error {
		c.writeReceipts(tx, delivered, endedBy)
		return nil
	})
}

// recordAbsence records that the caller has found a key gone, which is also to have read it.
// The call is refused, so its own transaction could not.
func (c *call) recordAbsence() error {
	c.rememberReads()
	if !c.outcome.readsStaleInput() {
		return nil
	}
	return c.begin(team.Speaks, func(tx *db.Tx) error {
		c.freshenInputs(tx)
		return nil
	})
}

// completeRefusal adds to a refusal what any result would have.
func (c *call) completeRefusal(err error) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Code == fault.Unavailable || refusal.Code == fault.Unauthenticated {
		return err
	}
	// A member that cannot write must still hear its steers.
	held := refusal.Code == fault.SteerPending || refusal.Code == fault.TeamPaused || refusal.Details[RetryAfter] != nil
	if held || !c.verified {
		failure := c.Read(func(tx *db.Tx) error {
			if held {
				c.readSteers(tx)
			}
			return nil
		})
		// A revoked token is told so, whatever else is wrong.
		if fault.Is(failure, fault.Unauthenticated) {
			return failure
		}
		if failure == nil && len(c.outcome.steers.Messages) > 0 {
			c.outcome.delivering = c.outcome.shownForFirstTime()
			c.outcome.receiptsOwed = len(c.outcome.delivering) > 0
			c.writeReceiptsBehind()
			refusal.With("steers", c.outcome.steers)
		}
	}
	if len(c.warnings) > 0 {
		refusal.With("warnings", c.warnings)
	}
	return err
}
