// Package call takes a call of a tool from its token to its answer. The whole way is in this file:
// [call.run] has the steps, and [call.attempt] what happens inside the transaction.
//
// Tools are defined with [Define] and [DefinePlanned], and see a call only through [Context].
package call

import (
	"context"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// call is a request on its way through the server.
type call struct {
	service *Service
	ctx     context.Context
	request Request
	tool    *Tool
	arrived time.Time

	address       wire.CommonArgs // the team and member that the request names
	actor         *team.Actor     // nil for a call in no team
	lock          int64           // the team whose lock a write takes
	verified      bool            // the token was found to work
	warnings      []string
	overQuota     error // the refusal for its write, if the team is full
	replay        replay
	unstoredReads []blackboard.Read // the member's, as they were before the latest transaction began
	waiter        *waiter           // nil unless the call waits

	freeSlot   func() // gives back its place among the caller's waits
	freeMemory func() // gives back the memory for a large result
	unshared   bool   // it has left bookkeeping that other servers must see before the caller's next call

	outcome outcome // of the latest transaction
}

// run takes the call from its arguments to its outcome.
func (c *call) run() error {
	// Authenticate. The token has named the caller, and the arguments say in which team and as whom.
	size := len(c.request.Arguments) + c.request.DecodedSize
	arguments, err := args.Parse(c.request.Arguments)
	if err != nil {
		return err
	}
	err = c.enter(arguments)
	if err != nil {
		return err
	}

	// Acks have a transaction of their own, because they count even if the call is refused.
	err = c.takeAcks()
	if err != nil {
		return err
	}

	// Authorise. What depends on the team's state, such as a hold, is checked in the transaction.
	err = c.authorise()
	if err != nil {
		return err
	}

	// The tool says what to do. Some write first and then go on, as ask sends its question and then waits.
	step, err := c.plan(arguments)
	if err != nil {
		return err
	}
	if step.finally != nil {
		defer step.finally()
	}
	c.consultQuota(size)
	if step.then != nil {
		step, err = c.writeFirst(step)
		if err != nil {
			return err
		}
	}

	// Transact. A wait does so again each time that it wakes, until it has a reason to answer.
	if step.wait == nil {
		err = c.transact(step.firstEffect(), step.attemptBy(c))
	} else {
		err = c.wait(step)
	}
	if err == nil && step.after != nil {
		step.after()
	}

	// Deliver: record what the answer uses up.
	return c.deliver(err)
}

// attempt is what one transaction does for a step, once it has checked the token.
func (c *call) attempt(tx *db.Tx, step *step) (need, error) {
	if step.wait != nil {
		err := c.look(tx, step)
		if err != nil || c.outcome.reason == "" {
			return needsNothing, err
		}
	}

	// A wait looks on a snapshot, and takes the lock only when it has found something to take.
	c.outcome.writes = !c.endedEarly() && step.wouldWrite(tx)
	if c.outcome.writes && !tx.Writable() {
		return needsLock, nil
	}

	// Steers and changed keys come first in any result, so they decide how much room the tool has.
	c.readNews(tx)
	err := c.answer(tx, step)
	if err != nil {
		return needsNothing, err
	}

	// To read a stale input is also a write: it lets a task be completed, and overtakes the notice that said so.
	wrote := c.outcome.writes || c.outcome.readsStaleInput()
	if wrote && !tx.Writable() {
		return needsLock, nil
	}

	// What follows from a write, such as tasks going back to the pool, is applied here and nowhere in a tool.
	inboxChanged := false
	if wrote {
		hadConsequences := c.applyConsequences(tx)
		inboxChanged = hadConsequences || !step.leavesInbox
	}
	if step.then != nil {
		return needsNothing, nil
	}
	if inboxChanged {
		c.rereadSteers(tx)
	}

	// What fits the result decides what is delivered, so the result is finished in the same transaction.
	enough := c.takeMemory(tx)
	if !enough {
		return needsMemory, nil
	}
	c.render(tx, step)
	return c.takeMessages(tx)
}
