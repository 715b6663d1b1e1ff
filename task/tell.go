package task

import (
	"fmt"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// tell sends a member a message about a task, unless the member itself caused it.
func tell(tx *db.Tx, a *team.Actor, member int64, mode, format string, args ...any) {
	if member != 0 && member != a.ID {
		team.Tell(tx, a.Team, team.GetMember(tx, member), team.Message{Mode: mode, Type: "task", Body: fmt.Sprintf(format, args...)})
	}
}

func assigned(tx *db.Tx, a *team.Actor, t *Task, how string) {
	if t.ownerID == 0 {
		return
	}
	next := "Start it with task_claim."
	switch {
	case t.Status == InProgress:
		next = "It is in progress; task_get has the details."
	case t.Blocked:
		next = "It is blocked; you will be told when it is ready."
	}
	if len(t.ContextKeys) > 0 {
		next += " Read these keys first: " + prose.List(prose.Names(t.ContextKeys), 20) + "."
	}
	tell(tx, a, t.ownerID, team.ModeFollowup, "%s has %s %s for you. %s", prose.Name(a.Name), how, t.label(), next)
	setOwnerStatus(tx, a, t, team.Idle, func(status string) bool { return status == team.Done })
}

func unblocked(tx *db.Tx, a *team.Actor, t *Task) {
	if IsOpen(t.Status) {
		tell(tx, a, t.ownerID, team.ModeFollowup, "Your task %s is no longer blocked. Start it with task_claim.", t.label())
	}
}

// interrupted tells the owner of a task in progress what someone else has done to it.
func interrupted(tx *db.Tx, a *team.Actor, old, t *Task) {
	by := prose.Name(a.Name)
	switch {
	case old.Status != InProgress:
	case t.ownerID != old.ownerID:
		tell(tx, a, old.ownerID, team.ModeSteer, "%s has taken %s from you. Stop work on it.", by, old.label())
	case t.Status != InProgress:
		tell(tx, a, old.ownerID, team.ModeSteer, "%s has set your task %s to %s. Stop work on it.", by, old.label(), t.Status)
	case rewritten(old, t):
		tell(tx, a, old.ownerID, team.ModeSteer, "%s has rewritten your task %s. Read it again with task_get before you go on.", by, t.label())
	}
}

// setOwnerStatus also drops the note, which was about the old status.
func setOwnerStatus(tx *db.Tx, a *team.Actor, t *Task, status string, from func(string) bool) {
	if m := team.GetMember(tx, t.ownerID); m != nil && m.Status != status && m.Status != team.Removed && from(m.Status) {
		team.SetStatus(tx, a, m, status, "")
	}
}
