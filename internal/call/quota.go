package call

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/team"
)

// consultQuota finds out whether the call's write fits its team. The refusal
// waits for the transaction, since a repeat of an earlier write still gets that one's result.
func (c *call) consultQuota(size int) {
	if c.actor == nil {
		return
	}
	isUser := c.Token().Kind == wire.KindOperator
	switch {
	case isUser && c.tool.Effect == team.Speaks: // The user can always steer a team, however full it is.
	case c.tool.Stores:
		c.overQuota = c.service.quota.Admit(c.ctx, c.actor.Team.ID, size)
	case isUser || c.tool.Destructive:
	case c.tool.Effect == team.Writes:
		c.overQuota = c.service.quota.AdmitUpkeep(c.ctx, c.actor.Team.ID, size)
	case c.replay.key != "":
		// An ack or a status always gets in, even if its result cannot be kept.
		refusal := c.service.quota.AdmitUpkeep(c.ctx, c.actor.Team.ID, size)
		c.replay.hasNoRoom = refusal != nil
	}
}
