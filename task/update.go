package task

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// Update changes a task.
func Update(tx *db.Tx, a *team.Actor, c wire.TaskUpdateArgs) (t *Task, warnings []string, err error) {
	old, err := Get(tx, a.Team.ID, c.TaskID)
	if err != nil {
		return nil, nil, err
	}
	// An owner that completes its task again has only repeated itself.
	if old.Status == inReview && c.Status == completed && old.ownerID == a.ID {
		c.Status = ""
	}
	if err := permitUpdate(a, old, c); err != nil {
		return nil, nil, err
	}
	t, err = apply(tx, a, old, c)
	if err == nil && (c.Owner != "" || c.HandoffTo != "") {
		warnings = warnOfSettledOwners(tx, t)
	}
	return t, warnings, err
}

// apply makes a change that the actor is permitted.
func apply(tx *db.Tx, a *team.Actor, old *Task, c wire.TaskUpdateArgs) (*Task, error) {
	t, err := changed(tx, a, old, c)
	if err != nil {
		return nil, err
	}

	// The links are stored first, since new blockers decide whether the task may start.
	if !slices.Equal(t.BlockedBy, old.BlockedBy) {
		if err := checkBlockers(tx, a.Team.ID, t); err != nil {
			return nil, err
		}
		if err := permitUnblocking(tx, a, without(old.BlockedBy, sortedSet(t.BlockedBy))); err != nil {
			return nil, err
		}
	}
	storeBlockers(tx, a.Team.ID, t, old.BlockedBy)
	storeInputs(tx, a.Team.ID, t, old.Inputs)
	if err := checkReady(tx, a, old, t); err != nil {
		return nil, err
	}

	completes := t.Status == completed && old.Status != completed
	switch {
	case completes && needsReview(a, old, t):
		t.submit(tx, a.Team)
	case t.Status == completed:
		t.complete()
	case old.Status == inReview && t.Status != inReview:
		recordOutcome(tx, a.Team.ID, old, wire.OutcomeWithdrawn, "")
	}
	t.skipStages(tx, a.Team)

	if differs(old, t) {
		save(tx, a, old, t)
		tellOwners(tx, a, old, t, c.HandoffTo != "")
	}
	return Get(tx, a.Team.ID, t.ID)
}

// checkReady refuses to start or complete a task while something stands in its way.
func checkReady(tx *db.Tx, a *team.Actor, old, t *Task) error {
	advances := t.Status != old.Status && (t.Status == inProgress || t.Status == completed)
	if advances && t.Blocked {
		return errBlocked(tx, a.Team.ID, t)
	}
	takesPaths := !holdsPaths(old.Status) || !slices.Equal(t.Paths, old.Paths)
	if t.Status == inProgress && takesPaths {
		return checkCanTakePaths(tx, a.Team, t)
	}
	return checkInputsFresh(a, old, t)
}

// changed returns a copy of a task as the change leaves it.
func changed(tx *db.Tx, a *team.Actor, old *Task, c wire.TaskUpdateArgs) (*Task, error) {
	t := old.clone()
	t.setFields(c)
	if err := t.setOwnerAndStatus(tx, a, old, c); err != nil {
		return nil, err
	}
	if c.Paths != nil {
		if err := t.setPaths(c.Paths); err != nil {
			return nil, err
		}
	}
	if changesName(c.Review, old.Review) {
		if err := t.setReviewer(tx, a, c.Review, old.Review); err != nil {
			return nil, err
		}
	}
	return t, t.check()
}

// setFields applies the parts of a change that no rule depends on.
func (t *Task) setFields(c wire.TaskUpdateArgs) {
	t.Subject = cmp.Or(c.Subject, t.Subject)
	t.Description = cmp.Or(c.Description, t.Description)
	t.Note = cmp.Or(c.Note, t.Note)
	if c.BlockedBy != nil {
		t.BlockedBy = c.BlockedBy
	}
	if c.Inputs != nil {
		t.Inputs = c.Inputs
	}
	// The keys of one handoff are not those of the next.
	if c.ContextKeys != nil || c.HandoffTo != "" {
		t.ContextKeys = c.ContextKeys
	}
	if c.ProgressCurrent != nil {
		t.ProgressCurrent = *c.ProgressCurrent
	}
	if c.ProgressTotal != nil {
		t.ProgressTotal = *c.ProgressTotal
	}
}

