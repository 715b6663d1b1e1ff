package team

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
)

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
	ConditionPaused   = Condition(wire.TeamPaused)
	// ConditionStopped is that of a member whose team was closed before it had finished.
	ConditionStopped Condition = "stopped"
)

// precedence orders the conditions that can hold at once. Each hides those before it.
var precedence = []Condition{
	ConditionStarting, ConditionIdle, ConditionBusy, ConditionDone, ConditionWaiting,
	ConditionBlocked, ConditionPaused, ConditionOffline, ConditionFailed, ConditionRemoved,
}

// Rank is higher for a condition that hides another.
func (c Condition) Rank() int { return slices.Index(precedence, c) }

// storedCondition goes by a member's row alone.
func storedCondition(m *Member) Condition {
	if m.Settled() != "" {
		return Condition(m.Settled())
	}
	return Condition(m.Status)
}

// Standing is a member and where it is.
type Standing struct {
	*Member
	At        Whereabouts
	Condition Condition
}

// Standing returns a member's standing.
func (a *Attendance) Standing(m *Member) *Standing {
	s := &Standing{Member: m, At: a.Of(m), Condition: storedCondition(m)}
	switch {
	case m.Settled() != "":
	case a.team.ClosedAt != 0:
		s.Condition = ConditionStopped
	case s.At.Wait != nil && m.Status != wire.MemberBlocked:
		s.Condition = ConditionWaiting
	}
	return s
}
