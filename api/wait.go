package api

import (
	"cmp"
	"errors"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	defaultTimeout = 50 * time.Second
	// longestTimeout is under the 300 s at which clients give up on a call.
	longestTimeout = 280 * time.Second
	// outageRetry is how often a parked wait looks while the database is out of reach.
	outageRetry = time.Second
)

// timeout is a wait's timeout argument.
type timeout float64

// MarshalJSON hides the value from the hash of a call's arguments: a retry may wait for another time.
func (timeout) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

type timeoutArgument struct {
	Timeout *timeout `json:"timeout" doc:"Seconds to wait, at most 280."`
}

func (a timeoutArgument) hasTimeout() bool { return a.Timeout != nil }

type watchArguments struct {
	Watch bool `json:"watch" doc:"Wait for it."`
	timeoutArgument
}

// when returns w if the call asked to watch, else nil.
func (a watchArguments) when(w *wait) *wait {
	if !a.Watch {
		return nil
	}
	w.timeout = a.Timeout
	return w
}

// wait is all that a tool supplies to the one wait loop.
type wait struct {
	timeout *timeout
	awaited string // completes "ada waits for …"; read after each met
	kind    string // team.OnCondition unless set
	// wants reports whether a change may make met true. It is first called after the first met.
	wants func(*watch.Change) bool
	met   func(*db.Tx) (bool, error)
	// again is when time alone may make met true. met sets it.
	again db.Time
	// outlastsDone keeps a notice that a member is done from ending the wait.
	outlastsDone bool
	// listens is for a wait whose condition is a steer, and that no other steer ends.
	listens bool

	rounds map[team.MessageID]int // of the steers at the first look
}

func (c *call) duration(t *timeout) time.Duration {
	switch {
	case t == nil:
		return cmp.Or(c.DefaultTimeout, defaultTimeout)
	case *t <= 0 || float64(*t) > longestTimeout.Seconds():
		return longestTimeout
	}
	return max(1, time.Duration(float64(*t)*float64(time.Second)))
}

// sleeper is a call in the loop that every waiting tool shares: look at one
// snapshot, finish in it if there is a reason to, else sleep until woken and look again.
type sleeper struct {
	*call
	wait     *wait
	finish   func(*db.Tx) error
	began    db.Time
	deadline time.Time
	asleep   bool
	alarm    time.Time // when to look unwoken
	heard    time.Time // when the hub heard of the commit that caused the latest look, if one did
	release  func()    // gives back a large request's room
}

// park takes the first look. If that does not end the wait, c.sleeper goes on with it.
func (c *call) park(w *wait, finish func(*db.Tx) error) error {
	self, now := c.actor.ID, time.Now()
	s := &sleeper{call: c, wait: w, finish: finish, began: db.Time(now.UnixMilli()), deadline: now.Add(c.duration(w.timeout))}
	c.sub = c.hub.Subscribe(c.team, func(change *watch.Change) bool { return change.Concerns(self) || w.wants(change) })
	if err := s.step(!time.Now().Before(s.deadline)); err != nil || c.reason != "" {
		return s.end(err)
	}
	var err error
	if s.release, err = restBody(c.ctx); err != nil {
		return s.end(err)
	}
	c.sleeper, s.asleep = s, true
	metrics.ParkedWaits.Inc()
	if c.parked != nil {
		c.store.Publish()
		c.clock.Notice(c.team)
	}
	if c.Parked != nil {
		c.Parked()
	}
	return nil
}

// sleep is the rest of the wait. It holds nothing of the stack that parked it, so any goroutine can run it.
func (s *sleeper) sleep() error {
	defer s.release()
	looked := true
	_, err := safewait.Loop(s.ctx, max(1, time.Until(s.deadline)), s.sub.Wake, func(expired bool) (reason safewait.Reason, alarm time.Time, err error) {
		if !looked || expired {
			err = s.step(expired)
		}
		looked = false
		return s.reason, s.alarm, err
	})
	return s.end(err)
}

// step looks once.
func (s *sleeper) step(expired bool) error {
	c, w := s.call, s.wait
	s.heard = c.sub.Heard()
	var again db.Time
	err := c.transact(nil, func(tx *db.Tx) (err error) {
		switch again, err = c.look(tx, w, expired); {
		case err != nil:
			return err
		case c.reason != "":
			return s.finish(tx)
		case c.parked == nil && c.actsAsMember():
			shown := &team.Wait{Kind: cmp.Or(w.kind, team.OnCondition), Awaited: w.awaited, Since: s.began, Until: db.Time(s.deadline.UnixMilli())}
			if err = c.presence.Park(tx, c.actor, shown); err == nil {
				c.parked = shown
			}
		case c.parked != nil && c.parked.Awaited != w.awaited:
			c.parked = c.presence.Reword(c.parked, w.awaited)
		}
		return err
	})
	if err != nil || c.reason == "" {
		c.releaseBulk()
	}
	switch {
	case s.asleep && isOutage(err) && c.stopping.Load():
		return fault.New(fault.Unavailable, "The server is stopping. Call again.")
	case s.asleep && isOutage(err) && !expired:
		c.reason, s.alarm = "", time.Now().Add(outageRetry)
		return nil
	case err == nil && c.reason == "":
		c.sub.Seen(c.actor.Head.Rev)
		s.alarm = again.Std()
	}
	return err
}

func (s *sleeper) end(err error) error {
	s.countWait(err)
	s.sub.Close()
	if s.parked != nil {
		s.presence.End(s.parked)
		s.clock.Notice(s.team)
	}
	if err == nil {
		s.handOver()
	}
	if s.parked != nil && (err != nil || s.mark == nil) { // else handOver has
		s.store.Publish()
	}
	return err
}

// isOutage reports whether a look failed, and surely took nothing.
func isOutage(err error) bool {
	failure, ok := errors.AsType[*fault.Error](err)
	return ok && failure.Code == fault.Unavailable && failure.Details == nil
}

// look sets the reason to end the wait, if there is one, or else returns when to look again unwoken.
func (c *call) look(tx *db.Tx, w *wait, expired bool) (again db.Time, err error) {
	if c.effect != reads {
		if stored, err := c.replay.recall(tx); err != nil || stored != "" {
			c.reason = safewait.ReasonCondition
			return 0, err
		}
	}
	state := safewait.State{
		Closed:   c.actor.Team.ClosedAt != 0 || c.actor.Status == team.Removed,
		Shutdown: c.stopping.Load(),
		Expired:  expired,
	}
	w.again = 0
	if state.Met, err = w.met(tx); err != nil {
		return 0, err
	}
	again = w.again
	var due []team.Steer
	if w.listens {
		state.Steer = state.Met
	} else if c.actsAsMember() {
		var next db.Time
		due, next = w.due(team.Steers(tx, c.actor), tx.Now)
		again = db.Sooner(again, next)
	}
	for _, steer := range due {
		state.Steer, state.Notice = state.Steer || !steer.IsNotice(), state.Notice || steer.IsNotice()
	}
	switch c.reason = state.Reason(); c.reason {
	case safewait.ReasonSteer:
		c.inbox.ended = due
	case "":
		err = c.checkBound()
	}
	return again, err
}

// due returns the steers that end the wait now, and when the next will.
func (w *wait) due(steers []team.Steer, now db.Time) (due []team.Steer, next db.Time) {
	first := w.rounds == nil
	if first {
		w.rounds = map[team.MessageID]int{}
	}
	for _, steer := range steers {
		if first {
			w.rounds[steer.ID] = steer.Rounds
		}
		switch {
		case w.outlastsDone && steer.IsDoneNotice():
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
