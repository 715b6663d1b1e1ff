package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// mostNamed is how many members or tasks a diagnosis names for one cause.
const mostNamed = 5

// Stall returns why the team is stalled, or "" if it is not.
func Stall(tx *db.Tx, t *team.Team) (why string) {
	var stalledAt int64
	tx.Row(`SELECT stall_rev, stall_why FROM teams WHERE id = $1`, t.ID).Scan(&stalledAt, &why)
	if why == "" || t.State() != "open" {
		return ""
	}
	if rev, _ := watch.LastActivity(tx, t.ID); rev > stalledAt {
		return ""
	}
	return why
}

// Stuck reports whether nobody is working. members are the current ones.
func Stuck(members []*team.Member, present *team.Attendance) bool {
	return len(members) > 1 && !slices.ContainsFunc(members, func(m *team.Member) bool { return present.Of(m).Working })
}

// DeclareStall records why the team is stuck, and tells the lead.
func DeclareStall(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) {
	why := diagnose(tx, t, members, present)
	tx.Exec(`UPDATE teams SET stall_rev = $2, stall_why = $3 WHERE id = $1`, t.ID, watch.Head(tx, t.ID).Rev, why)
	team.Tell(tx, t, members[0], team.Message{Mode: team.ModeSteer, Type: "stall",
		Body: "The team has stalled: " + why + ". Give it work or an answer, or close it with team_delete if the work is done."})
}

func diagnose(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) string {
	counts := Counts(tx, t.ID)
	tasks := slices.Concat(doomed(tx, t.ID), unclaimed(tx, t.ID), unattended(tx, t.ID))
	if counts[Pending]+counts[InProgress] == 0 && len(counts) > 0 {
		tasks = []string{finished(counts)}
	}
	var waits []string
	by := map[string][]string{}
	for _, m := range members {
		switch at, name := present.Of(m), prose.Name(m.Name); {
		case m.Settled() != "":
			by[m.Settled()] = append(by[m.Settled()], name)
		case at.Wait != nil && at.Wait.Kind == team.OnCondition:
			waits = append(waits, name+" waits for "+at.Wait.Awaited)
		case m.Status == team.Blocked && m.Note != "":
			waits = append(waits, fmt.Sprintf("%s is blocked (%q)", name, prose.Shorten(m.Note, 100)))
		default:
			by[m.Status] = append(by[m.Status], name)
		}
	}
	var people []string
	if len(waits) > 0 {
		people = append(people, prose.List(waits, 2*mostNamed))
	}
	for _, status := range []string{team.Blocked, team.Failed, team.Offline, team.Idle, team.Done} {
		if names := by[status]; len(names) > 0 {
			people = append(people, state(names, status))
		}
	}
	ending := "nobody is working"
	if len(tasks) == 0 && !slices.ContainsFunc(members[1:], func(m *team.Member) bool { return m.Status != team.Done }) {
		ending = "so all work is done"
	}
	return strings.Join(append(tasks, strings.Join(append(people, ending), ", ")), "; ")
}

// state writes "ada is idle" or "ada, bob are idle".
func state[T any](subjects []T, what string) string {
	switch one := len(subjects) == 1; {
	case what == team.Failed && one:
		return fmt.Sprintf("%v has failed", subjects[0])
	case what == team.Failed:
		return prose.List(subjects, mostNamed) + " have failed"
	case one:
		return fmt.Sprintf("%v is %s", subjects[0], what)
	}
	return prose.List(subjects, mostNamed) + " are " + what
}

func finished(counts map[string]int) string {
	total := counts[Completed] + counts[Failed] + counts[Cancelled]
	switch {
	case counts[Completed] == total && total == 1:
		return "the only task is completed"
	case counts[Completed] == total:
		return fmt.Sprintf("all %d tasks are completed", total)
	}
	return fmt.Sprintf("no task is left to do: %d completed, %d failed, %d cancelled", counts[Completed], counts[Failed], counts[Cancelled])
}

func doomed(tx *db.Tx, teamID int64) []string {
	return db.All(tx, func(row db.Row) string {
		var id, blocker ID
		row.Scan(&id, &blocker)
		return fmt.Sprintf("%s can never start: its blocker %s failed", id, blocker)
	}, `SELECT b.task, b.blocker FROM tasks f /* INDEXED BY tasks_by_status */ CROSS JOIN blockers b /* INDEXED BY blockers_by_blocker */
		WHERE f.team_id = $1 AND f.status = 'failed' AND b.team_id = $1 AND b.blocker = f.number
			AND (SELECT status FROM tasks WHERE team_id = $1 AND number = b.task) = 'pending' ORDER BY b.task LIMIT $2`, teamID, mostNamed)
}

func unclaimed(tx *db.Tx, teamID int64) []string {
	switch ready := db.Column[ID](tx, `SELECT t.number FROM tasks t `+fromOpen+`AND t.status = 'pending' AND t.open_blockers = 0 ORDER BY t.number`, teamID, 0); len(ready) {
	case 0:
		return nil
	case 1:
		return []string{state(ready, "ready but nobody has claimed it")}
	default:
		return []string{state(ready, "ready but nobody has claimed them")}
	}
}

func unattended(tx *db.Tx, teamID int64) []string {
	return db.All(tx, func(row db.Row) string {
		var id ID
		var status, owner string
		if row.Scan(&id, &status, &owner); status == Pending {
			return fmt.Sprintf("%s is ready but its owner %s has not started it", id, prose.Name(owner))
		}
		return fmt.Sprintf("%s is in progress but %s is not working on it", id, prose.Name(owner))
	}, `SELECT t.number, t.status, (SELECT name FROM members WHERE id = t.owner_id) FROM tasks t /* INDEXED BY tasks_open */
		WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id > 0 AND t.open_blockers = 0 ORDER BY t.number LIMIT $2`, teamID, mostNamed)
}
