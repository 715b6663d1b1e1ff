package api

import (
	"cmp"
	"context"
	"errors"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
)

// errMustWrite asks for the same again in a transaction that may write. So a
// read takes the lock only when it has found something to take.
var errMustWrite = errors.New("must write")

// keepWrites refuses a call but commits what it wrote.
type keepWrites struct{ error }

// execute carries out a plan.
func execute[R result](c *call, p plan[R]) error {
	finish := func(tx *db.Tx) error {
		c.openInbox(tx)
		r, err := once(c, tx, p.answer)
		if err != nil {
			return err
		}
		return c.conclude(tx, r)
	}
	if p.wait != nil {
		return c.park(p.wait, finish)
	}
	err := c.transact(c.writer(), finish)
	if err == nil {
		c.handOver()
	}
	return err
}

// writeFunc is one of the store's ways to write.
type writeFunc func(ctx context.Context, team int64, fn func(*db.Tx) error) error

// writer returns nil for a call that only reads.
func (c *call) writer() writeFunc {
	switch c.effect {
	case speaks:
		return c.store.WriteUrgent
	case writes:
		return c.store.Write
	}
	return nil
}

var errOffline = errors.New("offline")

// transact runs fn for a caller that is still let in: with write, or else on a snapshot.
func (c *call) transact(write writeFunc, fn func(*db.Tx) error) error {
	var kept error
	try := func(tx *db.Tx) error {
		c.attempt = attempt{}
		err := c.admit(tx)
		if err == nil {
			err = fn(tx)
		}
		if keep, ok := err.(keepWrites); ok { //nolint:errorlint // never wrapped
			kept, err = keep.error, nil
		}
		return err
	}
	for {
		var err error
		if write == nil {
			err = c.store.Read(context.TODO(), try)
		} else {
			err = write(context.TODO(), c.team, try)
		}
		switch {
		case errors.Is(err, errMustWrite):
			write = c.store.WriteUrgent
		case errors.Is(err, errMustQueue):
			if err := c.queueForBulk(); err != nil {
				return err
			}
		case errors.Is(err, errOffline):
			err = c.store.WriteUrgent(context.TODO(), c.team, func(tx *db.Tx) error {
				c.actor.ComeBack(tx)
				return nil
			})
			if err != nil {
				return err
			}
		default:
			return cmp.Or(err, kept)
		}
	}
}

// admit reads the caller's present state. It also counts as a sign of life.
func (c *call) admit(tx *db.Tx) error {
	a := c.actor
	if a == nil {
		err := c.Caller.Check(tx)
		c.admitted = err == nil
		return err
	}
	err := a.Refresh(tx)
	if a.Status == team.Removed && c.sub != nil && (c.admitted || err == nil) {
		return nil // the wait ends with "closed"
	}
	if err != nil {
		return err
	}
	c.admitted = true
	if a.Status == team.Removed {
		return fault.New(fault.NotFound, "%s was removed from this team. Stop work.", prose.Name(a.Name))
	}
	if c.actsAsMember() {
		if c.presence.Seen(a); a.Offline && a.Team.ClosedAt == 0 {
			return errOffline
		}
	}
	return nil
}

// acts reports whether the call is to write: a wait that ends for anything but its condition takes nothing.
func (c *call) acts() bool {
	return c.effect != reads && (c.reason == "" || c.reason == safewait.ReasonCondition)
}

// checkBound refuses a write that the team's state forbids.
func (c *call) checkBound() error {
	if c.actor == nil || c.effect == reads {
		return nil
	}
	if err := c.actor.CheckOpen(); err != nil && !c.tool.whenClosed {
		return err
	}
	if c.effect == writes && (!c.Observe || !c.tool.whenClosed) {
		return c.actor.CheckFree()
	}
	return nil
}
