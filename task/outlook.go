package task

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// Health is how a team is doing, in a word. Beside these it can be a wire.TeamState or a team.Condition.
type Health string

// The kinds of health that only a whole team has.
const (
	HealthWorking  Health = "working"
	HealthStalled  Health = "stalled"
	HealthFinished Health = "finished"
)

// Standing is a member and where it is.
type Standing struct {
	*team.Member
	At        team.Whereabouts
	Condition team.Condition
}

// StandingOf returns a member's standing.
func StandingOf(m *team.Member, present *team.Attendance) *Standing {
	at := present.Of(m)
	return &Standing{Member: m, At: at, Condition: team.ConditionOf(m, at)}
}

// Outlook sums up a team's members and tasks.
type Outlook struct {
	Health Health
	Stall  string // why nobody is working, or ""

	Members  []*Standing // but the removed; the lead first
	Troubled []*Standing // failed or offline
	Working  int
	waiting  int

	Tasks map[wire.TaskStatus]int
	Total int // of the tasks that were not cancelled
}

// ReadOutlook returns how a team is doing.
func ReadOutlook(tx *db.Tx, t *team.Team, present *team.Attendance) *Outlook {
	o := &Outlook{Stall: Stall(tx, t), Tasks: Counts(tx, t.ID)}
	for status, count := range o.Tasks {
		if status != wire.TaskCancelled {
			o.Total += count
		}
	}
	for _, stored := range team.Current(tx, t.ID) {
		m := StandingOf(stored, present)
		o.Members = append(o.Members, m)
		switch {
		case t.State() == wire.TeamClosed:
		case m.Condition == team.ConditionFailed || m.Condition == team.ConditionOffline:
			o.Troubled = append(o.Troubled, m)
		case m.At.Working && m.Condition != team.ConditionStarting:
			o.Working++
		case m.At.Wait != nil:
			o.waiting++
		}
	}
	o.Health = o.health(t)
	return o
}

// Completed is how many tasks are completed.
func (o *Outlook) Completed() int { return o.Tasks[wire.TaskCompleted] }

func (o *Outlook) health(t *team.Team) Health {
	isDone := func(m *Standing) bool { return m.Role == wire.RoleLead || m.Status == wire.MemberDone }
	isStarting := func(m *Standing) bool { return m.Condition == team.ConditionStarting }
	hasLeft := func(m *Standing) bool { return m.Settled() != "" }
	switch {
	case t.State() != wire.TeamOpen:
		return Health(t.State())
	case o.Stall != "" && o.Completed() == o.Total && o.allMembers(isDone):
		return HealthFinished
	case o.Stall != "":
		return HealthStalled
	case o.Working > 0:
		return HealthWorking
	case o.waiting > 0:
		return Health(team.ConditionWaiting)
	case o.allMembers(isStarting):
		return Health(team.ConditionStarting)
	case len(o.Troubled) > 0 && o.allMembers(hasLeft):
		return Health(o.Troubled[0].Condition)
	}
	return Health(team.ConditionIdle)
}

func (o *Outlook) allMembers(test func(*Standing) bool) bool {
	return !slices.ContainsFunc(o.Members, func(m *Standing) bool { return !test(m) })
}
