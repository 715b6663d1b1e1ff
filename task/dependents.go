package task

import (
	"maps"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// updateDependents follows a blocker's beginning or ceasing to block. With very many, that has consequences.
func updateDependents(tx *db.Tx, a *team.Actor, blocker *Task) {
	change := -1
	if blocks(blocker.Status) {
		change = 1
	}
	dependents := ` team_id = $1 AND number` +
		tx.Among(`SELECT task FROM blockers /* INDEXED BY blockers_by_blocker */ WHERE team_id = $1 AND blocker = $2`)
	changed := tx.Affected(`UPDATE tasks SET open_blockers = open_blockers + $3 WHERE`+dependents, a.Team.ID, blocker.ID, change)
	if changed == 0 {
		return
	}
	// An owner has news only if this is the last blocker to go, or the first to come back.
	withNews := dependents + `AND owner_id <> 0 AND (open_blockers = 0 OR open_blockers = $3 AND status = 'pending')`
	if changed <= tasksAtOnce {
		tasks := db.All(tx, scanHead, selectHeads+`WHERE`+withNews+` ORDER BY number`, a.Team.ID, blocker.ID, change)
		tellOfBlockers(tx, a, tasks)
		return
	}
	tx.Exec(`INSERT INTO untold_tasks (team_id, task, actor) SELECT team_id, number, $4 FROM tasks WHERE`+withNews+`
		ON CONFLICT (team_id, task) DO UPDATE SET actor = $4`, a.Team.ID, blocker.ID, change, a.ID)
	a.Team.NoteConsequences()
}

// tellUntold sends some of the notices that updateDependents has left.
func tellUntold(tx *db.Tx, of *team.Team) (more bool) {
	actors := db.Map[wire.TaskID, int64](tx, `SELECT task, actor FROM untold_tasks WHERE team_id = $1 ORDER BY task LIMIT $2`,
		of.ID, tasksAtOnce)
	if len(actors) == 0 {
		return false
	}
	ids := db.Numbers(slices.Collect(maps.Keys(actors)))
	tx.Exec(`DELETE FROM untold_tasks WHERE team_id = $1 AND task`+tx.AmongNumbers("$2"), of.ID, ids)
	byActor := map[int64][]*Task{}
	query := selectHeads + `WHERE team_id = $1 AND number` + tx.AmongNumbers("$2") + `ORDER BY number`
	for t := range db.Each(tx, scanHead, query, of.ID, ids) {
		byActor[actors[t.ID]] = append(byActor[actors[t.ID]], t)
	}
	for actor, tasks := range byActor {
		tellOfBlockers(tx, holder(of, actor), tasks)
	}
	return len(actors) == tasksAtOnce
}

// dropUntold forgets a notice that is yet to be sent, for a task that has moved on.
func dropUntold(tx *db.Tx, teamID int64, id wire.TaskID) {
	tx.Exec(`DELETE FROM untold_tasks WHERE team_id = $1 AND task = $2`, teamID, id)
}

// tellOfBlockers tells the owners of tasks that have become ready, and takes back what is no longer so.
func tellOfBlockers(tx *db.Tx, a *team.Actor, tasks []*Task) {
	var overtaken []team.Subject
	var ready []news
	for _, t := range tasks {
		if t.Status == pending {
			overtaken = append(overtaken, aboutTask(t.ID))
		}
		if !t.Blocked {
			ready = append(ready, unblocked(a, t))
		}
	}
	team.Retract(tx, a.Team.ID, overtaken...)
	tellEach(tx, a, ready...)
}
