package task

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// aboutTask is the subject of notices that hold only while a task stays as it is.
func aboutTask(id wire.TaskID) team.Subject { return team.Subject("task " + id.String()) }

// aboutInputs is the subject of the notice that a task's inputs are stale.
func aboutInputs(id wire.TaskID) team.Subject { return team.Subject("inputs " + id.String()) }

// aboutLoss is the subject of notices that tell a member to stop work on a task. They hold until it has that again.
func aboutLoss(id wire.TaskID, member int64) team.Subject {
	return team.Subject(fmt.Sprint("loss ", id, " ", member))
}

// subjects returns a subject for each task.
func subjects(about func(wire.TaskID) team.Subject, ids []wire.TaskID) []team.Subject {
	all := make([]team.Subject, len(ids))
	for i, id := range ids {
		all[i] = about(id)
	}
	return all
}

// news is a message about a task, for a member. That of the member 0 goes to nobody.
type news struct {
	member  int64
	subject team.Subject
	mode    wire.Mode
	body    string
}

// steer sends a member a steer about a task, unless the member itself caused it.
func steer(tx *db.Tx, a *team.Actor, member int64, subject team.Subject, body string) {
	tellEach(tx, a, news{member, subject, wire.ModeSteer, body})
}

// tellEach sends any number of messages, but none to the member that caused them.
func tellEach(tx *db.Tx, a *team.Actor, all ...news) {
	members := map[int64]*team.Member{}
	var notices []team.Notice
	for _, n := range all {
		if n.member == 0 || n.member == a.ID {
			continue
		}
		if members[n.member] == nil {
			members[n.member] = team.GetMember(tx, n.member)
		}
		message := wire.Message{Mode: n.mode, Type: "task", Body: n.body}
		notices = append(notices, team.Notice{To: members[n.member], About: n.subject, Message: message})
	}
	team.TellEach(tx, a.Team, notices)
}

// tellOwners tells a task's old and new owner what the actor has done to it.
func tellOwners(tx *db.Tx, a *team.Actor, old, t *Task, handoff bool) {
	interrupted(tx, a, old, t)
	reassigned := t.ownerID != old.ownerID
	switch {
	case handoff:
		assigned(tx, a, "handed over", t)
	case reassigned && isToDo(t.Status):
		assigned(tx, a, "assigned", t)
	case !isToDo(old.Status) && isToDo(t.Status):
		assigned(tx, a, "reopened", t)
	case old.Blocked && !t.Blocked:
		tellEach(tx, a, unblocked(a, t))
	}
	if t.Status == inProgress && (old.Status != inProgress || reassigned) {
		started(tx, a, t)
	}
	// With a merge queue the lead sleeps until all is merged, and the members go idle without a word.
	if a.Team.MergeQueue && t.Status == failed && old.Status != failed {
		tellLeadOfFailure(tx, a, t, "")
	}
}

// tellLeadOfFailure steers the lead, and calls it back if it was done.
func tellLeadOfFailure(tx *db.Tx, a *team.Actor, t *Task, how string) {
	lead, _ := team.FindMember(tx, a.Team.ID, wire.NameLead)
	if lead == nil || lead.ID == a.ID {
		return
	}
	const format = `%s has failed%s. task_get has the details. Rewrite it and set it to "pending", or cancel it.`
	steer(tx, a, lead.ID, aboutTask(t.ID), fmt.Sprintf(format, t.labelWithOwner(), how))
	callBack(tx, a, lead)
}

// assigned tells tasks' new owners, and calls back those that were done.
func assigned(tx *db.Tx, a *team.Actor, how string, tasks ...*Task) {
	calledBack := map[int64]bool{}
	var all []news
	for _, t := range tasks {
		if t.ownerID != 0 && !calledBack[t.ownerID] {
			calledBack[t.ownerID] = true
			callBack(tx, a, team.GetMember(tx, t.ownerID))
		}
		// A runner prompts the member with the task itself, so a message would be the same news twice.
		if t.ownerID != 0 && (!a.Team.MergeQueue || t.Status != pending) {
			all = append(all, assignment(a, t, how))
		}
	}
	tellEach(tx, a, all...)
}

func assignment(a *team.Actor, t *Task, how string) news {
	next := "Start it with task_claim."
	switch {
	case t.Status == inProgress:
		next = "It is in progress; task_get has the details."
	case t.Blocked:
		next = "It is blocked; you will be told when it is ready."
	}
	if len(t.ContextKeys) > 0 {
		next += " Read these keys first: " + prose.List(prose.Names(t.ContextKeys), 20) + "."
	}
	body := fmt.Sprintf("%s has %s %s for you. %s", prose.Name(a.Name), how, t.label(), next)
	return news{t.ownerID, aboutTask(t.ID), wire.ModeFollowup, body}
}

// callBack makes a member idle that was done, since there is work for it again.
func callBack(tx *db.Tx, a *team.Actor, m *team.Member) {
	if m != nil && m.Status == wire.MemberDone {
		team.SetStatus(tx, a, m, wire.MemberIdle, "")
	}
}

// started makes a task's owner busy. That drops its note, which was about the old status.
func started(tx *db.Tx, a *team.Actor, t *Task) {
	owner := team.GetMember(tx, t.ownerID)
	if owner != nil && owner.Status != wire.MemberBusy && owner.Status != wire.MemberRemoved {
		team.SetStatus(tx, a, owner, wire.MemberBusy, "")
	}
}

func unblocked(a *team.Actor, t *Task) news {
	if !isToDo(t.Status) || a.Team.MergeQueue {
		return news{}
	}
	body := fmt.Sprintf("Your task %s is no longer blocked. Start it with task_claim.", t.label())
	return news{t.ownerID, aboutTask(t.ID), wire.ModeFollowup, body}
}

// interrupted tells the owner of a task in progress what someone else has done to it.
func interrupted(tx *db.Tx, a *team.Actor, old, t *Task) {
	if old.Status != inProgress {
		return
	}
	subject := aboutLoss(t.ID, old.ownerID)
	var what string
	switch {
	case t.ownerID != old.ownerID:
		what = fmt.Sprintf("taken %s from you. Stop work on it.", old.label())
	case t.Status != inProgress:
		what = fmt.Sprintf("set your task %s to %s. Stop work on it.", old.label(), t.Status)
	case rewritten(old, t):
		subject = aboutTask(t.ID)
		what = fmt.Sprintf("rewritten your task %s. Read it again with task_get before you go on.", t.label())
	default:
		return
	}
	steer(tx, a, old.ownerID, subject, prose.Name(a.Name)+" has "+what)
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
