package web

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
)

const usualMatches = 50

// search is the keys that have a query's words, followed by those that have them inside longer words.
type search struct {
	Matches []wire.Match
	HasMore bool
	// MoreLink shows more of them, unless it is "".
	MoreLink string
	// Partly says that parts of words were looked for in only some of the board.
	Partly bool
}

func (v *visit) mostMatches() int {
	return int(min(max(v.number("most"), usualMatches), wire.MaxLimit))
}

// searchWords asks the tool, which first brings the index up to date.
func searchWords(v *visit) error {
	var args struct {
		wire.CommonArgs
		wire.SearchBlackboardArgs
	}
	args.Query = strings.TrimSpace(v.Param("q"))
	if args.Query == "" {
		return nil
	}
	args.Team = v.actor.Team.Handle()
	args.As = v.caller.DefaultAs()
	args.Limit = v.mostMatches()
	var found wire.MatchList
	err := v.callTool(v.request.Context(), v.caller, "search_blackboard", args, &found)
	v.Data = &search{Matches: found.Matches, HasMore: found.NextPage != ""}
	return err
}

func (s *search) addFragments(v *visit, tx *db.Tx) {
	most := v.mostMatches()
	if !s.HasMore {
		fragments := blackboard.FragmentsOf(v.Param("q"))
		found, cut := blackboard.Containing(tx, v.Team.ID, fragments, most+1)
		for _, m := range found {
			listed := slices.ContainsFunc(s.Matches, func(other wire.Match) bool { return other.Key == m.Key })
			if !listed {
				s.Matches = append(s.Matches, m)
			}
		}
		s.Matches, s.HasMore = firstOf(s.Matches, most)
		s.Partly = cut
	}
	if s.HasMore && most < wire.MaxLimit {
		s.MoreLink = v.With("most", 5*most)
	}
}
