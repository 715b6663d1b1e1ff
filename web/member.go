package web

import (
	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

type member struct {
	*visit
	*team.Member
	At   team.Whereabouts
	Task *currentTask
}

type currentTask struct {
	ID              task.ID
	Subject         string
	ProgressCurrent int
	ProgressTotal   int
	owner           int64
}

// State is the one word that says most: the status, unless the member is gone or only waits.
func (m *member) State() string {
	switch {
	case m.Settled() != "":
		return m.Settled()
	case m.At.Wait != nil && m.Status != team.Blocked:
		return team.Waiting
	}
	return m.Status
}

// findCurrentTasks gives each member its oldest task in progress.
func findCurrentTasks(tx *db.Tx, teamID int64, members []*member) {
	byOwner := map[int64]*currentTask{}
	for t := range db.Each(tx, func(row db.Row) *currentTask {
		var t currentTask
		row.Scan(&t.ID, &t.Subject, &t.ProgressCurrent, &t.ProgressTotal, &t.owner)
		return &t
	}, `SELECT number, substr(subject, 1, 200), progress_current, progress_total, owner_id FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status = 'in_progress' ORDER BY number DESC`, teamID) {
		byOwner[t.owner] = t
	}
	for _, m := range members {
		m.Task = byOwner[m.ID]
	}
}

type profile struct {
	Member   *member
	Profile  team.Profile
	Tasks    []taskCard
	Paths    []task.Reservation
	Messages []*message
	Composer composer
	Timeline *timeline
}

var memberPage = &page{template: "member", tab: "overview", load: func(v *visit, tx *db.Tx) (any, error) {
	t := v.Team.Team
	stored, err := team.FindMember(tx, t.ID, api.PathValue(v.request, "member"))
	if err != nil {
		return nil, err
	}
	if stored.Role == team.RoleUser {
		return nil, fault.New(fault.NotFound, "The user is you, not a member.")
	}
	v.Title = stored.Name
	m := &member{visit: v, Member: stored, At: v.presence.Attendance(tx, t).Of(stored)}
	p := profile{
		Member:   m,
		Tasks:    v.cards(task.Owned(tx, t.ID, m.ID, cardsPerColumn)),
		Paths:    task.Held(tx, &team.Actor{Member: *stored, Team: t}, 50),
		Messages: v.messages(tx, "list", messagesOf(tx, t.ID, m.ID, 0, 10)),
		Composer: composer{v, m.Name},
		Timeline: v.readTimeline(tx, []*member{m}),
	}
	// No tool shows a member the instructions of another.
	if v.actor.Role != team.RoleMember || v.actor.ID == m.ID {
		p.Profile = team.GetProfile(tx, m.ID)
	}
	return p, nil
}}
