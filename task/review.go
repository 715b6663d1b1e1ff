package task

// A submitted task passes through up to three stages: the runner's check, the reviewer's verdict, and the
// runner's merge. A team with no merge queue skips the first and the last, and a task with no reviewer the second.

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// setReviewer gives a task the review that an argument names. was is the review that would stand without it.
func (t *Task) setReviewer(tx *db.Tx, a *team.Actor, review, was string) error {
	reviewer, err := team.FindReviewer(tx, a.Team.ID, review)
	if err != nil {
		return err
	}
	t.reviewBy(reviewer)
	return a.Token.CheckReviewChange(was, t.Review)
}

// setDefaultReviewer gives a new task the team's review. The lead stands in for a reviewer that has been removed.
func (t *Task) setDefaultReviewer(tx *db.Tx, of *team.Team) {
	reviewer, err := team.FindReviewer(tx, of.ID, of.Review)
	if err != nil {
		reviewer, _ = team.FindMember(tx, of.ID, wire.NameLead)
	}
	t.reviewBy(reviewer)
}

func (t *Task) reviewBy(reviewer *team.Member) {
	t.Review = team.ReviewName(reviewer)
	t.reviewerID = 0
	if reviewer != nil {
		t.reviewerID = reviewer.ID
	}
}

// findAbleReviewer passes a review on from one who cannot do it: to the lead, and from the lead to the user.
// It stays with the user even if the user is the owner, since the lead can make anyone that.
func (t *Task) findAbleReviewer(tx *db.Tx, teamID int64) {
	for t.reviewerID != 0 {
		reviewer := team.GetMember(tx, t.reviewerID)
		if reviewer == nil || reviewer.Role == wire.RoleUser {
			return
		}
		if reviewer.ID != t.ownerID && reviewer.Status != wire.MemberRemoved {
			return
		}
		above := wire.NameLead
		if reviewer.Role == wire.RoleLead {
			above = wire.NameUser
		}
		next, _ := team.FindMember(tx, teamID, above)
		t.reviewBy(next)
	}
}

// needsReview reports whether the actor's completion of a task is only a submission.
// The user's word is final, unless there is work to merge, or the work is its own and another is to review it.
func needsReview(a *team.Actor, old, t *Task) bool {
	if a.Team.MergeQueue && old.Status == inProgress {
		return true
	}
	return t.reviewerID != 0 && (a.IsMember() || t.ownerID == a.ID && t.reviewerID != a.ID)
}

// submit begins a round of review.
func (t *Task) submit(tx *db.Tx, of *team.Team) {
	t.Status = inReview
	t.Stage = wire.StageCheck
	t.Round++
	t.Evidence = nil
	beginRound(tx, of.ID, t)
}

// skipStages moves a task in review past the stages that it does not need. After the last, it is completed.
func (t *Task) skipStages(tx *db.Tx, of *team.Team) {
	if t.Status != inReview {
		t.Stage = ""
		return
	}
	if t.Stage == wire.StageCheck && !of.MergeQueue {
		t.Stage = wire.StageReview
	}
	if t.Stage == wire.StageReview {
		t.findAbleReviewer(tx, of.ID)
	}
	if t.Stage == wire.StageReview && t.reviewerID == 0 {
		t.Stage = wire.StageMerge
	}
	if t.Stage == wire.StageMerge && !of.MergeQueue {
		t.complete()
	}
}

func (t *Task) complete() {
	t.Status = completed
	t.Stage = ""
	if t.ProgressTotal > 0 {
		t.ProgressCurrent = t.ProgressTotal
	}
}

// Review takes a reviewer's verdict.
func Review(tx *db.Tx, a *team.Actor, args wire.TaskReviewArgs) (*Task, error) {
	old, err := Get(tx, a.Team.ID, args.TaskID)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkVerdict(a, old, args), team.CheckText("note", args.Note)); err != nil {
		return nil, err
	}
	t := old.clone()
	t.failures = 0
	recordVerdict(tx, a, t, args)
	if args.Verdict == wire.VerdictReject {
		sendBack(tx, a, old, t, prose.Name(a.Name)+" has rejected it", args.Note)
	} else {
		t.Stage = wire.StageMerge
		t.skipStages(tx, a.Team)
		save(tx, a, old, t)
	}
	return Get(tx, a.Team.ID, t.ID)
}

