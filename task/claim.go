package task

import (
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// Claimable returns the task that Claim would take, or 0 if none is ready. With
// an id, it is that one or an error that says why not.
func Claimable(tx *db.Tx, a *team.Actor, id ID) (ID, error) {
	if id == 0 {
		const oldestReady = `SELECT t.number FROM tasks t ` + fromOpen + `AND t.status = 'pending' AND t.open_blockers = 0 ORDER BY t.number LIMIT 1`
		own, free := ID(tx.Int(oldestReady, a.Team.ID, a.ID)), ID(tx.Int(oldestReady, a.Team.ID, 0))
		if own == 0 || free != 0 && free < own {
			return free, nil
		}
		return own, nil
	}
	t, err := Get(tx, a.Team.ID, id)
	switch {
	case err != nil:
		return 0, err
	case t.ownerID != 0 && t.ownerID != a.ID:
		return 0, errTaken(t)
	case !IsOpen(t.Status):
		return 0, fault.Invalid("%s is already %s. Claim another.", id, t.Status)
	case t.Blocked && t.Status == Pending:
		return 0, errBlocked(tx, a.Team.ID, t)
	}
	return id, nil
}

// Claim starts a task as the actor's, or returns nil if none is ready. A team's
// writes take turns, so exactly one claimer wins.
func Claim(tx *db.Tx, a *team.Actor, id ID) (*Task, error) {
	id, err := Claimable(tx, a, id)
	if id == 0 {
		return nil, err
	}
	return Update(tx, a, Change{ID: id, Status: InProgress})
}
