package task

import (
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
	}
	tellStale(tx, of)
	of.ClearConsequences()
}

// returnToPool lets anyone claim a settled member's open tasks.
func returnToPool(tx *db.Tx, of *team.Team, m *team.Member) {
	freed := db.Column[wire.TaskID](tx, `SELECT t.number FROM tasks t `+fromOpen+`ORDER BY t.number`, of.ID, m.ID)
	if len(freed) == 0 {
		return
	}
	for _, id := range freed {
		tx.Exec(`UPDATE tasks SET edits = edits + 1, status = 'pending', owner_id = 0, actor = 0, author = $3, updated_at = $4
			WHERE team_id = $1 AND number = $2`, of.ID, id, wire.NameSystem, tx.Now)
	}
	tell(tx, team.Server(of), m.ID, wire.ModeSteer,
		"You were %s, so your open tasks went back to the pool: %s. To go on with one that nobody has taken, claim it again.",
		m.Settled(), prose.List(freed, 20))
}
