package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

const (
	teamsPerPage = 50
	// mostWatched is how many open teams are looked into for what needs the user.
	mostWatched = 200
)

type teamRow struct {
	*summary
	Needs  int
	Active db.Time
}

type teamList struct {
	Needy     []needs
	Unwatched int // open teams
	Teams     []teamRow
	Pager     pager
}

var teamsPage = &page{template: "teams", load: loadTeams}

func loadTeams(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Teams"
	all := v.listTeams(tx)
	watched, err := v.watchedTeams(tx, all)
	if err != nil {
		return nil, err
	}
	list := teamList{Unwatched: countOpen(all) - len(watched)}
	v.Needs = 0
	for _, inner := range watched {
		v.Needs += inner.Needs
		if inner.Needs > 0 {
			list.Needy = append(list.Needy, inner.readNeeds(tx, fmt.Sprint("inbox", inner.Team.ID)))
		}
	}

	shown, pager := pageOf(v, all, teamsPerPage)
	list.Pager = pager
	for at, t := range shown {
		var inner *visit
		if place := v.skip() + at; place < len(watched) {
			inner = watched[place]
		} else {
			inner, err = v.within(tx, t)
		}
		if err != nil {
			return nil, err
		}
		_, active := watch.LastActivity(tx, t.ID)
		list.Teams = append(list.Teams, teamRow{summary: inner.Team, Needs: inner.Needs, Active: active})
	}
	return list, nil
}

// listTeams returns the teams that this person sees: the open ones and then the closed, each with the newest first.
func (v *visit) listTeams(tx *db.Tx) []*team.Team {
	all := team.List(tx, v.caller.Token, false, 0, math.MaxInt32)
	slices.SortFunc(all, func(a, b *team.Team) int {
		return cmp.Or(cmp.Compare(min(a.ClosedAt, 1), min(b.ClosedAt, 1)), cmp.Compare(b.ID, a.ID))
	})
	return all
}

func countOpen(teams []*team.Team) int {
	open := 0
	for _, t := range teams {
		if t.ClosedAt == 0 {
			open++
		}
	}
	return open
}

// watchedTeams looks into the open teams at the start of a list from listTeams.
func (v *visit) watchedTeams(tx *db.Tx, all []*team.Team) ([]*visit, error) {
	var watched []*visit
	for _, t := range all[:min(countOpen(all), mostWatched)] {
		inner, err := v.within(tx, t)
		if err != nil {
			return nil, err
		}
		watched = append(watched, inner)
	}
	return watched, nil
}
