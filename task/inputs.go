package task

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// storeInputs replaces the inputs that t had before, sorted, with those it has now. A trigger marks them stale.
func storeInputs(tx *db.Tx, teamID int64, t *Task, before []string) {
	t.Inputs = sortedSet(t.Inputs)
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

// checkInputsFresh refuses to complete an open task whose inputs have changed since they were read.
//
// Only the owner can have read the keys again, so only the owner is held to it. A task that went
// back to the pool keeps its stale inputs, since its former owner may still complete it.
func checkInputsFresh(a *team.Actor, old, t *Task) error {
	if t.Status != completed || !isToDo(old.Status) || old.isOthers(a) {
		return nil
	}
	stale := slices.DeleteFunc(slices.Clone(old.Stale), func(key string) bool { return !slices.Contains(t.Inputs, key) })
	if len(stale) == 0 {
		return nil
	}
	const format = "%s changed while you worked on %s. " +
		"Read it again with read_blackboard, check your work against it, then complete the task."
	return fault.New(fault.StaleInput, format, prose.List(prose.Names(stale), 8), t.ID).With("keys", stale)
}

// freshenInputs starts a task's inputs afresh, for a new status or a new owner.
func freshenInputs(tx *db.Tx, teamID int64, t *Task) {
	if len(t.Stale) > 0 {
		tx.Exec(`UPDATE inputs SET stale = FALSE, untold = FALSE WHERE team_id = $1 AND task = $2`, teamID, t.ID)
		team.Retract(tx, teamID, aboutInputs(t.ID))
	}
}

// staleForOwner chooses the key $2 where it is a stale input of a task that the member $3 could complete.
const staleForOwner = ` WHERE team_id = $1 AND key = $2 AND stale = TRUE AND EXISTS (SELECT 1 FROM tasks
	WHERE team_id = $1 AND number = inputs.task AND status IN ('pending', 'in_progress') AND owner_id IN (0, $3))`

// MustReread reports whether a key is a stale input of a task that the actor could complete.
func MustReread(tx *db.Tx, a *team.Actor, key string) bool {
	const query = `SELECT 1 FROM inputs /* INDEXED BY inputs_by_key */` + staleForOwner + ` LIMIT 1`
	return tx.Int(query, a.Team.ID, key, a.ID) == 1
}

// Reread records that the actor has read a key at a version, which is 0 if it found the key absent.
// That counts for nothing if the key has changed since.
func Reread(tx *db.Tx, a *team.Actor, key string, version int64) {
	if blackboard.Version(tx, a.Team.ID, key) != version {
		return
	}
	tasks := db.Column[wire.TaskID](tx, `SELECT task FROM inputs /* INDEXED BY inputs_by_key */`+staleForOwner,
		a.Team.ID, key, a.ID)
	tx.Exec(`UPDATE inputs /* INDEXED BY inputs_by_key */ SET stale = FALSE, untold = FALSE`+staleForOwner,
		a.Team.ID, key, a.ID)
	for _, id := range tasks {
		othersStale := tx.Int(`SELECT 1 FROM inputs WHERE team_id = $1 AND task = $2 AND stale LIMIT 1`, a.Team.ID, id) == 1
		if !othersStale {
			team.Retract(tx, a.Team.ID, aboutInputs(id))
		}
	}
}

// Users returns the tasks that have a key, which has just been changed, as an input.
func Users(tx *db.Tx, of *team.Team, key string) wire.KeyUsers {
	// Changing an input has consequences, and most writes have none. That saves them the queries.
	if !of.HasConsequences() {
		return wire.KeyUsers{}
	}
	withStatus := func(statuses string) []wire.TaskID {
		return db.Column[wire.TaskID](tx, `SELECT i.task FROM inputs i /* INDEXED BY inputs_by_key */
			WHERE i.team_id = $1 AND i.key = $2 AND EXISTS (SELECT 1 FROM tasks
				WHERE team_id = $1 AND number = i.task AND status IN (`+statuses+`))
			ORDER BY i.task LIMIT $3`, of.ID, key, wire.MaxLimit)
	}
	return wire.KeyUsers{Affects: withStatus(`'pending', 'in_progress', 'in_review'`), Outdates: withStatus(`'completed'`)}
}

// tellStale follows up on the inputs that have gone stale since it last ran.
func tellStale(tx *db.Tx, of *team.Team) {
	untold := db.Column[wire.TaskID](tx,
		`SELECT DISTINCT task FROM inputs /* INDEXED BY inputs_untold */ WHERE team_id = $1 AND untold`, of.ID)
	for _, id := range untold {
		t, err := Get(tx, of.ID, id)
		if err != nil {
			return
		}
		tx.Exec(`UPDATE inputs SET untold = FALSE WHERE team_id = $1 AND task = $2`, of.ID, id)
		// Raising edits puts the change in the log, for those who watch the task.
		tx.Exec(`UPDATE tasks SET edits = edits + 1, actor = 0, author = $3, updated_at = $4
			WHERE team_id = $1 AND number = $2`, of.ID, id, wire.NameSystem, tx.Now)
		if t.Status == inProgress {
			const format = "An input of your task %s has changed: %s. " +
				"Read it again with read_blackboard before you complete the task."
			team.Retract(tx, of.ID, aboutInputs(id)) // this notice names all of them
			tell(tx, team.Server(of), t.ownerID, aboutInputs(id), wire.ModeSteer,
				fmt.Sprintf(format, t.label(), prose.List(prose.Names(t.Stale), 8)))
		}
	}
}
