package task

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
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

// Outlook sums up a team's members and tasks.
type Outlook struct {
	Health Health
	Stall  string // why nobody is working, or ""
	// Cause is the one thing that a person should deal with to end the stall, if there is such a thing.
	Cause string

	Members  []*team.Standing // but the removed, with the starts of their notes; the lead first
	Working  int
	troubled []*team.Standing // failed or offline
	waiting  int

	Tasks map[wire.TaskStatus]int
	Total int // of the tasks that were not cancelled
	Open  int
}

// ReadOutlook returns how a team is doing.
func ReadOutlook(tx *db.Tx, t *team.Team, present *team.Attendance) *Outlook {
	o := &Outlook{Stall: Stall(tx, t), Tasks: Counts(tx, t.ID)}
	for status, count := range o.Tasks {
		if status != wire.TaskCancelled {
			o.Total += count
		}
		if status.IsOpen() {
			o.Open += count
		}
	}
	for _, stored := range team.Current(tx, t.ID) {
		m := present.Standing(stored)
		o.Members = append(o.Members, m)
		switch {
		case t.State() == wire.TeamClosed:
		case m.Condition == team.ConditionFailed || m.Condition == team.ConditionOffline:
			o.troubled = append(o.troubled, m)
		case m.At.Working && m.Condition != team.ConditionStarting:
			o.Working++
		case m.At.Wait != nil:
			o.waiting++
		}
	}
	if o.Stall != "" {
		o.Cause = o.findCause(tx, t)
	}
	o.Health = o.health(t)
	return o
}

// Completed is how many tasks are completed.
func (o *Outlook) Completed() int { return o.Tasks[wire.TaskCompleted] }

// Failed is how many tasks have failed.
func (o *Outlook) Failed() int { return o.Tasks[wire.TaskFailed] }

func (o *Outlook) health(t *team.Team) Health {
	isStarting := func(m *team.Standing) bool { return m.Condition == team.ConditionStarting }
	hasLeft := func(m *team.Standing) bool { return m.Settled() != "" }
	switch {
	case t.State() != wire.TeamOpen:
		return Health(t.State())
	case t.FinishedAt != 0, o.Stall != "" && o.hasNothingLeft():
		return HealthFinished
	case o.Stall != "":
		return HealthStalled
	case o.Working > 0:
		return HealthWorking
	case o.waiting > 0:
		return Health(team.ConditionWaiting)
	case o.allMembers(isStarting):
		return Health(team.ConditionStarting)
	case len(o.troubled) > 0 && o.allMembers(hasLeft):
		return Health(o.troubled[0].Condition)
	}
	return Health(team.ConditionIdle)
}

// hasNothingLeft reports whether a stalled team has stalled only because its work is done.
func (o *Outlook) hasNothingLeft() bool {
	isThrough := func(m *team.Standing) bool { return m.Role == wire.RoleLead || m.Condition == team.ConditionDone }
	return isAllDone(o.Stall, o.Tasks) && o.Cause == "" && o.Completed() == o.Total && o.allMembers(isThrough)
}

// findCause looks first for what only the user can give, and then for what has broken.
func (o *Outlook) findCause(tx *db.Tx, t *team.Team) string {
	server := team.Server(t)
	questions := slices.Collect(team.OpenQuestions(tx, server, 1))
	for _, m := range o.Members {
		if awaited := team.AwaitedFromUser(tx, server, m); awaited != nil {
			questions = append(questions, awaited)
		}
	}
	if len(questions) > 0 {
		return prose.Name(questions[0].From) + " waits for an answer from the user"
	}
	if reviews := AwaitingUser(tx, t.ID, 1); len(reviews) > 0 {
		return reviews[0].ID.String() + " waits for the user's review"
	}
	if stuck := doomed(tx, t.ID); len(stuck) > 0 {
		return stuck[0]
	}
	for _, condition := range []team.Condition{team.ConditionFailed, team.ConditionBlocked, team.ConditionOffline} {
		at := slices.IndexFunc(o.Members, func(m *team.Standing) bool { return m.Condition == condition })
		if at >= 0 {
			return clause([]string{prose.Name(o.Members[at].Name)}, string(condition))
		}
	}
	return ""
}

func (o *Outlook) allMembers(test func(*team.Standing) bool) bool {
	return !slices.ContainsFunc(o.Members, func(m *team.Standing) bool { return !test(m) })
}
