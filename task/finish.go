package task

import (
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// Finish says that a team's work is done. Open tasks refuse it.
func Finish(tx *db.Tx, a *team.Actor, summary string, present *team.Attendance) (wire.Finished, error) {
	open := db.Column[wire.TaskID](tx, `SELECT number FROM tasks /* INDEXED BY tasks_by_status */
		WHERE team_id = $1 AND status IN ('pending', 'in_progress', 'in_review') ORDER BY number LIMIT $2`,
		a.Team.ID, wire.MaxLimit)
	if len(open) > 0 {
		const format = "The work is not finished: %s still open. Wait for that with safe_wait(tasks), or cancel it with task_update."
		return wire.Finished{}, fault.New(fault.TaskBlocked, format, subjectAndVerb(open, "is", "are")).With("tasks", open)
	}
	return team.Finish(tx, a, summary, present)
}

func subjectAndVerb[T any](subjects []T, singular, plural string) string {
	verb := plural
	if len(subjects) == 1 {
		verb = singular
	}
	return prose.List(subjects, mostNamed) + " " + verb
}
