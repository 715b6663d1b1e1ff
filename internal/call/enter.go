package call

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// enter finds who the caller is in the team that the arguments name.
func (c *call) enter(arguments args.Object) error {
	c.request.Arguments = nil // a sleeping call must not keep them in memory
	decoder := c.newDecoder()
	err := decoder.Fill(commonSpec, arguments, &c.address)
	if err != nil {
		return err
	}
	token := c.Token()
	err = token.CheckAs(c.address.As)
	if err != nil || slices.Contains(c.tool.Teamless, token.Kind) {
		return err
	}
	err = c.JoinTeam()
	if err == nil {
		return nil
	}
	// A misspelt team or as must be named, not reported as missing. So must a tool that no team would allow.
	misspelt := decoder.Unknown(arguments, c.tool.specs()...)
	c.warnings = append(c.warnings, decoder.Warnings...)
	return cmp.Or(misspelt, token.CheckCall(c.tool.Permit), err)
}

func (c *call) JoinTeam() error {
	actor, err := c.service.Actor(c.ctx, c.request.Caller, c.address.Team, c.address.As)
	if err != nil {
		return err
	}
	c.actor = actor
	c.lock = actor.Team.ID
	// The receipts of an earlier answer may still be on their way, and this call must see them.
	c.service.store.CatchUp(c.lock)
	return nil
}

func (c *call) authorise() error {
	if c.actor == nil {
		return c.Token().CheckCall(c.tool.Permit)
	}
	err := c.actor.CheckCall(c.tool.Permit)
	if err != nil {
		return err
	}
	return c.checkRate()
}

// plan has the tool read its arguments and say what to do.
func (c *call) plan(arguments args.Object) (*step, error) {
	step, err := c.tool.prepare(c, arguments)
	if err != nil {
		return nil, err
	}
	c.lock = cmp.Or(step.lock, c.lock)
	return step, nil
}

// writeFirst commits a step that another follows, and returns that one.
func (c *call) writeFirst(first *step) (*step, error) {
	err := c.transact(first.effect, first.attemptBy(c))
	if err != nil {
		return nil, err
	}
	c.replay.nextStep()
	return first.then(c.outcome.result)
}

func (c *call) newDecoder() *args.Decoder { return &args.Decoder{Elsewhere: c.service.isArgument} }

// decode fills the tool's argument struct, which into points to.
func (c *call) decode(object args.Object, into any) error {
	decoder := c.newDecoder()
	defer func() { c.warnings = append(c.warnings, decoder.Warnings...) }()
	err := decoder.Unknown(object, c.tool.specs()...)
	if err != nil {
		return err
	}
	err = decoder.Fill(c.tool.arguments, object, into)
	if err != nil {
		return fault.In(c.tool.Name, err)
	}
	if c.tool.Effect == team.Reads {
		return nil
	}
	var write wire.WriteArgs
	err = decoder.Fill(writeSpec, object, &write)
	if err != nil {
		return err
	}
	return c.prepareReplay(write.IdempotencyKey, into)
}
