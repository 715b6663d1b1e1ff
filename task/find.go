package task

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
)

// mostSearched is how many tasks of one status a search for words reads.
const mostSearched = 20_000

// Filter chooses among the tasks of one status.
type Filter struct {
	Status wire.TaskStatus
	Owner  *int64 // a member, or 0 for nobody
	// Words must all be in a task's id or owner, or the start of its subject, description or note.
	Words       blackboard.Fragments
	Skip, Limit int
}

// Found is one page of the tasks that a filter chooses.
type Found struct {
	IDs   []wire.TaskID
	Total int
	Cut   bool // the older tasks were not searched
}

// Find lists tasks, those that got their status last first.
func Find(tx *db.Tx, teamID int64, f Filter) Found {
	const (
		chosen = ` FROM tasks t /* INDEXED BY tasks_by_status_at */
			WHERE team_id = $1 AND status = $2 AND ($3 OR owner_id = $4) `
		inOrder = ` ORDER BY status_at DESC, number LIMIT $5 `
	)
	var owner int64
	if f.Owner != nil {
		owner = *f.Owner
	}
	if len(f.Words) == 0 {
		found := Found{Total: Counts(tx, teamID)[f.Status]}
		if f.Owner != nil {
			found.Total = int(tx.Int(`SELECT count(*)`+chosen, teamID, f.Status, false, owner))
		}
		found.IDs = db.Column[wire.TaskID](tx, `SELECT number`+chosen+inOrder+`OFFSET $6`,
			teamID, f.Status, f.Owner == nil, owner, f.Limit, f.Skip)
		return found
	}

	type candidate struct {
		id   wire.TaskID
		text string
	}
	scan := func(row db.Row) candidate {
		var c candidate
		row.Scan(&c.id, &c.text)
		return c
	}
	candidates := db.Each(tx, scan, `SELECT number,
			coalesce((SELECT name FROM members WHERE id = t.owner_id), '') || ' ' || substr(subject, 1, 2000) || ' ' ||
			substr(description, 1, 2000) || ' ' || substr(technical_note, 1, 2000)`+chosen+inOrder,
		teamID, f.Status, f.Owner == nil, owner, mostSearched)
	var found Found
	read := 0
	for c := range candidates {
		read++
		if !f.Words.AllIn(fmt.Sprint(c.id, " ", c.text)) {
			continue
		}
		if found.Total >= f.Skip && len(found.IDs) < f.Limit {
			found.IDs = append(found.IDs, c.id)
		}
		found.Total++
	}
	found.Cut = read == mostSearched
	return found
}
