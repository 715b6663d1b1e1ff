package call

import (
	"cmp"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// work is what a transaction does for a call. It may find that it needs something first, and must then have written nothing.
type work func(*db.Tx) (need, error)

// need is what a call must get before its transaction is run again.
type need int

const (
	needsNothing need = iota
	needsLock         // it is on a snapshot and has found something to take
	needsMemory       // its result is large, and there is no memory for that now
	needsTidying      // its member is offline, or has a notice that events have overtaken
)

// transact does work in one transaction, for a caller whose token still works.
func (c *call) transact(effect team.Effect, work work) error {
	c.service.clock.CatchUp()
	earlierWarnings := len(c.warnings)
	for {
		if c.hearsOfChanges() {
			c.unstoredReads = c.service.reads.Unstored(c.actor)
		}
		var need need
		err := c.begin(effect, func(tx *db.Tx) (err error) {
			c.outcome = outcome{}
			c.warnings = c.warnings[:earlierWarnings]
			need, err = c.admit(tx)
			if err == nil && need == needsNothing {
				need, err = work(tx)
			}
			return err
		})
		if err != nil {
			c.warnings = c.warnings[:earlierWarnings]
			return err
		}
		switch need {
		case needsNothing:
			c.finishConsequences()
			return nil
		case needsLock:
			effect = team.Speaks
		case needsMemory:
			err = c.waitForMemory()
		case needsTidying:
			err = c.tidy()
		}
		if err != nil {
			return err
		}
	}
}

// begin runs fn in the kind of transaction that an effect needs. Messages go ahead of other writes.
func (c *call) begin(effect team.Effect, fn func(*db.Tx) error) error {
	store := c.service.store
	switch effect {
	case team.Speaks:
		return store.WriteUrgent(c.ctx, c.lock, fn)
	case team.Writes:
		return store.Write(c.ctx, c.lock, fn)
	}
	return store.Read(db.ForTeam(c.ctx, c.lock), fn)
}

// admit reads the caller's present state, and counts as its sign of life.
func (c *call) admit(tx *db.Tx) (need, error) {
	if c.actor == nil {
		err := c.Token().Check(tx)
		c.verified = err == nil
		return needsNothing, err
	}
	err := c.actor.Refresh(tx)
	removed := c.actor.Status == wire.MemberRemoved
	// Removal revokes a member's tokens, but a wait that was let in ends with "closed" and not with an error.
	if removed && c.waiter != nil && (c.verified || err == nil) {
		return needsNothing, nil
	}
	if err != nil {
		return needsNothing, err
	}
	c.verified = true
	if removed {
		return needsNothing, fault.New(fault.NotFound, "%s was removed from this team. Stop work.", prose.Name(c.actor.Name))
	}
	if !c.isMember() {
		return needsNothing, nil
	}
	c.service.presence.Seen(c.actor)
	if c.mustComeBack() || task.HasOvertakenNotice(tx, c.actor) {
		return needsTidying, nil
	}
	return needsNothing, nil
}

func (c *call) mustComeBack() bool { return c.actor.Offline && c.actor.Team.ClosedAt == 0 }

// tidy brings the member's own state up to date. It has a transaction of its own, because that holds
// even if the call is refused.
func (c *call) tidy() error {
	return c.begin(team.Speaks, func(tx *db.Tx) error {
		if c.mustComeBack() {
			c.actor.ComeBack(tx)
			task.ApplyConsequences(tx, c.actor.Team)
		}
		task.RetractOvertaken(tx, c.actor)
		return nil
	})
}

// applyConsequences does what follows from the tool's write, and reports whether there was anything to do.
func (c *call) applyConsequences(tx *db.Tx) bool {
	if c.actor == nil {
		return false
	}
	c.freshenInputs(tx)
	hasConsequences := c.actor.Team.HasConsequences()
	if hasConsequences {
		task.ApplyConsequences(tx, c.actor.Team)
	}
	retracted := task.RetractOvertaken(tx, c.actor)
	return hasConsequences || retracted
}

// finishConsequences applies those that were too many for the call's own transaction, so that its caller finds them done.
// If that fails, the server goes on with them by itself.
func (c *call) finishConsequences() {
	var err error
	for err == nil && c.actor != nil && c.actor.Team.HasConsequences() {
		err = c.begin(team.Writes, func(tx *db.Tx) error {
			c.actor.ReloadTeam(tx)
			task.ApplyConsequences(tx, c.actor.Team)
			return nil
		})
	}
}

// checkWrite refuses a write that the team's state forbids.
func (c *call) checkWrite(step *step) error {
	if c.actor == nil || step.effect == team.Reads {
		return nil
	}
	return c.actor.CheckWrite(c.tool.Permit, c.request.Observe)
}

// answer runs the tool, unless the call repeats one that has written already.
func (c *call) answer(tx *db.Tx, step *step) (err error) {
	if !c.outcome.writes {
		c.outcome.result, err = step.answer(tx)
		return err
	}
	c.outcome.result, err = c.recall(tx)
	if err != nil || c.outcome.result != nil {
		return err
	}
	err = cmp.Or(c.checkWrite(step), c.overQuota)
	if err != nil {
		return err
	}
	c.outcome.result, err = step.answer(tx)
	if err != nil {
		return err
	}
	return c.remember(tx, c.outcome.result)
}
