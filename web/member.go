package web

import (
	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// member is a row of the list of members.
type member struct {
	*task.Standing
	Task *task.Brief
}

type profile struct {
	Member   *task.Standing
	Profile  wire.Profile
	Tasks    []taskCard
	Paths    []wire.Reservation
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
	if stored.Role == wire.RoleUser {
		return nil, fault.New(fault.NotFound, "The user is you, not a member.")
	}
	v.Title = stored.Name
	m := task.StandingOf(stored, v.presence.Attendance(tx, t))
	p := profile{
		Member:   m,
		Tasks:    v.cards(task.Owned(tx, t.ID, m.ID, cardsPerColumn)),
		Paths:    task.Held(tx, &team.Actor{Member: *stored, Team: t}, 50),
		Messages: v.messages(tx, "list", team.MessagesOf(tx, t.ID, m.ID, 0, 10)),
		Composer: composer{v, m.Name},
		Timeline: v.readTimeline(tx, []*task.Standing{m}),
	}
	if v.actor.MaySeeInstructions(stored) {
		p.Profile = team.GetProfile(tx, m.ID)
	}
	return p, nil
}}
