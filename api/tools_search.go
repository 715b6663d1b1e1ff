package api

import (
	"cmp"
	"fmt"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

const placeFormat = "%d.%d.%d"

type searchArguments struct {
	Query  args.Text `json:"query" required:"true" doc:"Words that must all occur. Case and accents are ignored."`
	Prefix string    `json:"prefix"`
	pageArguments
}

type matchList struct {
	Matches  []*blackboard.Match `json:"matches"`
	NextPage string              `json:"next_page,omitempty"`

	text string
}

func (r matchList) write(p *page) {
	p.add(cmp.Or(r.text, "No key has all of these words. Try fewer, or list_blackboard.\n"))
	p.next(r.NextPage)
}

var matchShape = shape[*blackboard.Match]{
	size: func(m *blackboard.Match) int { return 50 + len(m.Key) + len(m.Snippet) },
	text: func(m *blackboard.Match, _ int) string {
		return fmt.Sprintf("- %s v%d\n%s", prose.Name(m.Key), m.Version, prose.Glimpse(m.Snippet, 3*glimpse))
	},
}

var _ = definePlanned(about{
	name: "search_blackboard", who: anyone,
	description: "Find keys by the words in their names and values, best first.",
}, func(c *call, a searchArguments) (p plan[matchList], err error) {
	var from blackboard.Place
	if err := c.scanPage(a.Page, placeFormat, &from.Tier, &from.Below, &from.Skip); err != nil {
		return p, err
	}
	// A revoked token must not set the index to work.
	if err := c.transact(nil, func(*db.Tx) error { return nil }); err != nil {
		return p, err
	}
	return plan[matchList]{answer: func(tx *db.Tx) (matchList, error) {
		matches := fill(c, blackboard.Search(tx, c.team, string(a.Query), a.Prefix, from), c.limit(a.Limit), matchShape)
		return matchList{matches.items, matches.nextPage(c, func(m *blackboard.Match) any {
			return fmt.Sprintf(placeFormat, m.Next.Tier, m.Next.Below, m.Next.Skip)
		}), matches.text}, nil
	}}, blackboard.CatchUp(c.ctx, c.store, c.team)
})
