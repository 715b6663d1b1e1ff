package task

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

func checkLinks(argument string, n int) error {
	if n > wire.MaxLinks {
		return fault.New(fault.TooMany, "%s has at most %d entries.", argument, wire.MaxLinks)
	}
	return nil
}

// findCycle returns a path that ends where it began, or nil if none can be reached from starts.
func findCycle(starts []wire.TaskID, edges func(wire.TaskID) []wire.TaskID) []wire.TaskID {
	var path []wire.TaskID
	onPath := map[wire.TaskID]bool{}
	cleared := map[wire.TaskID]bool{} // no cycle can be reached from these

	var search func(from []wire.TaskID) []wire.TaskID
	search = func(from []wire.TaskID) []wire.TaskID {
		for _, id := range from {
			if cleared[id] {
				continue
			}
			path = append(path, id)
			if onPath[id] {
				return path[slices.Index(path, id):]
			}
			onPath[id] = true
			cycle := search(edges(id))
			if cycle != nil {
				return cycle
			}
			path = path[:len(path)-1]
			delete(onPath, id)
			cleared[id] = true
		}
		return nil
	}
	return search(starts)
}

func cycleError(argument string, cycle []wire.TaskID, name func(wire.TaskID) string) error {
	if cycle == nil {
		return nil
	}
	var steps []string
	for _, id := range cycle {
		steps = append(steps, name(id))
	}
	return fault.Invalid("%s makes a cycle: %s. Remove one of these links.", argument, strings.Join(steps, " → ")).
		With("cycle", steps)
}

// checkBlockers refuses unknown blockers for an existing task, and a cycle.
func checkBlockers(tx *db.Tx, teamID int64, t *Task) error {
	if err := checkLinks("blocked_by", len(t.BlockedBy)); err != nil {
		return err
	}
	known := statusesOf(tx, teamID, t.BlockedBy)
	for _, blocker := range t.BlockedBy {
		if known[blocker] == "" {
			return fault.In("blocked_by", notFound(blocker))
		}
	}
	// A task that blocks none is in no cycle but its own, and most new blockers are for such a task.
	blocksAny := tx.Int(`SELECT 1 FROM blockers /* INDEXED BY blockers_by_blocker */
		WHERE team_id = $1 AND blocker = $2 LIMIT 1`, teamID, t.ID) == 1
	cycle := findCycle([]wire.TaskID{t.ID}, func(id wire.TaskID) []wire.TaskID {
		switch {
		case id == t.ID:
			return t.BlockedBy
		case !blocksAny:
			return nil
		}
		return db.Column[wire.TaskID](tx, `SELECT blocker FROM blockers WHERE team_id = $1 AND task = $2`, teamID, id)
	})
	return cycleError("blocked_by", cycle, wire.TaskID.String)
}

// statusesOf returns the statuses of those of some tasks that exist.
func statusesOf(tx *db.Tx, teamID int64, ids []wire.TaskID) map[wire.TaskID]wire.TaskStatus {
	if len(ids) == 0 {
		return nil
	}
	return db.Map[wire.TaskID, wire.TaskStatus](tx,
		`SELECT number, status FROM tasks WHERE team_id = $1 AND number`+tx.AmongNumbers("$2"), teamID, db.Numbers(ids))
}

// storeBlockers replaces the blockers that t had before, sorted, with those it has now.
func storeBlockers(tx *db.Tx, teamID int64, t *Task, before []wire.TaskID) {
	t.BlockedBy = sortedSet(t.BlockedBy)
	if slices.Equal(t.BlockedBy, before) {
		return
	}
	tx.Exec(`DELETE FROM blockers WHERE team_id = $1 AND task = $2`, teamID, t.ID)
	insertBlockers(tx, teamID, t.ID, t.BlockedBy)
	open := len(openBlockers(tx, teamID, t.ID))
	t.Blocked = open > 0
	tx.Exec(`UPDATE tasks SET open_blockers = $3 WHERE team_id = $1 AND number = $2`, teamID, t.ID, open)
}

func insertBlockers(tx *db.Tx, teamID int64, id wire.TaskID, blockers []wire.TaskID) {
	if len(blockers) > 0 {
		tx.Exec(`INSERT INTO blockers (team_id, task, blocker) SELECT $1, $2, CAST(item.value AS BIGINT) FROM`+tx.Items("$3"),
			teamID, id, db.Numbers(blockers))
	}
}

func openBlockers(tx *db.Tx, teamID int64, id wire.TaskID) []wire.TaskID {
	return db.Column[wire.TaskID](tx, `SELECT blocker FROM blockers b WHERE team_id = $1 AND task = $2
		AND (SELECT status FROM tasks WHERE team_id = $1 AND number = b.blocker) NOT IN ('completed', 'cancelled')
		ORDER BY blocker`, teamID, id)
}

func errBlocked(tx *db.Tx, teamID int64, t *Task) error {
	const format = "%s is blocked by %s. If that is yours, do it first. " +
		"Else wait with task_claim(task_id, watch: true), or claim another."
	open := openBlockers(tx, teamID, t.ID)
	return fault.New(fault.TaskBlocked, format, t.ID, prose.List(open, 8)).With("blocked_by", open)
}
