package api

import (
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/history"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

type purgeArguments struct {
	Name string `json:"name" required:"true" doc:"The team, as team_list names it."`
}

type teamPurged struct {
	Team string `json:"team"`
}

func (r teamPurged) write(p *page) { p.line("Purged the team %s.", prose.Name(r.Team)) }

var _ = definePlanned(about{
	name: "team_purge", who: operators, effect: writes, destructive: true, teamless: operatorOnly,
	description: "Erase a closed team with all its keys, tasks, messages and tokens. This cannot be undone.",
}, func(c *call, a purgeArguments) (p plan[teamPurged], err error) {
	var purged teamPurged
	err = c.transact(c.writer(), func(tx *db.Tx) (err error) {
		purged, err = once(c, tx, func(tx *db.Tx) (teamPurged, error) {
			t, err := team.Find(tx, c.Caller.Token, a.Name)
			if err != nil {
				return teamPurged{}, err
			}
			return teamPurged{t.Handle()}, history.Purge(tx, t)
		})
		return err
	})
	if err != nil {
		return p, err
	}
	c.effect, p.answer = reads, func(*db.Tx) (teamPurged, error) { return purged, nil }
	return p, c.pruner.FinishPurges(c.ctx)
})
