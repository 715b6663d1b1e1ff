package web

import (
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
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
	Troubled                []*member
	// How many more there are of those.
	MoreInbox, MoreTroubled int
	MoreUnconsumed          bool

	Members  []*member
	Next     int // how many members the next page skips, or 0
	Composer composer
	Timeline *timeline
	Feed     feed
}

var overviewPage = &page{template: "overview", tab: "overview", load: func(v *visit, tx *db.Tx) (any, error) {
	t := v.Team
	o := overview{Composer: composer{v, ""}, Feed: v.readFeed(tx, feedFilter{kind: highlights}, 8)}
	inbox, _ := firstOf(t.inbox, mostUrgent)
	o.Inbox, o.MoreInbox = v.messages(tx, "inbox", inbox), len(t.inbox)-len(inbox)
	o.Troubled, _ = firstOf(t.Troubled, mostUrgent)
	o.MoreTroubled = len(t.Troubled) - len(o.Troubled)
	if t.ClosedAt == 0 {
		var steers []team.MessageID
		steers, o.MoreUnconsumed = firstOf(unconsumedSteers(tx, t.ID, 0, mostUrgent+1), mostUrgent)
		o.Unconsumed = v.messages(tx, "open", steers)
	}
	o.Sent = v.messages(tx, "sent", db.Column[team.MessageID](tx, `SELECT number FROM messages WHERE sender_id = $1 ORDER BY number DESC LIMIT 3`, t.userID))

	skip := int(min(v.number("skip"), int64(len(t.Members))))
	var more bool
	if o.Members, more = firstOf(t.Members[skip:], membersPerPage); more {
		o.Next = skip + membersPerPage
	}
	findCurrentTasks(tx, t.ID, o.Members)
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
	return slices.ContainsFunc(o.Members, func(m *member) bool { return len(m.Name) > shortName })
}
