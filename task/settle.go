package task

import (
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// Settle applies all that follows from changes to members and keys, whoever made them.
func Settle(tx *db.Tx, of *team.Team) {
	for _, m := range team.Settle(tx, of) {
		// One that is offline may only be in a long build, so its paths stay its own.
		if m.Settled() != team.Offline {
			releaseAll(tx, m.ID)
		}
		freed := db.Column[ID](tx, `SELECT t.number FROM tasks t `+fromOpen+`ORDER BY t.number`, of.ID, m.ID)
		for _, id := range freed {
			tx.Exec(`UPDATE tasks SET edits = edits + 1, status = 'pending', owner_id = 0, actor = 0, author = $3, updated_at = $4 WHERE team_id = $1 AND number = $2`,
				of.ID, id, team.System, tx.Now)
		}
		if len(freed) > 0 {
			tell(tx, team.Server(of), m.ID, team.ModeSteer, "You were %s, so your open tasks went back to the pool: %s. To go on with one that nobody has taken, claim it again.",
				m.Settled(), prose.List(freed, 20))
		}
	}
	TellStale(tx, of)
}
