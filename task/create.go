package task

import (
	"maps"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// Create adds a draft's tasks, all or none.
func Create(tx *db.Tx, a *team.Actor, d *Draft) (created []*Task, warnings []string, err error) {
	a.ReloadTeam(tx) // for its review
	b, linksAreStored, err := d.take(tx)
	if err != nil {
		return nil, nil, err
	}
	if err := b.staff(tx, a); err != nil {
		return nil, nil, err
	}
	insert(tx, a, b.tasks)
	team.Unfinish(tx, a.Team)
	if !linksAreStored {
		for _, t := range b.tasks {
			insertBlockers(tx, a.Team.ID, t.ID, t.BlockedBy)
			insertInputs(tx, a.Team.ID, t.ID, t.Inputs)
		}
	}
	assigned(tx, a, "assigned", b.tasks...)
	return b.tasks, warnOfSettledOwners(tx, b.tasks...), nil
}

func lastID(tx *db.Tx, teamID int64) wire.TaskID {
	return wire.TaskID(tx.Int(`SELECT max(number) FROM tasks WHERE team_id = $1`, teamID))
}

// staff gives the tasks their owners and reviewers, which depend on the team as it is now.
func (b *batch) staff(tx *db.Tx, a *team.Actor) error {
	type roles struct{ owner, review string }
	first := map[roles]*Task{} // most of a batch's tasks name the same
	for position, t := range b.tasks {
		args := b.entries[position].TaskCreateArgs
		if err := permitCreate(a, args); err != nil {
			return b.about(position, err)
		}
		named := roles{args.Owner, args.Review}
		if like := first[named]; like != nil {
			t.ownerID, t.Owner = like.ownerID, like.Owner
			t.reviewerID, t.Review = like.reviewerID, like.Review
			continue
		}
		if err := t.staff(tx, a, args); err != nil {
			return b.about(position, err)
		}
		first[named] = t
	}
	return nil
}

func (t *Task) staff(tx *db.Tx, a *team.Actor, args wire.TaskCreateArgs) error {
	if args.Owner != "" {
		if err := t.setOwner(tx, a.Team.ID, args.Owner); err != nil {
			return fault.In("owner", err)
		}
	}
	t.setDefaultReviewer(tx, a.Team)
	if args.Review == "" {
		return nil
	}
	return t.setReviewer(tx, a, args.Review, t.Review)
}

// insert stores the tasks' rows, and fills in what follows from their links.
func insert(tx *db.Tx, a *team.Actor, tasks []*Task) {
	blockers := map[wire.TaskID]bool{}
	parents := map[wire.TaskID]bool{}
	for _, t := range tasks {
		parents[t.ParentID] = true
		for _, blocker := range t.BlockedBy {
			blockers[blocker] = true
		}
	}
	// The batch's own tasks have no status yet, and that blocks.
	statuses := statusesOf(tx, a.Team.ID, slices.Collect(maps.Keys(blockers)))
	var rows [][]any
	for _, t := range tasks {
		open := 0
		for _, blocker := range t.BlockedBy {
			if blocks(statuses[blocker]) {
				open++
			}
		}
		t.Blocked = open > 0
		t.HasSubtasks = parents[t.ID]
		t.UpdatedAt = tx.Now
		rows = append(rows, []any{a.Team.ID, t.ID, pending, t.ownerID, t.ParentID, open, 0, t.ProgressTotal, a.ID, a.Name,
			tx.Now, tx.Now, tx.Now, t.Subject, t.Description, t.reviewerID, strings.Join(t.Paths, "\n")})
	}
	tx.InsertRows(`tasks (team_id, number, status, owner_id, parent, open_blockers, progress_current, progress_total,
		actor, author, created_at, updated_at, status_at, subject, description, reviewer_id, paths)`, rows)
}
