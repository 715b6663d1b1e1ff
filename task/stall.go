package task

import (
	"fmt"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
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
	if why == "" || t.State() != wire.TeamOpen || t.FinishedAt != 0 {
		return ""
	}
	if watch.HasMovedOn(tx, t.ID, stalledAt) {
		return ""
	}
	return why
}

// DescribeStall returns the team's stall as a result shows it, or nil.
func DescribeStall(tx *db.Tx, t *team.Team) *wire.Stall {
	why := Stall(tx, t)
	if why == "" {
		return nil
	}
	return &wire.Stall{Why: why, AllDone: strings.HasSuffix(why, allDone) || isAllDone(Counts(tx, t.ID))}
}

// Stuck reports whether nobody is working. members are the current ones.
func Stuck(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) bool {
	isWorking := func(m *team.Member) bool { return present.Of(m).Working }
	if len(members) <= 1 || slices.ContainsFunc(members, isWorking) {
		return false
	}
	// A runner that checks or merges a task is at work too.
	const withRunner = `SELECT 1 FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status = 'in_review' AND stage <> 'review' LIMIT 1`
	return !t.MergeQueue || tx.Int(withRunner, t.ID) == 0
}

// DeclareStall records why the team is stuck, and tells the lead, who is the first of members.
func DeclareStall(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) {
	why := diagnose(tx, t, members, present)
	tx.Exec(`UPDATE teams SET stall_rev = $2, stall_why = $3 WHERE id = $1`, t.ID, watch.Head(tx, t.ID).Rev, why)
	body := "The team has stalled: " + why + ". Give it work or an answer."
	if stall := DescribeStall(tx, t); stall != nil && stall.AllDone {
		body = "Nothing is left to do: " + why + ". Check the result, then call team_finish, or create more tasks."
	}
	team.Retract(tx, t.ID, team.AboutStall)
	team.TellAbout(tx, t, members[0], team.AboutStall, wire.Message{Mode: wire.ModeSteer, Type: "stall", Body: body})
}

// HasOvertakenNotice reports whether the actor has yet to read of a stall that is over. Any write ends a stall,
// also another program's, so this is checked when the lead calls and not at each write.
func HasOvertakenNotice(tx *db.Tx, a *team.Actor) bool {
	return a.Role == wire.RoleLead && team.HasUndelivered(tx, a, team.AboutStall) && Stall(tx, a.Team) == ""
}

// RetractOvertaken takes such a notice back, and reports whether there was one.
func RetractOvertaken(tx *db.Tx, a *team.Actor) bool {
	if !HasOvertakenNotice(tx, a) {
		return false
	}
	team.Retract(tx, a.Team.ID, team.AboutStall)
	return true
}

// allDone ends the diagnosis of a team that has no tasks, and whose members are all done.
const allDone = "so all work is done"

// isAllDone reports whether a team has tasks, and none that is open or has failed.
func isAllDone(counts map[wire.TaskStatus]int) bool {
	return counts[completed] > 0 && countOpen(counts)+counts[failed] == 0
}

func countOpen(counts map[wire.TaskStatus]int) int {
	return counts[pending] + counts[inProgress] + counts[inReview]
}

func diagnose(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) string {
	tasks := diagnoseTasks(tx, t.ID)
	people := diagnoseMembers(members, present)

	ending := "nobody is working"
	isNotDone := func(m *team.Member) bool { return m.Status != wire.MemberDone }
	if len(tasks) == 0 && !slices.ContainsFunc(members[1:], isNotDone) {
		ending = allDone
	}
	lastClause := strings.Join(append(people, ending), ", ")
	return strings.Join(append(tasks, lastClause), "; ")
}

func diagnoseTasks(tx *db.Tx, teamID int64) []string {
	counts := Counts(tx, teamID)
	if len(counts) > 0 && countOpen(counts) == 0 {
		return []string{finished(counts)}
	}
	return slices.Concat(unreviewed(tx, teamID), doomed(tx, teamID), unclaimed(tx, teamID), unattended(tx, teamID))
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
		clauses = append(clauses, fmt.Sprintf("%s waits for a review by %s", t.ID, prose.Name(t.Review)))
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

func unclaimed(tx *db.Tx, teamID int64) []string {
	ready := db.Column[wire.TaskID](tx, `SELECT t.number FROM tasks t `+fromUnblocked, teamID, 0)
	switch len(ready) {
	case 0:
		return nil
	case 1:
		return []string{clause(ready, "ready but nobody has claimed it")}
	default:
		return []string{clause(ready, "ready but nobody has claimed them")}
	}
}

func unattended(tx *db.Tx, teamID int64) []string {
	describe := func(row db.Row) string {
		var id wire.TaskID
		var status wire.TaskStatus
		var owner string
		row.Scan(&id, &status, &owner)
		if status == pending {
			return fmt.Sprintf("%s is ready but its owner %s has not started it", id, prose.Name(owner))
		}
		return fmt.Sprintf("%s is in progress but %s is not working on it", id, prose.Name(owner))
	}
	return db.All(tx, describe, `SELECT t.number, t.status, (SELECT name FROM members WHERE id = t.owner_id)
		FROM tasks t /* INDEXED BY tasks_open */
		WHERE t.team_id = $1 AND t.status IN ('pending', 'in_progress') AND t.owner_id > 0 AND t.open_blockers = 0
		ORDER BY t.number LIMIT $2`, teamID, mostNamed)
}
