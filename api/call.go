package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/safewait"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// Request is one call of a tool.
type Request struct {
	Caller *Caller
	Tool   string
	// Arguments is a JSON object, or empty.
	Arguments []byte
	// Text asks for the text that a model gets, instead of JSON.
	Text bool
	// Observe is for a program that borrows a member's token: the call is no
	// sign of life, delivers no message and uses up no change.
	Observe bool
	// DefaultTimeout replaces the usual default of a wait.
	DefaultTimeout time.Duration
	// Parked, if set, is called when a wait parks.
	Parked func()
}

// call is a request on its way through the server.
type call struct {
	*Service
	Request
	ctx     context.Context
	tool    *tool
	effect  effect
	arrived time.Time
	common  commonArguments
	replay  replay

	actor    *team.Actor // nil for a tool that needs no team
	team     int64       // whose lock a write takes
	admitted bool        // the token was found to work
	sub      *watch.Subscription
	parked   *team.Wait
	sleeper  *sleeper     // of a wait that its first look did not end
	bulk     func()       // gives back the room for a bulky result
	decoder  args.Decoder // its warnings stand whatever a transaction does

	attempt
}

// attempt is what one transaction makes of a call. A wait makes many.
type attempt struct {
	reason   safewait.Reason
	inbox    inbox
	room     int // bytes left for the result's lists
	warnings []string
	mark     func() // records what the caller has been shown
	// sameInbox says that a write has left its caller's inbox alone, which saves reading that again.
	sameInbox bool
	result    result
	text      string
}

// errMustWrite asks for the same again in a transaction that may write. So a
// read takes the lock only when it has found something to take.
var errMustWrite = errors.New("must write")

// keepWrites refuses a call but commits what it wrote.
type keepWrites struct{ error }

// Call runs a tool and returns its result as JSON or as text. If ctx ends
// first, a wait or a read uses nothing up.
func (s *Service) Call(ctx context.Context, r Request) ([]byte, error) {
	c, err := s.begin(ctx, r)
	if err != nil {
		return nil, err
	}
	return c.answer(ctx)
}

// begin runs a call until it has its result or must sleep. answer must follow.
func (s *Service) begin(ctx context.Context, r Request) (*call, error) {
	t, err := findTool(r.Tool)
	if err != nil {
		return nil, countRefusal(cmp.Or(s.verify(r.Caller), err))
	}
	return s.invoke(ctx, t, r)
}

func (c *call) answer(ctx context.Context) ([]byte, error) {
	defer c.releaseBulk()
	if c.sleeper != nil {
		c.ctx = ctx
		if err := c.settle(c.sleeper.sleep()); err != nil {
			return nil, err
		}
	}
	return c.encode()
}

func (s *Service) invoke(ctx context.Context, t *tool, r Request) (*call, error) {
	object, err := args.Parse(r.Arguments)
	if err != nil {
		return nil, countRefusal(cmp.Or(s.verify(r.Caller), err))
	}
	return s.invokeWith(ctx, t, r, object, t.run)
}

