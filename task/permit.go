package task

// A member's rights over a task depend on the task, so they are here and not in package team's policy.

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

func permitCreate(a *team.Actor, args wire.TaskCreateArgs) error {
	if args.ParentID == "" && !a.Leads() {
		return fault.New(fault.Forbidden, "Members create subtasks only. Pass parent_id, or ask the lead for a new task.")
	}
	return nil
}

// permitUpdate refuses a change that is the lead's to make. Models send back
// what they were shown, so a field that is given but the same is no change.
func permitUpdate(a *team.Actor, t *Task, c wire.TaskUpdateArgs) error {
	moves := changes(c.Status, t.Status)
	rewrites := changes(c.Subject, t.Subject) || changes(c.Description, t.Description) ||
		changesSet(c.BlockedBy, t.BlockedBy) || changesSet(c.Inputs, t.Inputs)
	switch {
	case a.Leads():
		return nil
	case t.isOthers(a):
		return errTaken(t)
	case !t.Status.IsOpen() && (moves || c.HandoffTo != "" || c.Owner != ""):
		return fault.New(fault.Forbidden, "%s is %s, and only the lead can reopen it. Claim another task.", t.ID, t.Status)
	case moves && c.Status == wire.TaskCancelled:
		return fault.New(fault.Forbidden,
			`Only the lead can cancel a task. Set it to "failed" with a technical_note, or to "pending" with owner "nobody".`)
	case rewrites:
		return fault.New(fault.Forbidden,
			"Only the lead can change subject, description, blocked_by or inputs. Use technical_note, or ask the lead.")
	}
	return nil
}

// changes reports whether a value is given, and differs from the stored one.
func changes[T ~string](given, stored T) bool { return given != "" && given != stored }

// changesSet reports whether a list is given, and has other entries than the sorted one.
func changesSet[T cmp.Ordered](given, sorted []T) bool {
	return given != nil && !slices.Equal(sortedSet(given), sorted)
}

func errTaken(t *Task) error {
	return fault.New(fault.TaskTaken, "%s belongs to %s (it is %s). Leave it and claim another.",
		t.ID, prose.Name(t.Owner), t.Status).With("owner", t.Owner)
}
