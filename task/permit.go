package task

// A member's rights over a task depend on the task, so they are here and not in package team's policy.

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

func forbid(format string, args ...any) error { return fault.New(fault.Forbidden, format, args...) }

func permitCreate(a *team.Actor, args wire.TaskCreateArgs) error {
	switch {
	case a.Leads():
		return nil
	case args.ParentID == "":
		return forbid("Members create subtasks only. Pass parent_id, or ask the lead for a new task.")
	case changesName(args.Review, a.Team.Review):
		return forbid("Only the lead chooses a task's review. Leave it out.")
	}
	return nil
}

// permitUpdate refuses a change that is not the actor's to make. Models send back
// what they were shown, so a field that is given but the same is no change.
func permitUpdate(a *team.Actor, t *Task, c wire.TaskUpdateArgs) error {
	if !a.Leads() && t.isOthers(a) {
		return errTaken(t)
	}
	to := cmp.Or(c.Status, t.Status)
	reassigns := c.HandoffTo != "" || c.Owner != "" && (!t.Status.IsOpen() || changesName(c.Owner, t.Owner))
	if reassigns && !isToDo(t.Status) && !a.Leads() {
		return errNotYoursToMove(t, pending)
	}
	// It would then be judging its own work.
	if reassigns && to == completed && t.reviewerID == a.ID && !a.Leads() && !a.Is("", c.Owner) {
		return forbid("You review %s, so you cannot complete it in another's name. Leave out owner.", t.ID)
	}
	if to != t.Status || reassigns {
		if err := permitMove(a, t, to); err != nil {
			return err
		}
	}
	rewrites := changes(c.Subject, t.Subject) || changes(c.Description, t.Description) ||
		changesSet(c.BlockedBy, t.BlockedBy) || changesSet(c.Inputs, t.Inputs) ||
		changesSet(c.Paths, t.Paths) || changesName(c.Review, t.Review)
	if rewrites && !a.Leads() {
		return forbid("Only the lead can change subject, description, blocked_by, inputs, paths or review. " +
			"Use technical_note, or ask the lead.")
	}
	return nil
}

func permitMove(a *team.Actor, t *Task, to wire.TaskStatus) error {
	// The runner may have moved the team's branch already, and the task must then be completed.
	if t.Stage == wire.StageMerge && a.IsMember() {
		return forbid("%s is accepted and is being merged. Wait for that with safe_wait(tasks: [%[1]q]).", t.ID)
	}
	// Any way out of review would do for getting round it, since the next call could cancel the task.
	if t.Status == inReview && t.Review == wire.NameUser && a.IsMember() {
		return forbid("%s is submitted for the user's review, so only the user can move or cancel it. "+
			"Wait with safe_wait(tasks: [%[1]q]), or ask the user.", t.ID)
	}
	if to == t.Status {
		return nil
	}
	if to == cancelled && t.isRejectedByUser() && a.IsMember() {
		return forbid("The user has sent %s back, so only the user can cancel it. Have it mended, or ask the user.", t.ID)
	}
	who := moves[t.Status][to]
	if who != owner && (who != lead || !a.Leads()) {
		return errNotYoursToMove(t, to)
	}
	if !a.Team.MergeQueue || !a.IsMember() || t.Status == inProgress {
		return nil
	}
	// The work is done on the task's own branch, which only the runner can give a member.
	if to == completed {
		return forbid("%s is %s, so it has no work to merge. The runner hands it to a member; the lead can cancel it.",
			t.ID, t.Status)
	}
	if to == inProgress && !t.isOthers(a) {
		return forbid("In this team the runner hands out the tasks. End your turn, and you will be given one.")
	}
	return nil
}

// isRejectedByUser reports whether the task is yet to be put right for the user.
func (t *Task) isRejectedByUser() bool {
	rejected := func(r wire.Round) bool { return r.Verdict == wire.VerdictReject && r.By == wire.NameUser }
	return blocks(t.Status) && t.Review == wire.NameUser && slices.ContainsFunc(t.Rounds, rejected)
}

// permitUnblocking refuses to let an agent start what waits for the user's review, or for work that the user has sent back.
func permitUnblocking(tx *db.Tx, a *team.Actor, dropped []wire.TaskID) error {
	if len(dropped) == 0 || !a.IsMember() {
		return nil
	}
	const isRejected = `status NOT IN ('completed', 'cancelled') AND EXISTS (SELECT 1 FROM rounds r
		WHERE r.team_id = $1 AND r.task = tasks.number AND r.verdict = 'reject' AND r.reviewer = 'user')`
	query := `SELECT min(number) FROM tasks WHERE team_id = $1 AND number` + tx.AmongNumbers("$2") +
		`AND reviewer_id = $3 AND (status = 'in_review' OR ` + isRejected + `)`
	awaited := wire.TaskID(tx.Int(query, a.Team.ID, db.Numbers(dropped), team.UserID(tx, a.Team.ID)))
	if awaited != 0 {
		return forbid("%s waits for the user's review, so only the user can take it out of blocked_by.", awaited)
	}
	return nil
}

// PermitClosing refuses to let an agent close a team in which a task waits for the user's review.
func PermitClosing(tx *db.Tx, a *team.Actor) error {
	if !a.IsMember() {
		return nil
	}
	const query = `SELECT min(number) FROM tasks WHERE team_id = $1 AND status = 'in_review' AND reviewer_id = $2`
	waiting := wire.TaskID(tx.Int(query, a.Team.ID, team.UserID(tx, a.Team.ID)))
	if waiting != 0 {
		return forbid("%s waits for the user's review, so only the user can close the team.", waiting)
	}
	return nil
}

func errNotYoursToMove(t *Task, to wire.TaskStatus) error {
	switch {
	case t.Status == inReview && to == completed:
		return forbid("%s is in review, and only its reviewer's task_review completes it.", t.ID)
	case t.Status == inReview:
		return forbid("%s is in review, and you will be told if it comes back. Go on with another task.", t.ID)
	case !t.Status.IsOpen():
		return forbid("%s is %s, and only the lead can reopen it. Claim another task.", t.ID, t.Status)
	}
	return forbid(`Only the lead can cancel a task. ` +
		`Set it to "failed" with a technical_note, or to "pending" with owner "nobody".`)
}

// permitVerdict lets only the reviewer and the operator judge a task, and never its owner.
// The user is the exception if the review is the user's too, since nobody else could end it.
func permitVerdict(a *team.Actor, t *Task) error {
	switch {
	case t.ownerID == a.ID && (a.IsMember() || t.reviewerID != a.ID):
		return forbid("%s is your own work, so it is not yours to review. Its review is by %s.", t.ID, prose.Name(t.Review))
	case t.reviewerID != a.ID && a.IsMember():
		return forbid("The review of %s is by %s, not by you.", t.ID, prose.Name(t.Review))
	}
	return nil
}

// changes reports whether a value is given, and differs from the stored one.
func changes[T ~string](given, stored T) bool { return given != "" && given != stored }

func changesName(given, stored string) bool { return changes(team.Fold(given), team.Fold(stored)) }

// changesSet reports whether a list is given, and has other entries than the sorted one.
func changesSet[T cmp.Ordered](given, sorted []T) bool {
	return given != nil && !slices.Equal(sortedSet(given), sorted)
}

func errTaken(t *Task) error {
	return fault.New(fault.TaskTaken, "%s belongs to %s (it is %s). Leave it and claim another.",
		t.ID, prose.Name(t.Owner), t.Status).With("owner", t.Owner)
}
