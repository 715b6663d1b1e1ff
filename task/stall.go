package task

import (
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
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
	return &wire.Stall{Why: why, AllDone: isAllDone(why, Counts(tx, t.ID))}
}

// runnerPatience multiplies stall_after while a runner has a task to check or merge. With the defaults
// that is as long as a check may take. After it the runner has died, or something keeps it from merging.
const runnerPatience = 60

// StallAfter returns how long the team may be quiet before it has stalled.
func StallAfter(tx *db.Tx, t *team.Team) time.Duration {
	const withRunner = `SELECT 1 FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status = 'in_review' AND stage <> 'review' LIMIT 1`
	if t.MergeQueue && tx.Int(withRunner, t.ID) == 1 {
		return runnerPatience * t.StallAfter
	}
	return t.StallAfter
}

// Stuck reports whether nobody is working. members are the current ones.
func Stuck(members []*team.Member, present *team.Attendance) bool {
	isWorking := func(m *team.Member) bool { return present.Of(m).Working }
	// A lead that is alone has a person at its terminal, unless a runner starts it.
	attended := len(members) == 0 || len(members) == 1 && members[0].Agent == ""
	return !attended && !slices.ContainsFunc(members, isWorking)
}

// DeclareStall records why the team is stuck, and tells the lead, who is the first of members.
func DeclareStall(tx *db.Tx, t *team.Team, members []*team.Member, present *team.Attendance) {
	// A runner gives a member that is done no turn for a notice.
	if lead := members[0]; lead.Status == wire.MemberDone && lead.Agent != "" {
		callBack(tx, team.Server(t), lead)
		ApplyConsequences(tx, t)
	}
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

// isAllDone reports whether a stall's diagnosis says so, or the team has tasks and none that is open or has failed.
func isAllDone(why string, counts map[wire.TaskStatus]int) bool {
	if strings.HasSuffix(why, allDone) {
		return true
	}
	return counts[completed] > 0 && countOpen(counts)+counts[failed] == 0
}

func countOpen(counts map[wire.TaskStatus]int) int {
	return counts[pending] + counts[inProgress] + counts[inReview]
}
