package web

import (
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/activity"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const (
	usualActivity  = 50
	mostPaths      = 50
	latestMessages = 10
)

type profile struct {
	Member       *team.Standing
	Profile      wire.Profile
	Usage        wire.Usage
	NotListening string
	Activity     []activity.Line // the newest first
	MoreActivity bool
	Tasks        []taskCard
	MoreTasks    bool
	Paths        []wire.Reservation
	MorePaths    bool
	Messages     []*message
	Composer     composer
	Lanes        *lanes
}

var memberPage = &page{template: "member", tab: "overview", load: loadMember}

func loadMember(v *visit, tx *db.Tx) (any, error) {
	t := v.Team.Team
	m, err := team.FindMember(tx, t.ID, api.PathValue(v.request, "member"))
	if err != nil {
		return nil, err
	}
	if m.Role == wire.RoleUser {
		return nil, fault.New(fault.NotFound, "The user is no member.")
	}
	v.Title = m.Name
	p := profile{
		Member:   v.Team.present.Standing(m),
		Usage:    usage.OfMembers(tx, t.ID)[m.ID],
		Messages: v.messages(tx, "list", team.MessagesOf(tx, t.ID, m.ID, 0, latestMessages)...),
		Composer: composer{visit: v, To: m.Name},
		Lanes:    v.newLanes(tx),
	}
	_, p.NotListening = v.Team.present.Listening(m)
	p.Lanes.fill(tx, []*team.Standing{p.Member})
	owned, more := firstOf(task.Owned(tx, t.ID, m.ID, cardsPerColumn+1), cardsPerColumn)
	p.Tasks = v.cards(tx, owned)
	p.MoreTasks = more
	p.Paths, p.MorePaths = firstOf(task.Held(tx, &team.Actor{Member: *m, Team: t}, mostPaths+1), mostPaths)
	if v.actor.MaySeeInstructions(m) {
		p.Profile = team.GetProfile(tx, m.ID)
	}
	if v.SeesActivity() {
		p.Activity, p.MoreActivity = v.readActivity(tx, m.ID)
	}
	return p, nil
}

// SeesActivity reports whether this person may read what the agents say and start.
func (v *visit) SeesActivity() bool { return v.actor.SeesActivity() }

func (v *visit) readActivity(tx *db.Tx, member int64) (newestFirst []activity.Line, more bool) {
	limit := usualActivity
	if v.Param("activity") == "all" {
		limit = wire.KeptActivity
	}
	lines := activity.Latest(tx, member, limit+1)
	slices.Reverse(lines)
	return firstOf(lines, limit)
}
