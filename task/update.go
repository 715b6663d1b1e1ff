package task

import (
	"cmp"
	"slices"
	"strings"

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
	if err := permitUpdate(a, old, c); err != nil {
		return nil, nil, err
	}
	t, err = changed(tx, a, old, c)
	if err != nil {
		return nil, nil, err
	}

	// The links are stored first, since new blockers decide whether the task may start.
	if !slices.Equal(t.BlockedBy, old.BlockedBy) {
		if err := checkBlockers(tx, a.Team.ID, t); err != nil {
			return nil, nil, err
		}
	}
	storeBlockers(tx, a.Team.ID, t, old.BlockedBy)
	storeInputs(tx, a.Team.ID, t, old.Inputs)
	advances := t.Status != old.Status && (t.Status == wire.TaskInProgress || t.Status == wire.TaskCompleted)
	if advances && t.Blocked {
		return nil, nil, errBlocked(tx, a.Team.ID, t)
	}
	if err := checkInputsFresh(a, old, t); err != nil {
		return nil, nil, err
	}

	if differs(old, t) {
		store(tx, a, t)
		followUp(tx, a, old, t, c.HandoffTo != "")
	}
	if c.Owner != "" || c.HandoffTo != "" {
		warnings = warnOfSettledOwners(tx, t)
	}
	t, err = Get(tx, a.Team.ID, t.ID)
	return t, warnings, err
}

// changed returns a copy of a task as the change leaves it.
func changed(tx *db.Tx, a *team.Actor, old *Task, c wire.TaskUpdateArgs) (*Task, error) {
	t := *old
	t.setFields(c)
	if err := t.setOwnerAndStatus(tx, a, old, c); err != nil {
		return nil, err
	}
	if err := t.check(); err != nil {
		return nil, err
	}
	if t.Status == wire.TaskCompleted && t.ProgressTotal > 0 {
		t.ProgressCurrent = t.ProgressTotal
	}
	return &t, nil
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
	if handoff && (changes(c.Status, wire.TaskPending) || c.Owner != "" && team.Fold(c.Owner) != team.Fold(c.HandoffTo)) {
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
	if handoff || givenAway && t.Status == wire.TaskInProgress {
		t.Status = wire.TaskPending
	}
	t.Status = cmp.Or(c.Status, t.Status)

	// A reopened task would be stuck with an owner that has gone.
	reopened := !old.Status.IsOpen() && t.Status.IsOpen()
	if reopened && namedOwner == "" && t.ownerID != a.ID && hasGone(team.GetMember(tx, t.ownerID)) {
		t.disown()
		t.Status = wire.TaskPending
	}

	if t.ownerID != 0 {
		return nil
	}
	if namedOwner != "" && t.Status == wire.TaskInProgress {
		return fault.Invalid("A task in progress needs an owner. Leave out status to make it pending.")
	}
	// Whoever starts a task that is nobody's owns it, and so does a member that ends one.
	endedByMember := !a.Leads() && t.Status != old.Status && !t.Status.IsOpen()
	if t.Status == wire.TaskInProgress || endedByMember {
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
		!slices.Equal(t.BlockedBy, old.BlockedBy) || !slices.Equal(t.Inputs, old.Inputs)
}

// differs reports whether there is anything to store.
func differs(old, t *Task) bool {
	return t.Status != old.Status || t.ownerID != old.ownerID || rewritten(old, t) ||
		t.Note != old.Note || !slices.Equal(t.ContextKeys, old.ContextKeys) ||
		t.ProgressCurrent != old.ProgressCurrent || t.ProgressTotal != old.ProgressTotal
}

func store(tx *db.Tx, a *team.Actor, t *Task) {
	tx.Exec(`UPDATE tasks SET edits = edits + 1, status = $3, owner_id = $4, progress_current = $5, progress_total = $6,
			actor = $7, author = $8, updated_at = $9, subject = $10, context_keys = $11, technical_note = $12, description = $13
		WHERE team_id = $1 AND number = $2`,
		a.Team.ID, t.ID, t.Status, t.ownerID, t.ProgressCurrent, t.ProgressTotal,
		a.ID, a.Name, tx.Now, t.Subject, strings.Join(t.ContextKeys, "\n"), t.Note, t.Description)
}

// followUp brings a changed task's inputs, dependents and owners up to date.
func followUp(tx *db.Tx, a *team.Actor, old, t *Task, handoff bool) {
	moved := t.Status != old.Status
	reassigned := t.ownerID != old.ownerID
	if moved || reassigned && t.Status.IsOpen() {
		freshenInputs(tx, a.Team.ID, old)
	}
	if blocks(t.Status) != blocks(old.Status) {
		updateDependents(tx, a, t)
	}
	interrupted(tx, a, old, t)
	switch {
	case handoff:
		assigned(tx, a, t, "handed over")
	case reassigned && t.Status.IsOpen():
		assigned(tx, a, t, "assigned")
	case !old.Status.IsOpen() && t.Status.IsOpen():
		assigned(tx, a, t, "reopened")
	case old.Blocked && !t.Blocked:
		unblocked(tx, a, t)
	}
	if t.Status == wire.TaskInProgress && (moved || reassigned) {
		started(tx, a, t)
	}
}
