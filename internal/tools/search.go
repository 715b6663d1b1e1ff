package tools

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
)

const searchPosition = "%d.%d.%d"

func searchBlackboard(store *db.DB) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "search_blackboard", Who: team.Anyone},
		Description: "Find keys by the words in their names and values, best first.",
	}
	plan := func(c call.Context, args wire.SearchBlackboardArgs) (call.Plan[*wire.MatchList], error) {
		return planSearch(c, store, args)
	}
	return call.DefinePlanned(about, plan, text.MatchList)
}

func planSearch(c call.Context, store *db.DB, args wire.SearchBlackboardArgs) (plan call.Plan[*wire.MatchList], err error) {
	var from blackboard.Place
	err = c.Pages().Scan(args.Page, searchPosition, &from.Tier, &from.Below, &from.Skip)
	if err != nil {
		return plan, err
	}
	// A revoked token must not set the index to work.
	err = c.Read(func(*db.Tx) error { return nil })
	if err != nil {
		return plan, err
	}
	teamID := c.Actor().Team.ID
	limit := pageLimit(c, args.Limit)
	plan.Answer = func(tx *db.Tx) (*wire.MatchList, error) {
		size := func(room *paging.Room, m *blackboard.Match) int { return text.MatchRow.Size(room, m.Match) }
		matches := paging.Fit(c.Room(), blackboard.Search(tx, teamID, args.Query, args.Prefix, from), limit, size)
		result := &wire.MatchList{Matches: []wire.Match{}}
		for _, m := range matches.Items {
			result.Matches = append(result.Matches, m.Match)
		}
		result.NextPage = matches.NextPage(c.Pages(), func(m *blackboard.Match) any {
			return fmt.Sprintf(searchPosition, m.Next.Tier, m.Next.Below, m.Next.Skip)
		})
		return result, nil
	}
	return plan, blackboard.CatchUp(c.Context(), store, teamID)
}
