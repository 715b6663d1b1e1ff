package task

import (
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

// save stores a changed task, and brings up to date all that rests on it: its paths,
// its inputs, its dependents, the notices about it, and its reviewer.
func save(tx *db.Tx, a *team.Actor, old, t *Task) {
	store(tx, a, t)
	teamID := a.Team.ID
	moved := t.Status != old.Status
	reassigned := t.ownerID != old.ownerID
	newTurn := t.Stage != old.Stage || t.Stage == wire.StageReview && t.reviewerID != old.reviewerID

	newReadiness := t.Status == pending && t.Blocked != old.Blocked
	if moved || reassigned || newTurn || newReadiness {
		team.Retract(tx, teamID, aboutTask(t.ID))
	}
	if old.Status == pending && old.ownerID != 0 && (moved || reassigned) {
		dropUntold(tx, teamID, t.ID)
	}
	// The way out of review is no fresh start: what has changed since the work was submitted is still news.
	if (moved || reassigned && t.Status.IsOpen()) && old.Status != inReview {
		freshenInputs(tx, teamID, old)
	}
	if moved || reassigned || !slices.Equal(t.Paths, old.Paths) {
		movePaths(tx, a.Team, old, t)
	}
	if blocks(t.Status) != blocks(old.Status) {
		updateDependents(tx, a, t)
	}
	if isToDo(t.Status) && t.ownerID != 0 && (moved || reassigned) {
		team.Retract(tx, teamID, aboutLoss(t.ID, t.ownerID))
	}
	if t.Status.IsOpen() {
		team.Unfinish(tx, a.Team)
	}
	if t.Stage == wire.StageReview && newTurn {
		tellReviewer(tx, a, t)
	}
}

func store(tx *db.Tx, a *team.Actor, t *Task) {
	tx.Exec(`UPDATE tasks SET edits = edits + 1, status = $3, owner_id = $4, progress_current = $5, progress_total = $6,
			actor = $7, author = $8, updated_at = $9, subject = $10, context_keys = $11, technical_note = $12, description = $13,
			reviewer_id = $14, stage = $15, round = $16, failures = $17, paths = $18, evidence = $19
		WHERE team_id = $1 AND number = $2`,
		a.Team.ID, t.ID, t.Status, t.ownerID, t.ProgressCurrent, t.ProgressTotal,
		a.ID, a.Name, tx.Now, t.Subject, strings.Join(t.ContextKeys, "\n"), t.Note, t.Description,
		t.reviewerID, t.Stage, t.Round, t.failures, strings.Join(t.Paths, "\n"), encodeEvidence(t.Evidence))
}
