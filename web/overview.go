package web

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/activity"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	membersPerPage = 200
	// A larger team has its lanes only on the timeline's own page.
	mostOverviewLanes = 12
	overviewEvents    = 8
	// shortName is how many bytes of a name fit the usual column.
	shortName = 11
)

type overview struct {
	Needs          needs
	Unconsumed     []*message
	MoreUnconsumed bool
	Sent           []*message

	Members  []member
	Pager    pager
	Composer composer
	Lanes    *lanes
	Feed     feed
}

// member is a row of the list of members.
type member struct {
	*team.Standing
	Task         *task.Brief
	Latest       wire.Activity // while it is busy
	Usage        wire.Usage
	NotListening string
}

var overviewPage = &page{template: "overview", tab: "overview", load: loadOverview}

func loadOverview(v *visit, tx *db.Tx) (any, error) {
	t := v.Team
	o := overview{
		Needs:    v.readNeeds(tx, "inbox", wire.AlertStall, wire.AlertFinished),
		Sent:     v.messages(tx, "sent", team.SentBy(tx, team.UserID(tx, t.ID), mostUrgent)...),
		Composer: composer{visit: v},
		Feed:     v.readFeed(tx, watch.Lookback{Topic: watch.Highlights, Limit: overviewEvents}),
	}
	if t.ClosedAt == 0 {
		steers, more := firstOf(team.UnconsumedSteers(tx, t.ID, 0, mostUrgent+1), mostUrgent)
		o.Unconsumed = v.messages(tx, "open", steers...)
		o.MoreUnconsumed = more
	}
	shown, pager := pageOf(v, t.Members, membersPerPage)
	o.Members = v.readMembers(tx, shown)
	o.Pager = pager
	if len(t.Members) <= mostOverviewLanes {
		o.Lanes = v.newLanes(tx)
		o.Lanes.fill(tx, t.Members)
	}
	return o, nil
}

func (v *visit) readMembers(tx *db.Tx, standings []*team.Standing) []member {
	current := task.CurrentBriefs(tx, v.Team.ID)
	used := usage.OfMembers(tx, v.Team.ID)
	var latest map[int64]wire.Activity
	if v.SeesActivity() {
		latest = activity.LatestOfEach(tx, v.Team.ID)
	}
	var members []member
	for _, m := range standings {
		row := member{Standing: m, Task: current[m.ID], Usage: used[m.ID]}
		_, row.NotListening = v.Team.present.Listening(m.Member)
		if m.At.Working {
			row.Latest = latest[m.ID]
		}
		members = append(members, row)
	}
	return members
}

// LongNames reports whether the members need a wider column to be told apart.
func (o overview) LongNames() bool {
	return slices.ContainsFunc(o.Members, func(m member) bool { return len(m.Name) > shortName })
}
