package task

import (
	"cmp"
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
	if gone := without(before, t.Inputs); len(gone) > 0 {
		tx.Exec(`DELETE FROM inputs WHERE team_id = $1 AND task = $2 AND key`+tx.AmongTexts("$3"), teamID, t.ID, db.Texts(gone))
	}
	insertInputs(tx, teamID, t.ID, without(t.Inputs, before))
}

func insertInputs(tx *db.Tx, teamID int64, id wire.TaskID, keys []string) {
	if len(keys) > 0 {
		tx.Exec(`INSERT INTO inputs (team_id, task, key) SELECT $1, $2, item.value FROM`+tx.Items("$3"), teamID, id, db.Texts(keys))
	}
}

// without returns the items that a sorted list lacks.
func without[T cmp.Ordered](items, sorted []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		_, isListed := slices.BinarySearch(sorted, item)
		return isListed
	})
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
	stillStale := staleInputs(tx, a.Team.ID, tasks)
	fresh := slices.DeleteFunc(tasks, func(id wire.TaskID) bool { return len(stillStale[id]) > 0 })
	team.Retract(tx, a.Team.ID, subjects(aboutInputs, fresh)...)
}

// staleInputs returns the stale inputs of some tasks, sorted.
func staleInputs(tx *db.Tx, teamID int64, ids []wire.TaskID) map[wire.TaskID][]string {
	type input struct {
		task wire.TaskID
		key  string
	}
	scan := func(row db.Row) (i input) {
		row.Scan(&i.task, &i.key)
		return i
	}
	stale := map[wire.TaskID][]string{}
	query := `SELECT task, key FROM inputs WHERE team_id = $1 AND task` + tx.AmongNumbers("$2") + `AND stale ORDER BY task, key`
	for i := range db.Each(tx, scan, query, teamID, db.Numbers(ids)) {
		stale[i.task] = append(stale[i.task], i.key)
	}
	return stale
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
func tellStale(tx *db.Tx, of *team.Team) (more bool) {
	untold := db.Column[wire.TaskID](tx, `SELECT DISTINCT task FROM inputs /* INDEXED BY inputs_untold */
		WHERE team_id = $1 AND untold ORDER BY task LIMIT $2`, of.ID, tasksAtOnce)
	if len(untold) == 0 {
		return false
	}
	chosen := ` WHERE team_id = $1 AND number` + tx.AmongNumbers("$2")
	tx.Exec(`UPDATE inputs /* INDEXED BY inputs_untold */ SET untold = FALSE WHERE team_id = $1 AND untold AND task <= $2`,
		of.ID, untold[len(untold)-1])
	// Raising edits puts the change in the log, for those who watch the task.
	tx.Exec(`UPDATE tasks SET edits = edits + 1, actor = 0, author = $3, updated_at = $4`+chosen,
		of.ID, db.Numbers(untold), wire.NameSystem, tx.Now)

	started := db.All(tx, scanHead, selectHeads+chosen+`ORDER BY number`, of.ID, db.Numbers(untold))
	started = slices.DeleteFunc(started, func(t *Task) bool { return t.Status != inProgress })
	stale := staleInputs(tx, of.ID, idsOf(started))
	var warnings []news
	for _, t := range started {
		const format = "An input of your task %s has changed: %s. " +
			"Read it again with read_blackboard before you complete the task."
		body := fmt.Sprintf(format, t.label(), prose.List(prose.Names(stale[t.ID]), 8))
		warnings = append(warnings, news{t.ownerID, aboutInputs(t.ID), wire.ModeSteer, body})
	}
	team.Retract(tx, of.ID, subjects(aboutInputs, idsOf(started))...) // the new notices name all of them
	tellEach(tx, team.Server(of), warnings...)
	return len(untold) == tasksAtOnce
}