func (s *Service) invokeWith(ctx context.Context, t *tool, r Request, object args.Object, run func(*call, args.Object) error) (*call, error) {
	c := &call{Service: s, Request: r, ctx: ctx, tool: t, effect: t.effect, decoder: args.Decoder{Elsewhere: isArgumentOfSomeTool}}
	c.Arguments = nil // a parked call must not pin its request
	c.arrived = time.Now()
	err := c.enter(object)
	if err == nil {
		err = c.checkRate()
	}
	if err == nil {
		err = run(c, object)
	}
	if c.sleeper == nil {
		err = c.settle(err)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// settle ends a call, and returns the error that its caller gets.
func (c *call) settle(err error) error {
	if err != nil {
		c.releaseBulk()
		err = c.refuse(err)
	}
	c.count(err)
	return err
}

// enter finds who is calling, takes its acks, and checks that it may call the tool.
func (c *call) enter(object args.Object) error {
	if err := c.decoder.Fill(commonSpec, object, &c.common); err != nil {
		return err
	}
	kind := c.Caller.Kind
	if c.common.As != "" && (kind == team.KindOperator || kind == team.KindViewer) {
		return team.ErrNoAs(c.Caller.Token)
	}
	if !slices.Contains(c.tool.teamless, kind) {
		// A misspelt team or as must be named, not reported as missing.
		if err := c.join(c.common.Team); err != nil {
			return cmp.Or(c.decoder.Unknown(object, c.tool.specs()...), c.checkAudience(c.Caller.mayLead()), err)
		}
	}
	if err := c.ack(c.common.Ack); err != nil {
		return err
	}
	return c.checkAudience(c.actor == nil && c.Caller.mayLead() || c.actor != nil && c.actor.Leads())
}

func (c *call) checkAudience(lead bool) error {
	if !c.tool.admits(c.Caller.Kind, lead) {
		return c.tool.errForbidden(c.Caller.Kind)
	}
	return nil
}

// join makes the call one in a team.
func (c *call) join(teamName string) (err error) {
	if c.actor, err = c.Actor(c.Caller, teamName, c.common.As); err == nil {
		c.team = c.actor.Team.ID
		c.store.CatchUp(c.team)
	}
	return err
}

// ack has a transaction of its own, since it counts even if the call is refused.
func (c *call) ack(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	if c.actor == nil || c.actor.ID == 0 {
		c.decoder.Warnings = append(c.decoder.Warnings, "ack was ignored: this call has no inbox.")
		return nil
	}
	err := c.transact(c.store.WriteUrgent, func(tx *db.Tx) error {
		c.consume(tx, ids)
		return nil
	})
	c.decoder.Warnings = append(c.decoder.Warnings, c.warnings...)
	c.warnings = nil
	return err
}

func (c *call) consume(tx *db.Tx, ids []string) {
	for _, text := range ids {
		var id team.MessageID
		if id.UnmarshalText([]byte(text)) != nil {
			c.warn("%s was not acked: a message id looks like m12.", prose.Name(prose.Shorten(text, 40)))
		} else {
			c.warnings = append(c.warnings, team.Ack(tx, c.actor, id)...)
		}
	}
}

func (c *call) warn(format string, values ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, values...))
}

func (c *call) decode(object args.Object, arguments any) error {
	if err := c.decoder.Unknown(object, c.tool.specs()...); err != nil {
		return err
	}
	if err := c.decoder.Fill(c.tool.arguments, object, arguments); err != nil {
		return fault.In(c.tool.name, err)
	}
	if c.effect == reads {
		return nil
	}
	return c.replay.prepare(c, object, arguments)
}

// actsAsMember is false for the operator, a viewer and an observer, none of whom is steered or goes offline.
func (c *call) actsAsMember() bool { return c.actor != nil && c.actor.IsMember() && !c.Observe }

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
type writeFunc func(team int64, fn func(*db.Tx) error) error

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
			err = c.store.Read(try)
		} else {
			err = write(c.team, try)
		}
		switch {
		case errors.Is(err, errMustWrite):
			write = c.store.WriteUrgent
		case errors.Is(err, errMustQueue):
			if err := c.queueForBulk(); err != nil {
				return err
			}
		case errors.Is(err, errOffline):
			err = c.store.WriteUrgent(c.team, func(tx *db.Tx) error {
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

// refuse completes an error. A revoked token is told so, whatever else is wrong.
func (c *call) refuse(err error) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok || refusal.Code == fault.Unavailable || refusal.Code == fault.Unauthenticated {
		return err
	}
	// A member that cannot write must still hear its steers.
	bound := (refusal.Code == fault.SteerPending || refusal.Code == fault.TeamPaused || refusal.Details[retryAfter] != nil) && !c.tool.bare
	if bound || !c.admitted {
		failed := c.transact(nil, func(tx *db.Tx) error {
			if bound {
				c.openInbox(tx)
			}
			return nil
		})
		if fault.Is(failed, fault.Unauthenticated) {
			return failed
		}
		if failed == nil && len(c.inbox.steers) > 0 {
			c.handOver()
			refusal.With("steers", steerList{c.inbox.steers, c.inbox.text})
		}
	}
	if len(c.decoder.Warnings) > 0 {
		refusal.With("warnings", c.decoder.Warnings)
	}
	return err
}
