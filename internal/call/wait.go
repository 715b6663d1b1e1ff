package call

import (
	"cmp"
	"errors"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// outageRetry is how often a sleeping wait looks while the database is out of reach.
const outageRetry = time.Second

// Wait is all that a tool supplies to the wait loop.
type Wait struct {
	// Timeout is the call's argument.
	Timeout *float64
	// Check reads whether what is waited for has happened.
	Check func(*db.Tx) (Progress, error)
	// Wants reports whether a change may give Check another answer. It is first called after the first Check.
	Wants func(*watch.Change) bool
	// Kind says whether the member counts as working meanwhile. It does not, unless this is set.
	Kind string
	// OutlastsDone keeps a notice that a member is done from ending the wait.
	OutlastsDone bool
	// Listens is for a wait whose condition is a steer, and that no other steer ends.
	Listens bool
	// Hinted is for a condition that is announced by a hint, since it is no change in the log.
	Hinted bool

	relay *Relay // set if the wait sends changes on while it sleeps
}

// Progress is how far a wait has got.
type Progress struct {
	Met bool
	// ByOther says that a wait that listens has been met by something other than a steer.
	ByOther bool
	// Awaited completes "ada waits for …".
	Awaited string
	// Again is when time alone may meet the condition, if it may.
	Again db.Time
}

// waiter is the state of a call that waits.
type waiter struct {
	*Wait
	subscription *watch.Subscription
	began        time.Time
	timeout      time.Duration
	expired      bool
	asleep       bool
	heard        time.Time  // when the hub heard of the commit that caused the latest look, if one did
	parked       *team.Wait // how the team sees it
	rounds       map[wire.MessageID]int
}

// wait is the loop that every waiting tool shares: subscribe, look at one snapshot,
// answer from that snapshot if there is a reason to, and else sleep until woken and look again.
func (c *call) wait(step *step) error {
	w := &waiter{Wait: step.wait, began: time.Now(), timeout: c.timeout(step.wait.Timeout)}
	c.waiter = w

	// Subscribing comes before the first look, so that no change can fall between the two.
	self := c.actor.ID
	w.subscription = c.service.hub.Subscribe(c.actor.Team.ID, func(change *watch.Change) bool {
		return change.Concerns(self) || w.Wants(change)
	})
	defer c.endWait()
	if w.Hinted {
		hints := w.subscription.Also(db.HintsOf(c.actor.Team.ID))
		defer hints.Close()
	}

	turn := func(expired bool) (safewait.Reason, time.Time, error) {
		w.expired = expired
		w.heard = w.subscription.Heard()
		err := c.transact(team.Reads, step.attemptBy(c))
		if err == nil && c.outcome.reason != "" {
			return c.outcome.reason, time.Time{}, nil
		}
		c.releaseMemory()
		if err != nil {
			return "", time.Now().Add(outageRetry), c.outlastOutage(err)
		}
		w.subscription.Seen(c.actor.Head.Rev)
		return "", c.outcome.again.Std(), c.fallAsleep()
	}
	if w.relay != nil {
		turn = w.relay.around(turn)
	}
	_, err := safewait.Loop(c.ctx, w.timeout, w.subscription.Wake, turn)
	c.countWait(err)
	return err
}

func (c *call) timeout(seconds *float64) time.Duration {
	return timeoutOf(seconds, cmp.Or(c.request.DefaultTimeout, wire.DefaultTimeout))
}

func timeoutOf(seconds *float64, byDefault time.Duration) time.Duration {
	switch {
	case seconds == nil:
		return byDefault
	case *seconds <= 0 || *seconds > wire.MaxTimeout.Seconds():
		return wire.MaxTimeout
	}
	return max(time.Nanosecond, time.Duration(*seconds*float64(time.Second)))
}

// look sets the reason to end the wait, if there is one. If not, it shows the member as waiting.
func (c *call) look(tx *db.Tx, step *step) error {
	w := c.waiter
	if step.effect != team.Reads {
		stored, err := c.storedResult(tx)
		if err != nil || stored != "" {
			c.outcome.reason = safewait.ReasonCondition
			return err
		}
	}
	progress, err := w.Check(tx)
	if err != nil {
		return err
	}
	state := safewait.State{
		Closed:   c.actor.Team.ClosedAt != 0 || c.actor.Status == wire.MemberRemoved,
		Shutdown: c.service.stopping.Load(),
		Steer:    w.Listens && progress.Met && !progress.ByOther,
		Met:      progress.Met,
		Expired:  w.expired,
	}
	var due []team.Steer
	var nextDue db.Time
	if c.isMember() && !w.Listens {
		due, nextDue = w.dueSteers(team.Steers(tx, c.actor), tx.Now)
	}
	for _, steer := range due {
		state.Notice = state.Notice || steer.IsNotice()
		state.Steer = state.Steer || !steer.IsNotice()
	}

	c.outcome.reason = state.Reason()
	if c.outcome.reason == safewait.ReasonSteer {
		c.outcome.endedBy = due
	}
	if c.outcome.reason != "" {
		return nil
	}
	c.outcome.again = db.Sooner(progress.Again, nextDue)
	// A wait for something that the caller could not take is refused now, not when that comes.
	err = c.checkWrite(step)
	if err != nil {
		return err
	}
	return c.park(tx, progress.Awaited)
}

// endedEarly reports whether a wait has ended for anything but its condition.
func (c *call) endedEarly() bool {
	return c.outcome.reason != "" && c.outcome.reason != safewait.ReasonCondition
}

// dueSteers returns the steers that end the wait now, and when the next one will.
func (w *waiter) dueSteers(steers []team.Steer, now db.Time) (due []team.Steer, next db.Time) {
	if w.rounds == nil {
		w.rounds = map[wire.MessageID]int{}
		for _, steer := range steers {
			w.rounds[steer.ID] = steer.Rounds
		}
	}
	for _, steer := range steers {
		switch {
		case w.OutlastsDone && steer.IsDoneNotice():
		case steer.DueAt <= now:
			due = append(due, steer)
		case steer.Rounds > w.rounds[steer.ID]:
			// It has just ended another of this member's waits, and so ends this one in the same round.
			steer.Rounds--
			due = append(due, steer)
		default:
			next = db.Sooner(next, steer.DueAt)
		}
	}
	return due, next
}

// park counts the wait against its caller's limit, and shows the team what a member waits for.
func (c *call) park(tx *db.Tx, awaited string) error {
	w := c.waiter
	err := c.takeSlot()
	if err != nil || !c.isMember() {
		return err
	}
	if w.parked != nil {
		if w.parked.Awaited != awaited {
			w.parked = c.service.presence.Reword(w.parked, awaited)
		}
		return nil
	}
	parked := &team.Wait{
		Kind:    cmp.Or(w.Kind, team.OnCondition),
		Awaited: awaited,
		Since:   db.Time(w.began.UnixMilli()),
		Until:   db.Time(w.began.Add(w.timeout).UnixMilli()),
	}
	err = c.service.presence.Park(tx, c.actor, parked)
	if err == nil {
		w.parked = parked
	}
	return err
}

// fallAsleep does what is due once, when the first look has not ended the wait.
func (c *call) fallAsleep() error {
	w := c.waiter
	if w.asleep {
		return nil
	}
	w.asleep = true
	metrics.ParkedWaits.Inc()
	if w.parked != nil {
		c.service.store.Publish()
		c.service.clock.Notice(c.actor.Team.ID)
	}
	if c.request.Asleep == nil {
		return nil
	}
	return c.request.Asleep()
}

// outlastOutage returns nil for the error of a look that a sleeping wait can try again.
func (c *call) outlastOutage(err error) error {
	switch {
	case !c.waiter.asleep || !isOutage(err):
		return err
	case c.service.stopping.Load():
		return fault.New(fault.Unavailable, "The server is stopping. Call again.")
	case c.waiter.expired:
		return err
	}
	return nil
}

// isOutage reports whether a transaction failed for lack of the database, and surely took nothing.
func isOutage(err error) bool {
	failure, ok := errors.AsType[*fault.Error](err)
	return ok && failure.Code == fault.Unavailable && failure.Details == nil
}

func (c *call) endWait() {
	w := c.waiter
	w.subscription.Close()
	if w.asleep {
		metrics.ParkedWaits.Dec()
	}
	if w.parked != nil {
		c.service.presence.End(w.parked)
		c.service.clock.Notice(c.actor.Team.ID)
		c.unshared = true
	}
}
