package web

import (
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	lanesPerPage  = 50
	eventsPerPage = 50
)

type timeline struct {
	Lanes *lanes
	Pager pager
	Feed  feed
}

var timelinePage = &page{template: "timeline", tab: "timeline", load: loadTimeline}

func loadTimeline(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Timeline"
	filter := watch.Lookback{Topic: feedTopics[v.Param("kind")], Before: v.number("before"), Limit: eventsPerPage}
	t := timeline{Lanes: v.newLanes(tx)}
	members := v.membersSince(tx, t.Lanes.start)
	if name := v.Param("member"); name != "" {
		m, err := team.FindMember(tx, v.Team.ID, name)
		if err != nil {
			return nil, err
		}
		filter.Member = m.ID
		members = []*team.Standing{v.Team.present.Standing(m)}
	}
	members, t.Pager = pageOf(v, members, lanesPerPage)
	t.Lanes.fill(tx, members)
	t.Feed = v.readFeed(tx, filter)
	return t, nil
}

// membersSince returns the team's members, followed by those that have been removed since a moment.
func (v *visit) membersSince(tx *db.Tx, since db.Time) []*team.Standing {
	members := slices.Clone(v.Team.Members)
	for _, m := range team.RemovedSince(tx, v.Team.ID, since) {
		members = append(members, v.Team.present.Standing(m))
	}
	return members
}
