package task

import (
	"fmt"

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
			releaseAll(tx, m.ID)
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
	freed := db.All(tx, scanTask, selectTasks+fromOpen+`ORDER BY t.number`, of.ID, m.ID)
	if len(freed) == 0 {
		return
	}
	server := team.Server(of)
	var ids []wire.TaskID
	for _, old := range freed {
		t := old.clone()
		t.disown()
		t.Status = pending
		// Its stale inputs stay stale, since its former owner may still complete it.
		old.Stale = nil
		save(tx, server, old, t)
		tx.Exec(`UPDATE tasks SET former_owner = $3 WHERE team_id = $1 AND number = $2`, of.ID, t.ID, m.ID)
		team.Retract(tx, of.ID, aboutInputs(t.ID))
		ids = append(ids, t.ID)
	}
	const format = "You were %s, so your open tasks went back to the pool: %s. " +
		"To go on with one that nobody has taken, claim it again."
	tell(tx, server, m.ID, aboutLoss(ids[0], m.ID), wire.ModeSteer, fmt.Sprintf(format, m.Settled(), prose.List(ids, 20)))
}

// Lost returns the tasks that went back to the pool from a member, and that nobody has taken.
func Lost(tx *db.Tx, teamID, member int64, limit int) []*Task {
	const nobody = 0
	return db.All(tx, scanTask, selectTasks+fromOpen+`AND t.former_owner = $3 ORDER BY t.number LIMIT $4`,
		teamID, nobody, member, limit)
}
