package call

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/team"
)

// consultQuota finds out whether the call's write fits its team. The refusal
// waits for the transaction, since a repeat of an earlier write still gets that one's result.
func (c *call) consultQuota(size int) {
	if !c.tool.Stores || c.actor == nil {
		return
	}
	// The user can always steer a team, however full it is.
	if c.Token().Kind == wire.KindOperator && c.tool.Effect == team.Speaks {
		return
	}
	c.overQuota = c.service.quota.Admit(c.ctx, c.actor.Team.ID, size)
}
