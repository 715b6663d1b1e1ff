package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// This file words the cause of a stall.

func diagnose(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) string {
	tasks := diagnoseTasks(tx, t)
	people := diagnoseMembers(members, present)

	ending := "nobody is working"
	leadHasFailed := members[0].Status == wire.MemberFailed
	isNotDone := func(m *team.Member) bool { return m.Status != wire.MemberDone }
	switch {
	case len(members) == 1:
		ending = "the team has no members"
	case len(tasks) == 0 && !leadHasFailed && !slices.ContainsFunc(members[1:], isNotDone):
		ending = allDone
	}
	lastClause := strings.Join(append(people, ending), ", ")
	return strings.Join(append(tasks, lastClause), "; ")
}

func diagnoseTasks(tx *db.Tx, t *team.Team) []string {
	counts := Counts(tx, t.ID)
	if len(counts) > 0 && countOpen(counts) == 0 {
		return []string{finished(counts)}
	}
	return slices.Concat(unreviewed(tx, t.ID), doomed(tx, t.ID), unclaimed(tx, t), unattended(tx, t))
}

// memberStates are the statuses and settlements that a diagnosis groups members by, in its order.
var memberStates = []string{"blocked", "failed", "offline", "idle", "done"}

func diagnoseMembers(members []*team.Member, present *team.Attendance) []string {
	var waits []string
	namesIn := map[string][]string{}
	for _, m := range members {
		name := prose.Name(m.Name)
		wait := present.Of(m).Wait
		switch {
		case m.Settled() != "":
			namesIn[string(m.Settled())] = append(namesIn[string(m.Settled())], name)
		case wait != nil && wait.Kind == team.OnCondition:
			waits = append(waits, name+" waits for "+wait.Awaited)
		case m.Status == wire.MemberBlocked && m.Note != "":
			waits = append(waits, fmt.Sprintf("%s is blocked (%q)", name, prose.Shorten(m.Note, 100)))
		default:
			namesIn[string(m.Status)] = append(namesIn[string(m.Status)], name)
		}
	}
	var clauses []string
	if len(waits) > 0 {
		clauses = append(clauses, prose.List(waits, 2*mostNamed))
	}
	for _, state := range memberStates {
		if names := namesIn[state]; len(names) > 0 {
			clauses = append(clauses, clause(names, state))
		}
	}
	return clauses
}

// clause writes "ada is idle" or "ada, bob are idle".
func clause[T any](subjects []T, state string) string {
	if state == string(wire.MemberFailed) {
		return subjectAndVerb(subjects, "has", "have") + " " + state
	}
	return subjectAndVerb(subjects, "is", "are") + " " + state
}

func finished(counts map[wire.TaskStatus]int) string {
	switch {
	case counts[failed]+counts[cancelled] > 0:
		return fmt.Sprintf("no task is left to do: %d completed, %d failed, %d cancelled",
			counts[completed], counts[failed], counts[cancelled])
	case counts[completed] == 1:
		return "the only task is completed"
	default:
		return fmt.Sprintf("all %d tasks are completed", counts[completed])
	}
}

func unreviewed(tx *db.Tx, teamID int64) []string {
	var clauses []string
	for t := range List(tx, teamID, Query{Deep: true, Status: inReview, Limit: mostNamed}) {
		why := fmt.Sprintf("%s waits for a review by %s", t.ID, prose.Name(t.Review))
		if t.Stage != wire.StageReview {
			why = fmt.Sprintf("%s waits for the runner to %s it (the user must look at the runner's log)", t.ID, t.Stage)
		}
		clauses = append(clauses, why)
	}
	return clauses
}

func doomed(tx *db.Tx, teamID int64) []string {
	describe := func(row db.Row) string {
		var id, blocker wire.TaskID
		row.Scan(&id, &blocker)
		return fmt.Sprintf("%s can never start: its blocker %s failed", id, blocker)
	}
	return db.All(tx, describe, `SELECT b.task, b.blocker
		FROM tasks f /* INDEXED BY tasks_by_status */ CROSS JOIN blockers b /* INDEXED BY blockers_by_blocker */
		WHERE f.team_id = $1 AND f.status = 'failed' AND b.team_id = $1 AND b.blocker = f.number
			AND (SELECT status FROM tasks WHERE team_id = $1 AND number = b.task) = 'pending'
		ORDER BY b.task LIMIT $2`, teamID, mostNamed)
}

// unclaimed says why the tasks that nobody owns and no task blocks have not been started.
func unclaimed(tx *db.Tx, of *team.Team) []string {
	var clauses []string
	var ready []wire.TaskID
	var tried tries
	for _, t := range db.All(tx, scanPaths, selectPaths+fromUnblocked, of.ID, 0) {
		// Like a claim, it looks up the paths of only so many.
		if tried.areUsedUp() && len(t.Paths) > 0 {
			continue
		}
		tried.add(t)
		if held := heldUp(tx, of, t); held != "" {
			clauses = append(clauses, held)
			continue
		}
		ready = append(ready, t.ID)
	}
	clauses = clauses[:min(len(clauses), mostNamed)]
	switch len(ready) {
	case 0:
		return clauses
	case 1:
		return append(clauses, clause(ready, "ready but nobody has claimed it"))
	default:
		return append(clauses, clause(ready, "ready but nobody has claimed them"))
	}
}

// unattended says the same of those that have an owner.
func unattended(tx *db.Tx, of *team.Team) []string {
	owned := db.All(tx, scanTask, selectTasks+`/* INDEXED BY tasks_open */
		WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id > 0 AND t.open_blockers = 0
		ORDER BY t.number LIMIT $2`, of.ID, mostNamed)
	var clauses []string
	for _, t := range owned {
		owner := prose.Name(t.Owner)
		why := fmt.Sprintf("%s is in progress but %s is not working on it", t.ID, owner)
		if t.Status == pending {
			why = cmp.Or(heldUp(tx, of, t), fmt.Sprintf("%s is ready but its owner %s has not started it", t.ID, owner))
		}
		clauses = append(clauses, why)
	}
	return clauses
}

// heldUp names the reservation that keeps a pending task from being ready, or is "".
func heldUp(tx *db.Tx, of *team.Team, t *Task) string {
	taken := Conflicts(tx, holder(of, t.ownerID), t.Paths)
	if len(taken) == 0 {
		return ""
	}
	first := taken[0]
	return fmt.Sprintf("%s waits for %s, which %s has reserved", t.ID, prose.Name(first.Path), prose.Name(first.Holder))
}
