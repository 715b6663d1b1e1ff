package task

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// mostLinks bounds a task's blockers, and its inputs.
const mostLinks = 1000

func checkLinks(argument string, n int) error {
	if n > mostLinks {
		return fault.New(fault.TooMany, "%s has at most %d entries.", argument, mostLinks)
	}
	return nil
}

// findCycle returns a path that ends where it began, or nil if none can be reached from starts.
func findCycle(starts []ID, edges func(ID) []ID) []ID {
	var path []ID
	onPath := map[ID]bool{} // false: visited, and no cycle from there
	var visit func(ID) bool
	visit = func(id ID) bool {
		open, visited := onPath[id]
		if visited && !open {
			return false
		}
		path, onPath[id] = append(path, id), true
		if open || slices.ContainsFunc(edges(id), visit) {
			return true
		}
		path, onPath[id] = path[:len(path)-1], false
		return false
	}
	if !slices.ContainsFunc(starts, visit) {
		return nil
	}
	return path[slices.Index(path, path[len(path)-1]):]
}

func cycleError(argument string, cycle []ID, name func(ID) string) error {
	if cycle == nil {
		return nil
	}
	var steps []string
	for _, id := range cycle {
		steps = append(steps, name(id))
	}
	return fault.Invalid("%s makes a cycle: %s. Remove one of these links.", argument, strings.Join(steps, " → ")).With("cycle", steps)
}

// checkBlockers refuses unknown blockers for an existing task, and a cycle.
func checkBlockers(tx *db.Tx, teamID int64, t *Task) error {
	if err := checkLinks("blocked_by", len(t.BlockedBy)); err != nil {
		return err
	}
	for _, blocker := range t.BlockedBy {
		if _, _, err := Outcome(tx, teamID, blocker); err != nil {
			return fault.In("blocked_by", err)
		}
	}
	return cycleError("blocked_by", findCycle([]ID{t.ID}, func(id ID) []ID {
		if id == t.ID {
			return t.BlockedBy
		}
		return db.Column[ID](tx, `SELECT blocker FROM blockers WHERE team_id = $1 AND task = $2`, teamID, id)
	}), ID.String)
}

// storeBlockers replaces the blockers that t had before with those it has now.
func storeBlockers(tx *db.Tx, teamID int64, t *Task, before []ID) {
	t.BlockedBy = slices.Compact(slices.Sorted(slices.Values(t.BlockedBy)))
	if slices.Equal(t.BlockedBy, before) {
		return
	}
	tx.Exec(`DELETE FROM blockers WHERE team_id = $1 AND task = $2`, teamID, t.ID)
	for _, blocker := range t.BlockedBy {
		tx.Exec(`INSERT INTO blockers (team_id, task, blocker) VALUES ($1, $2, $3)`, teamID, t.ID, blocker)
	}
	open := len(openBlockers(tx, teamID, t.ID))
	t.Blocked = open > 0
	tx.Exec(`UPDATE tasks SET open_blockers = $3 WHERE team_id = $1 AND number = $2`, teamID, t.ID, open)
}

func openBlockers(tx *db.Tx, teamID int64, id ID) []ID {
	return db.Column[ID](tx, `SELECT blocker FROM blockers b WHERE team_id = $1 AND task = $2
		AND (SELECT status FROM tasks WHERE team_id = $1 AND number = b.blocker) NOT IN ('completed', 'cancelled') ORDER BY blocker`, teamID, id)
}

// updateDependents follows a blocker's beginning or ceasing to block.
func updateDependents(tx *db.Tx, a *team.Actor, blocker *Task) {
	change := -1
	if blocks(blocker.Status) {
		change = 1
	}
	for _, id := range db.Column[ID](tx, `SELECT task FROM blockers /* INDEXED BY blockers_by_blocker */ WHERE team_id = $1 AND blocker = $2 ORDER BY task`, a.Team.ID, blocker.ID) {
		owner := tx.Insert(`UPDATE tasks SET open_blockers = open_blockers + $3 WHERE team_id = $1 AND number = $2
			RETURNING CASE WHEN open_blockers = 0 THEN owner_id END`, a.Team.ID, id, change)
		if owner == 0 {
			continue
		}
		if t, err := Get(tx, a.Team.ID, id); err == nil {
			unblocked(tx, a, t)
		}
	}
}
