package task

import (
	"cmp"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

// Change names what to change in a task.
type Change struct {
	ID              ID       `json:"task_id" required:"true"`
	Status          string   `json:"status" enum:"pending,in_progress,completed,failed,cancelled"`
	Owner           string   `json:"owner" doc:"A member, or nobody."`
	Note            string   `json:"technical_note" doc:"The result, or what the next owner must know."`
	ProgressCurrent *int     `json:"progress_current"`
	ProgressTotal   *int     `json:"progress_total"`
	HandoffTo       string   `json:"handoff_to" doc:"Makes it pending for this member."`
	ContextKeys     []string `json:"handoff_context_keys" doc:"Keys that the new owner should read."`
	Subject         string   `json:"subject" for:"lead"`
	Description     string   `json:"description" for:"lead"`
	BlockedBy       []ID     `json:"blocked_by" for:"lead"`
	Inputs          []string `json:"inputs" for:"lead"`
}

// Update changes a task.
func Update(tx *db.Tx, a *team.Actor, c Change) (*Task, error) {
	old, err := Get(tx, a.Team.ID, c.ID)
	if err != nil {
		return nil, err
	}
	if err := permit(a, old, c); err != nil {
		return nil, err
	}
	t, err := apply(tx, a, *old, c)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(t.BlockedBy, old.BlockedBy) {
		if err := checkBlockers(tx, a.Team.ID, t); err != nil {
			return nil, err
		}
	}
	storeBlockers(tx, a.Team.ID, t, old.BlockedBy)
	storeInputs(tx, a.Team.ID, t, old.Inputs)
	if t.Status != old.Status && (t.Status == InProgress || t.Status == Completed) {
		if t.Blocked {
			return nil, errBlocked(tx, a.Team.ID, t)
		}
		// Only the owner can have read the keys again, so only the owner is held to it.
		// A task that went back to the pool keeps its stale inputs, since its former owner may still complete it.
		if stale := staleInputs(old, t); len(stale) > 0 && t.Status == Completed && IsOpen(old.Status) && (old.ownerID == a.ID || old.ownerID == 0) {
			return nil, fault.New(fault.StaleInput, "%s changed while you worked on %s. Read it again with read_blackboard, check your work against it, then complete the task.",
				prose.List(prose.Names(stale), 8), t.ID).With("keys", stale)
		}
	}
	save(tx, a, old, t, c.HandoffTo != "")
	return Get(tx, a.Team.ID, t.ID)
}

func permit(a *team.Actor, t *Task, c Change) error {
	switch {
	case a.Leads():
	case t.ownerID != 0 && t.ownerID != a.ID:
		return errTaken(t)
	case !IsOpen(t.Status) && (cmp.Or(c.Status, t.Status) != t.Status || c.HandoffTo != "" || c.Owner != ""):
		return fault.New(fault.Forbidden, "%s is %s, and only the lead can reopen it. Claim another task.", t.ID, t.Status)
	case c.Status == Cancelled && t.Status != Cancelled:
		return fault.New(fault.Forbidden, `Only the lead can cancel a task. Set it to "failed" with a technical_note, or to "pending" with owner "nobody".`)
	case cmp.Or(c.Subject, t.Subject) != t.Subject || cmp.Or(c.Description, t.Description) != t.Description || changes(c.BlockedBy, t.BlockedBy) || changes(c.Inputs, t.Inputs):
		return fault.New(fault.Forbidden, "Only the lead can change subject, description, blocked_by or inputs. Use technical_note, or ask the lead.")
	}
	return nil
}

// changes reports whether a list is given, and has other entries than the sorted one. Models send back what they were shown.
func changes[T cmp.Ordered](given, sorted []T) bool {
	return given != nil && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(given))), sorted)
}

// apply returns t as the change leaves it.
func apply(tx *db.Tx, a *team.Actor, t Task, c Change) (*Task, error) {
	was := t
	t.Subject, t.Description, t.Note = cmp.Or(c.Subject, t.Subject), cmp.Or(c.Description, t.Description), cmp.Or(c.Note, t.Note)
	if c.BlockedBy != nil {
		t.BlockedBy = c.BlockedBy
	}
	if c.Inputs != nil {
		t.Inputs = c.Inputs
	}
	if c.ContextKeys != nil || c.HandoffTo != "" {
		t.ContextKeys = c.ContextKeys
	}
	t.ProgressCurrent, t.ProgressTotal = *cmp.Or(c.ProgressCurrent, &t.ProgressCurrent), *cmp.Or(c.ProgressTotal, &t.ProgressTotal)

	if c.HandoffTo != "" && (cmp.Or(c.Status, Pending) != Pending || c.Owner != "" && team.Fold(c.Owner) != team.Fold(c.HandoffTo)) {
		return nil, fault.Invalid("A handoff makes the task pending for handoff_to. Leave out status and owner.")
	}
	owner := cmp.Or(c.HandoffTo, c.Owner)
	if owner != "" {
		if err := t.setOwner(tx, a.Team.ID, owner); err != nil {
			return nil, err
		}
	}
	// Whoever is given a task has yet to start it.
	if c.HandoffTo != "" || t.Status == InProgress && t.ownerID != was.ownerID && t.ownerID != a.ID {
		t.Status = Pending
	}
	t.Status = cmp.Or(c.Status, t.Status)
	// A reopened task would be stuck with an owner that has gone. One that is only done is called back.
	if owner == "" && t.ownerID != a.ID && !IsOpen(was.Status) && IsOpen(t.Status) {
		if m := team.GetMember(tx, t.ownerID); m != nil && m.Settled() != "" && m.Settled() != team.Done {
			t.ownerID, t.Owner, t.Status = 0, "", Pending
		}
	}
	if t.ownerID == 0 && (t.Status == InProgress || !a.Leads() && t.Status != was.Status && !IsOpen(t.Status)) {
		if owner != "" && t.Status == InProgress {
			return nil, fault.Invalid("A task in progress needs an owner. Leave out status to make it pending.")
		}
		t.ownerID, t.Owner = a.ID, a.Name
	}
	err := t.check()
	if t.Status == Completed && t.ProgressTotal > 0 {
		t.ProgressCurrent = t.ProgressTotal
	}
	return &t, err
}

