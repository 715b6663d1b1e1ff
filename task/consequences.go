package task

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// ApplyConsequences does all that follows from changes to members and keys,
// whoever made them. It runs once, at the end of a write.
func ApplyConsequences(tx *db.Tx, of *team.Team) {
	for _, m := range team.HandleSettled(tx, of) {
		// One that is offline may only be in a long build, so its paths stay its own.
		if m.Settled() != team.SettledOffline {
			releaseAll(tx, holder(of, m.ID))
		}
		returnToPool(tx, of, m)
		// Its tasks in review have not ended, so their paths stay reserved.
		reserveForTasksOf(tx, of, m.ID)
	}
	tellStale(tx, of)
	reconsiderReviews(tx, of)
	of.ClearConsequences()
}

// returnToPool lets anyone claim the tasks that a settled member had still to do. Those in review stay its own.
func returnToPool(tx *db.Tx, of *team.Team, m *team.Member) {
	ids := db.Column[wire.TaskID](tx, `SELECT t.number FROM tasks t `+fromOpen+`ORDER BY t.number`, of.ID, m.ID)
	if len(ids) == 0 {
		return
	}
	var paths []string
	for t := range db.Each(tx, scanPaths, selectPaths+fromOpen+`AND t.status = 'in_progress' AND t.paths <> ''`, of.ID, m.ID) {
		paths = append(paths, t.Paths...)
	}
	// Their stale inputs stay stale, since the former owner may still complete them.
	tx.Exec(`UPDATE tasks SET edits = edits + 1, status = 'pending', owner_id = 0, former_owner = $3,
			actor = 0, author = $4, updated_at = $5
		WHERE team_id = $1 AND number`+tx.AmongNumbers("$2"), of.ID, db.Numbers(ids), m.ID, wire.NameSystem, tx.Now)
	team.Retract(tx, of.ID, slices.Concat(subjects(aboutTask, ids), subjects(aboutInputs, ids))...)
	if len(paths) > 0 {
		Release(tx, holder(of, m.ID), paths)
	}
	team.Unfinish(tx, of)
	const format = "You were %s, so your open tasks went back to the pool: %s. " +
		"To go on with one that nobody has taken, claim it again."
	steer(tx, team.Server(of), m.ID, aboutLoss(ids[0], m.ID), fmt.Sprintf(format, m.Settled(), prose.List(ids, 20)))
}

// Lost returns the tasks that went back to the pool from a member, and that nobody has taken.
func Lost(tx *db.Tx, teamID, member int64, limit int) []*Task {
	const nobody = 0
	return db.All(tx, scanTask, selectTasks+fromOpen+`AND t.former_owner = $3 ORDER BY t.number LIMIT $4`,
		teamID, nobody, member, limit)
}
