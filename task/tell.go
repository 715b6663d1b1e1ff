package task

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// tell sends a member a message about a task, unless the member itself caused it.
func tell(tx *db.Tx, a *team.Actor, member int64, mode wire.Mode, format string, args ...any) {
	if member == 0 || member == a.ID {
		return
	}
	notice := wire.Message{Mode: mode, Type: "task", Body: fmt.Sprintf(format, args...)}
	team.Tell(tx, a.Team, team.GetMember(tx, member), notice)
}

// assigned tells a task's new owner, and calls it back if it was done.
func assigned(tx *db.Tx, a *team.Actor, t *Task, how string) {
	if t.ownerID == 0 {
		return
	}
	next := "Start it with task_claim."
	switch {
	case t.Status == wire.TaskInProgress:
		next = "It is in progress; task_get has the details."
	case t.Blocked:
		next = "It is blocked; you will be told when it is ready."
	}
	if len(t.ContextKeys) > 0 {
		next += " Read these keys first: " + prose.List(prose.Names(t.ContextKeys), 20) + "."
	}
	tell(tx, a, t.ownerID, wire.ModeFollowup, "%s has %s %s for you. %s", prose.Name(a.Name), how, t.label(), next)

	owner := team.GetMember(tx, t.ownerID)
	if owner != nil && owner.Status == wire.MemberDone {
		team.SetStatus(tx, a, owner, wire.MemberIdle, "")
	}
}

// started makes a task's owner busy. That drops its note, which was about the old status.
func started(tx *db.Tx, a *team.Actor, t *Task) {
	owner := team.GetMember(tx, t.ownerID)
	if owner != nil && owner.Status != wire.MemberBusy && owner.Status != wire.MemberRemoved {
		team.SetStatus(tx, a, owner, wire.MemberBusy, "")
	}
}

func unblocked(tx *db.Tx, a *team.Actor, t *Task) {
	if t.Status.IsOpen() {
		tell(tx, a, t.ownerID, wire.ModeFollowup, "Your task %s is no longer blocked. Start it with task_claim.", t.label())
	}
}

// interrupted tells the owner of a task in progress what someone else has done to it.
func interrupted(tx *db.Tx, a *team.Actor, old, t *Task) {
	if old.Status != wire.TaskInProgress {
		return
	}
	var what string
	switch {
	case t.ownerID != old.ownerID:
		what = fmt.Sprintf("taken %s from you. Stop work on it.", old.label())
	case t.Status != wire.TaskInProgress:
		what = fmt.Sprintf("set your task %s to %s. Stop work on it.", old.label(), t.Status)
	case rewritten(old, t):
		what = fmt.Sprintf("rewritten your task %s. Read it again with task_get before you go on.", t.label())
	default:
		return
	}
	tell(tx, a, old.ownerID, wire.ModeSteer, "%s has %s", prose.Name(a.Name), what)
}

// warnOfSettledOwners warns, once for each, of new owners that may never start their tasks.
func warnOfSettledOwners(tx *db.Tx, tasks ...*Task) (warnings []string) {
	checked := map[int64]bool{}
	for _, t := range tasks {
		if t.ownerID == 0 || checked[t.ownerID] {
			continue
		}
		checked[t.ownerID] = true
		owner := team.GetMember(tx, t.ownerID)
		if owner != nil && owner.Settled() != "" {
			warnings = append(warnings,
				fmt.Sprintf("The new owner, %s, is %s: it may never start this.", prose.Name(owner.Name), owner.Settled()))
		}
	}
	return warnings
}