func (t *Task) setOwnerAndStatus(tx *db.Tx, a *team.Actor, old *Task, c wire.TaskUpdateArgs) error {
	handoff := c.HandoffTo != ""
	if handoff && (changes(c.Status, pending) || c.Owner != "" && team.Fold(c.Owner) != team.Fold(c.HandoffTo)) {
		return fault.Invalid("A handoff makes the task pending for handoff_to. Leave out status and owner.")
	}
	namedOwner := cmp.Or(c.HandoffTo, c.Owner)
	if namedOwner != "" {
		if err := t.setOwner(tx, a.Team.ID, namedOwner); err != nil {
			return err
		}
	}

	// Whoever is given a task has yet to start it.
	givenAway := t.ownerID != old.ownerID && t.ownerID != a.ID
	takenFromReview := t.Status == inReview && t.ownerID != old.ownerID
	if handoff || takenFromReview || givenAway && t.Status == inProgress {
		t.Status = pending
	}
	t.Status = cmp.Or(c.Status, t.Status)

	// Only the runner can put the owner's worktree on the task's branch, and it does so when it hands the task out.
	isOnItsBranch := t.ownerID == old.ownerID && (old.Status == inProgress || old.Status == inReview)
	if a.Team.MergeQueue && t.Status == inProgress && t.isOthers(a) && !isOnItsBranch {
		t.Status = pending
	}

	// A reopened task would be stuck with an owner that has gone.
	reopened := !isToDo(old.Status) && isToDo(t.Status)
	if reopened && namedOwner == "" && t.ownerID != a.ID && hasGone(team.GetMember(tx, t.ownerID)) {
		t.disown()
		t.Status = pending
	}

	if t.ownerID != 0 {
		return nil
	}
	if namedOwner != "" && t.Status == inProgress {
		return fault.Invalid("A task in progress needs an owner. Leave out status to make it pending.")
	}
	// Whoever starts a task that is nobody's owns it, and so does a member that ends one.
	endedByMember := !a.Leads() && t.Status != old.Status && !t.Status.IsOpen()
	if t.Status == inProgress || endedByMember {
		t.own(&a.Member)
	}
	return nil
}

// hasGone reports whether a member has settled other than by being done. One that is only done is called back.
func hasGone(m *team.Member) bool {
	return m != nil && m.Settled() != "" && m.Settled() != team.SettledDone
}

func (t *Task) setOwner(tx *db.Tx, teamID int64, name string) error {
	if team.Fold(name) == wire.NameNobody {
		t.disown()
		return nil
	}
	m, err := team.FindCurrent(tx, teamID, name)
	if err != nil {
		return err
	}
	t.own(m)
	return nil
}

func (t *Task) own(m *team.Member) {
	t.ownerID = m.ID
	t.Owner = m.Name
}

func (t *Task) disown() { t.own(&team.Member{}) }

// rewritten reports whether what is asked for differs.
func rewritten(old, t *Task) bool {
	return t.Subject != old.Subject || t.Description != old.Description ||
		!slices.Equal(t.BlockedBy, old.BlockedBy) || !slices.Equal(t.Inputs, old.Inputs) ||
		!slices.Equal(t.Paths, old.Paths)
}

// differs reports whether there is anything to store.
func differs(old, t *Task) bool {
	return t.Status != old.Status || t.ownerID != old.ownerID || rewritten(old, t) ||
		t.reviewerID != old.reviewerID || t.Stage != old.Stage ||
		t.Note != old.Note || !slices.Equal(t.ContextKeys, old.ContextKeys) ||
		t.ProgressCurrent != old.ProgressCurrent || t.ProgressTotal != old.ProgressTotal
}
