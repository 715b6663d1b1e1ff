package team

import "github.com/teamboard/teamboard/api/wire"

// Condition is the one word that says most about a member: its status, unless it is gone or only waits.
type Condition string

// The conditions.
const (
	ConditionStarting = Condition(wire.MemberStarting)
	ConditionIdle     = Condition(wire.MemberIdle)
	ConditionBusy     = Condition(wire.MemberBusy)
	ConditionBlocked  = Condition(wire.MemberBlocked)
	ConditionDone     = Condition(wire.MemberDone)
	ConditionFailed   = Condition(wire.MemberFailed)
	ConditionRemoved  = Condition(wire.MemberRemoved)
	ConditionWaiting  = Condition(wire.PresenceWaiting)
	ConditionOffline  = Condition(wire.PresenceOffline)
)

// ConditionOf returns a member's condition.
func ConditionOf(m *Member, at Whereabouts) Condition {
	switch {
	case m.Settled() != "":
		return Condition(m.Settled())
	case at.Wait != nil && m.Status != wire.MemberBlocked:
		return ConditionWaiting
	}
	return Condition(m.Status)
}
