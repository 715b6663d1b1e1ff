package task

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// Claimable returns the task that Claim would take, or 0 if none is ready. With
// an id, it is that one or an error that says why not.
func Claimable(tx *db.Tx, a *team.Actor, id wire.TaskID) (wire.TaskID, error) {
	if id == 0 {
		return oldestReady(tx, a), nil
	}
	t, err := Get(tx, a.Team.ID, id)
	switch {
	case err != nil:
		return 0, err
	case t.isOthers(a):
		return 0, errTaken(t)
	case !t.Status.IsOpen():
		return 0, fault.Invalid("%s is already %s. Claim another.", id, t.Status)
	case t.Blocked && t.Status == wire.TaskPending:
		return 0, errBlocked(tx, a.Team.ID, t)
	}
	return id, nil
}

// oldestReady returns the oldest ready task that is the actor's or nobody's, or 0.
func oldestReady(tx *db.Tx, a *team.Actor) wire.TaskID {
	own := wire.TaskID(tx.Int(selectReady+` LIMIT 1`, a.Team.ID, a.ID))
	free := wire.TaskID(tx.Int(selectReady+` LIMIT 1`, a.Team.ID, 0))
	if own == 0 || free != 0 && free < own {
		return free
	}
	return own
}

// Claim starts a task as the actor's, or returns nil if none is ready. A team's
// writes take turns, so exactly one claimer wins.
func Claim(tx *db.Tx, a *team.Actor, id wire.TaskID) (*Task, error) {
	id, err := Claimable(tx, a, id)
	if err != nil || id == 0 {
		return nil, err
	}
	// A claim names no owner, so it has no warnings.
	t, _, err := Update(tx, a, wire.TaskUpdateArgs{TaskID: id, Status: wire.TaskInProgress})
	return t, err
}
