package api

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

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
