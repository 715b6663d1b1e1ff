package web

import (
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	membersPerPage = 200
	// mostUrgent is how many of one kind of thing that needs attention are shown.
	mostUrgent = 3
	// A larger team has its lanes only on the timeline's own page.
	mostOverviewLanes = 12
	// shortName is how many bytes of a name fit the usual column.
	shortName = 11
)

type overview struct {
	Inbox, Unconsumed, Sent []*message
	Troubled                []*task.Standing
	// How many more there are of those.
	MoreInbox, MoreTroubled int
	MoreUnconsumed          bool

	Members  []member
	Next     int // how many members the next page skips, or 0
	Composer composer
	Timeline *timeline
	Feed     feed
}

var overviewPage = &page{template: "overview", tab: "overview", load: func(v *visit, tx *db.Tx) (any, error) {
	t := v.Team
	o := overview{Composer: composer{v, ""}, Feed: v.readFeed(tx, watch.Lookback{Topic: watch.Highlights, Limit: 8})}
	inbox, _ := firstOf(t.inbox, mostUrgent)
	o.Inbox, o.MoreInbox = v.messages(tx, "inbox", inbox), len(t.inbox)-len(inbox)
	o.Troubled, _ = firstOf(t.Troubled, mostUrgent)
	o.MoreTroubled = len(t.Troubled) - len(o.Troubled)
	if t.ClosedAt == 0 {
		var steers []wire.MessageID
		steers, o.MoreUnconsumed = firstOf(team.UnconsumedSteers(tx, t.ID, 0, mostUrgent+1), mostUrgent)
		o.Unconsumed = v.messages(tx, "open", steers)
	}
	o.Sent = v.messages(tx, "sent", team.SentBy(tx, t.userID, mostUrgent))

	skip := int(min(v.number("skip"), int64(len(t.Members))))
	shown, more := firstOf(t.Members[skip:], membersPerPage)
	if more {
		o.Next = skip + membersPerPage
	}
	current := task.CurrentBriefs(tx, t.ID)
	for _, m := range shown {
		o.Members = append(o.Members, member{Standing: m, Task: current[m.ID]})
	}
	if len(t.Members) <= mostOverviewLanes {
		o.Timeline = v.readTimeline(tx, t.Members)
	}
	return o, nil
}}

// Calm reports whether nothing needs attention.
func (o overview) Calm() bool {
	return len(o.Inbox)+len(o.Troubled)+len(o.Unconsumed) == 0
}

// LongNames reports whether the members need a wider column to be told apart.
func (o overview) LongNames() bool {
	return slices.ContainsFunc(o.Members, func(m member) bool { return len(m.Name) > shortName })
}
