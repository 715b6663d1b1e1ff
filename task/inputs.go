package task

import (
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// storeInputs replaces the inputs that t had before, sorted, with those it has now. A trigger marks them stale.
func storeInputs(tx *db.Tx, teamID int64, t *Task, before []string) {
	t.Inputs = slices.Compact(slices.Sorted(slices.Values(t.Inputs)))
	for _, key := range before {
		if _, kept := slices.BinarySearch(t.Inputs, key); !kept {
			tx.Exec(`DELETE FROM inputs WHERE team_id = $1 AND task = $2 AND key = $3`, teamID, t.ID, key)
		}
	}
	for _, key := range t.Inputs {
		if _, had := slices.BinarySearch(before, key); !had {
			tx.Exec(`INSERT INTO inputs (team_id, task, key) VALUES ($1, $2, $3)`, teamID, t.ID, key)
		}
	}
}

func staleInputs(old, t *Task) []string {
	return slices.DeleteFunc(slices.Clone(old.Stale), func(key string) bool { return !slices.Contains(t.Inputs, key) })
}

// freshenInputs starts a task's inputs afresh, for a new status or a new owner.
func freshenInputs(tx *db.Tx, teamID int64, t *Task) {
	if len(t.Stale) > 0 {
		tx.Exec(`UPDATE inputs SET stale = FALSE, untold = FALSE WHERE team_id = $1 AND task = $2`, teamID, t.ID)
	}
}

const staleForOwner = ` WHERE team_id = $1 AND key = $2 AND stale = TRUE
	AND EXISTS (SELECT 1 FROM tasks WHERE team_id = $1 AND number = inputs.task AND status IN ('pending', 'in_progress') AND owner_id IN (0, $3))`

// MustReread reports whether a key is a stale input of a task that the actor could complete.
func MustReread(tx *db.Tx, a *team.Actor, key string) bool {
	return tx.Int(`SELECT 1 FROM inputs /* INDEXED BY inputs_by_key */`+staleForOwner+` LIMIT 1`, a.Team.ID, key, a.ID) == 1
}

// Reread records that the actor has read the key as it is now.
func Reread(tx *db.Tx, a *team.Actor, key string) {
	tx.Exec(`UPDATE inputs /* INDEXED BY inputs_by_key */ SET stale = FALSE, untold = FALSE`+staleForOwner, a.Team.ID, key, a.ID)
}

// TellStale follows up on the inputs that have gone stale since it last ran.
func TellStale(tx *db.Tx, of *team.Team) {
	for _, id := range db.Column[ID](tx, `SELECT DISTINCT task FROM inputs /* INDEXED BY inputs_untold */ WHERE team_id = $1 AND untold`, of.ID) {
		t, err := Get(tx, of.ID, id)
		if err != nil {
			return
		}
		tx.Exec(`UPDATE inputs SET untold = FALSE WHERE team_id = $1 AND task = $2`, of.ID, id)
		tx.Exec(`UPDATE tasks SET edits = edits + 1, actor = 0, author = $3, updated_at = $4 WHERE team_id = $1 AND number = $2`, of.ID, id, team.System, tx.Now)
		if t.Status == InProgress {
			tell(tx, team.Server(of), t.ownerID, team.ModeSteer, "An input of your task %s has changed: %s. Read it again with read_blackboard before you complete the task.",
				t.label(), prose.List(prose.Names(t.Stale), 8))
		}
	}
}