func checkVerdict(a *team.Actor, t *Task, args wire.TaskReviewArgs) error {
	if t.Status != inReview {
		return fault.Invalid(`%s is %s, not in review. task_list(status: "in_review") shows those that are.`, t.ID, t.Status)
	}
	if err := permitVerdict(a, t); err != nil {
		return err
	}
	rejects := args.Verdict == wire.VerdictReject
	switch {
	case args.Round != 0 && args.Round != t.Round:
		return errRound(t, args.Round)
	case t.Stage == wire.StageMerge:
		return fault.Invalid("%s is accepted already, and is being merged.", t.ID)
	case t.Stage == wire.StageCheck && !rejects:
		return fault.Invalid("%s has yet to pass its check. Its reviewer is told when it has.", t.ID)
	case t.Blocked && !rejects:
		return fault.New(fault.TaskBlocked, "%s has been given a blocker that is not finished. Accept it after that.", t.ID)
	case rejects && strings.TrimSpace(args.Note) == "":
		return fault.Invalid("To reject, pass note: what the owner must change.")
	}
	return nil
}

func errRound(t *Task, given int) error {
	return fault.New(fault.VersionConflict, "Round %d of %s is over: it is %s in round %d. Read it again with task_get.",
		given, t.ID, t.Status, t.Round).With("round", t.Round)
}

// toldOfReview is how many characters of a note a notice has. The task's rounds have all of it.
const toldOfReview = 5000

// sendBack gives a task in review back to its owner, or to the pool if that has gone.
func sendBack(tx *db.Tx, a *team.Actor, old, t *Task, why, note string) {
	t.Status = inProgress
	t.Stage = ""
	if t.ownerID == 0 || hasGone(team.GetMember(tx, t.ownerID)) {
		t.disown()
		t.Status = pending
	}
	save(tx, a, old, t)
	callBack(tx, a, team.GetMember(tx, t.ownerID))
	body := fmt.Sprintf("Your task %s is back with you: %s. Mend it, and complete it again.", t.label(), why)
	if note != "" {
		body += "\nThe note:\n" + prose.Wrap(prose.Shorten(note, toldOfReview))
	}
	steer(tx, a, t.ownerID, aboutTask(t.ID), body)
}

// tellReviewer tells a member, once, that a task waits for its verdict. The user gets an alert instead.
func tellReviewer(tx *db.Tx, a *team.Actor, t *Task) {
	if t.Review == wire.NameUser {
		return
	}
	look := "task_get"
	if t.Evidence != nil {
		look = fmt.Sprintf("task_get(task_id: %q, diff: true)", t.ID)
	}
	body := fmt.Sprintf(`%s waits for your review. Check it (%s has it all), then call `+
		`task_review(task_id: %q, verdict: "accept" or "reject", note).`, t.labelWithOwner(), look, t.ID)
	if t.Note != "" {
		body += "\nIts note:\n" + prose.Wrap(prose.Shorten(t.Note, toldOfReview/10))
	}
	steer(tx, a, t.reviewerID, aboutTask(t.ID), body)
	callBack(tx, a, team.GetMember(tx, t.reviewerID))
}

// reconsiderReviews moves on the tasks whose reviewer has been removed, or whose team no longer has a merge queue.
func reconsiderReviews(tx *db.Tx, of *team.Team) (more bool) {
	waiting := db.Column[wire.TaskID](tx, `SELECT t.number FROM tasks t /* INDEXED BY tasks_by_status */
		WHERE t.team_id = $1 AND t.status = 'in_review' AND CASE t.stage
			WHEN 'review' THEN (SELECT status FROM members WHERE id = t.reviewer_id) = 'removed' ELSE NOT $2 END
		ORDER BY t.number LIMIT $3`, of.ID, of.MergeQueue, reviewsAtOnce)
	for _, id := range waiting {
		old, err := Get(tx, of.ID, id)
		if err != nil {
			return false
		}
		t := old.clone()
		t.skipStages(tx, of)
		save(tx, team.Server(of), old, t)
	}
	return len(waiting) == reviewsAtOnce
}

// Awaiting returns up to limit tasks that wait for a member's verdict, oldest first.
func Awaiting(tx *db.Tx, teamID, reviewer int64, limit int) []*Task {
	return db.All(tx, scanTask, selectTasks+`/* INDEXED BY tasks_by_status */
		WHERE t.team_id = $1 AND t.status = 'in_review' AND t.stage = 'review' AND t.reviewer_id = $2
		ORDER BY t.number LIMIT $3`, teamID, reviewer, limit)
}

// AwaitingUser returns up to limit tasks that wait for the user's verdict, oldest first.
func AwaitingUser(tx *db.Tx, teamID int64, limit int) []*Task {
	return db.All(tx, scanTask, selectTasks+`/* INDEXED BY tasks_by_status */
		WHERE t.team_id = $1 AND t.status = 'in_review' AND t.stage = 'review'
			AND (SELECT role FROM members WHERE id = t.reviewer_id) = 'user' ORDER BY t.number LIMIT $2`, teamID, limit)
}
