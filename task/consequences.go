package task

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

const (
	// tasksAtOnce is how many tasks one transaction returns to the pool, or sends one kind of notice about.
	tasksAtOnce = 100
	// reviewsAtOnce is fewer, since each is a whole update.
	reviewsAtOnce = 20
)

// ApplyConsequences does what follows from changes to members, keys and blockers, whoever made them. It runs at the end
// of a write. If there is more than one transaction should do, the team still has consequences, and the server goes on with them.
func ApplyConsequences(tx *db.Tx, of *team.Team) {
	moreMembers := settleMembers(tx, of)
	moreInputs := tellStale(tx, of)
	moreReviews := reconsiderReviews(tx, of)
	moreDependents := tellUntold(tx, of)
	if moreMembers || moreInputs || moreReviews || moreDependents {
		of.NoteConsequences()
		tx.LeaveRules(of.ID)
		return
	}
	of.ClearConsequences()
}

// settleMembers frees what the members who have settled were holding.
func settleMembers(tx *db.Tx, of *team.Team) (more bool) {
	// A member with many tasks gives them back first, some at a time, so the lead is told when all are back.
	returnSome := func(m *team.Member) (hasMore bool) {
		ids := openTasks(tx, of, m, tasksAtOnce+1)
		hasMore = len(ids) > tasksAtOnce
		if hasMore {
			returnToPool(tx, of, m, ids[:tasksAtOnce])
			reserveForTasksOf(tx, of, m.ID)
		}
		return hasMore
	}
	settled, more := team.HandleSettled(tx, of, returnSome)
	for _, m := range settled {
		// One that is offline may only be in a long build, so its paths stay its own.
		if m.Settled() != team.SettledOffline {
			releaseAll(tx, holder(of, m.ID))
		}
		returnToPool(tx, of, m, openTasks(tx, of, m, tasksAtOnce))
		// Its tasks in review have not ended, so their paths stay reserved.
		reserveForTasksOf(tx, of, m.ID)
	}
	return more
}

// openTasks returns up to limit of the tasks that a member has still to do. Those in review are not among them.
func openTasks(tx *db.Tx, of *team.Team, m *team.Member, limit int) []wire.TaskID {
	return sortedSet(db.Column[wire.TaskID](tx, `SELECT t.number FROM tasks t `+fromOpen+`LIMIT $3`, of.ID, m.ID, limit))
}

// returnToPool lets anyone claim some tasks of a settled member.
func returnToPool(tx *db.Tx, of *team.Team, m *team.Member, ids []wire.TaskID) {
	if len(ids) == 0 {
		return
	}
	var paths []string
	// The || keeps the planner from the index of all the team's tasks by status.
	started := selectPaths + `WHERE t.team_id = $1 AND t.number` + tx.AmongNumbers("$2") + `AND t.status || '' = 'in_progress'`
	for t := range db.Each(tx, scanPaths, started, of.ID, db.Numbers(ids)) {
		paths = append(paths, t.Paths...)
	}
	// Their stale inputs stay stale, since the former owner may still complete them.
	tx.Exec(`UPDATE tasks SET edits = edits + 1, status = 'pending', owner_id = 0, former_owner = $3,
			actor = 0, author = $4, updated_at = $5
		WHERE team_id = $1 AND number`+tx.AmongNumbers("$2"), of.ID, db.Numbers(ids), m.ID, wire.NameSystem, tx.Now)
	team.Retract(tx, of.ID, slices.Concat(subjects(aboutTask, ids), subjects(aboutInputs, ids))...)
	if len(paths) > 0 {
		Release(tx, holder(of, m.ID), paths)
	}
	team.Unfinish(tx, of)
	const format = "You were %s, so your open tasks went back to the pool: %s. " +
		"To go on with one that nobody has taken, claim it again."
	steer(tx, team.Server(of), m.ID, aboutLoss(ids[0], m.ID), fmt.Sprintf(format, m.Settled(), prose.List(ids, 20)))
}

// Lost returns the tasks that went back to the pool from a member, and that nobody has taken.
func Lost(tx *db.Tx, teamID, member int64, limit int) []*Task {
	const nobody = 0
	return db.All(tx, scanTask, selectTasks+fromOpen+`AND t.former_owner = $3 ORDER BY t.number LIMIT $4`,
		teamID, nobody, member, limit)
}
