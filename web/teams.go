package web

import (
	"cmp"
	"math"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const teamsPerPage = 50

type teamRow struct {
	*summary
	Active db.Time
}

type teamList struct {
	Teams []teamRow
	Next  int // how many teams the next page skips, or 0
}

var teamsPage = &page{template: "teams", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Teams"
	all := team.List(tx, v.caller.Token, false, 0, math.MaxInt32)
	slices.SortFunc(all, func(a, b *team.Team) int {
		return cmp.Or(cmp.Compare(min(a.ClosedAt, 1), min(b.ClosedAt, 1)), cmp.Compare(b.ID, a.ID))
	})
	skip := int(min(v.number("skip"), int64(len(all))))
	shown, more := firstOf(all[skip:], teamsPerPage)
	var list teamList
	for _, t := range shown {
		a, err := team.Resolve(tx, v.caller.Token, t.Handle(), v.caller.DefaultAs())
		if err != nil {
			return nil, err
		}
		_, active := watch.LastActivity(tx, t.ID)
		list.Teams = append(list.Teams, teamRow{v.summarize(tx, a), active})
	}
	if more {
		list.Next = skip + teamsPerPage
	}
	return list, nil
}}
