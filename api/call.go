package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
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