func (t *Task) setOwner(tx *db.Tx, teamID int64, name string) error {
	if team.Fold(name) == team.Nobody {
		t.ownerID, t.Owner = 0, ""
		return nil
	}
	m, err := team.FindCurrent(tx, teamID, name)
	if err == nil {
		t.ownerID, t.Owner = m.ID, m.Name
	}
	return err
}

func (t *Task) check() error {
	switch {
	case strings.TrimSpace(t.Subject) == "":
		return fault.Invalid("A task needs a subject.")
	case t.ProgressTotal > 0 && t.ProgressCurrent > t.ProgressTotal:
		return fault.Invalid("progress_current (%d) is past progress_total (%d) of %s. Raise the total in the same call.", t.ProgressCurrent, t.ProgressTotal, t.ID)
	}
	return cmp.Or(team.CheckText("subject", t.Subject), team.CheckText("description", t.Description), team.CheckText("technical_note", t.Note),
		checkKeys("inputs", t.Inputs), checkKeys("handoff_context_keys", t.ContextKeys))
}

func checkKeys(argument string, keys []string) error {
	err := checkLinks(argument, len(keys))
	for _, key := range keys {
		err = cmp.Or(err, fault.In(argument, blackboard.CheckKey(key)))
	}
	return err
}

// rewritten reports whether what is asked for differs.
func rewritten(old, t *Task) bool {
	return t.Subject != old.Subject || t.Description != old.Description || !slices.Equal(t.BlockedBy, old.BlockedBy) || !slices.Equal(t.Inputs, old.Inputs)
}

// save stores a task, unless nothing has changed, and does all that follows from the change.
func save(tx *db.Tx, a *team.Actor, old, t *Task, handoff bool) {
	moved, reassigned := t.Status != old.Status, t.ownerID != old.ownerID
	if !moved && !reassigned && !rewritten(old, t) && t.Note == old.Note && slices.Equal(t.ContextKeys, old.ContextKeys) &&
		t.ProgressCurrent == old.ProgressCurrent && t.ProgressTotal == old.ProgressTotal {
		return
	}
	tx.Exec(`UPDATE tasks SET edits = edits + 1, status = $3, owner_id = $4, progress_current = $5, progress_total = $6, actor = $7, author = $8, updated_at = $9,
		subject = $10, context_keys = $11, technical_note = $12, description = $13 WHERE team_id = $1 AND number = $2`,
		a.Team.ID, t.ID, t.Status, t.ownerID, t.ProgressCurrent, t.ProgressTotal, a.ID, a.Name, tx.Now, t.Subject, strings.Join(t.ContextKeys, "\n"), t.Note, t.Description)
	if moved || reassigned && IsOpen(t.Status) {
		freshenInputs(tx, a.Team.ID, old)
	}
	if blocks(t.Status) != blocks(old.Status) {
		updateDependents(tx, a, t)
	}
	interrupted(tx, a, old, t)
	switch {
	case handoff:
		assigned(tx, a, t, "handed over")
	case reassigned && IsOpen(t.Status):
		assigned(tx, a, t, "assigned")
	case !IsOpen(old.Status) && IsOpen(t.Status):
		assigned(tx, a, t, "reopened")
	case old.Blocked && !t.Blocked:
		unblocked(tx, a, t)
	}
	if t.Status == InProgress && (moved || reassigned) {
		setOwnerStatus(tx, a, t, team.Busy, func(string) bool { return true })
	}
}

func errTaken(t *Task) error {
	return fault.New(fault.TaskTaken, "%s belongs to %s (it is %s). Leave it and claim another.", t.ID, prose.Name(t.Owner), t.Status).With("owner", t.Owner)
}

func errBlocked(tx *db.Tx, teamID int64, t *Task) error {
	open := openBlockers(tx, teamID, t.ID)
	return fault.New(fault.TaskBlocked, "%s is blocked by %s. Wait for that with task_claim(task_id, watch: true), or claim another.", t.ID, prose.List(open, 8)).With("blocked_by", open)
}
