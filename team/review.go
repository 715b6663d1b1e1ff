package team

import (
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// FindReviewer returns whom a review argument names, or nil for none.
func FindReviewer(tx *db.Tx, teamID int64, review string) (*Member, error) {
	if Fold(review) == wire.ReviewNone || Fold(review) == wire.NameNobody {
		return nil, nil
	}
	reviewer, err := FindCurrent(tx, teamID, review)
	return reviewer, fault.In("review", err)
}

// ReviewName is how results name a reviewer, who may be nil.
func ReviewName(reviewer *Member) string {
	switch {
	case reviewer == nil:
		return wire.ReviewNone
	case reviewer.Role == wire.RoleLead:
		return wire.NameLead
	}
	return reviewer.Name
}

// changeWorkflow stores the settings that say how work is handed out and accepted.
// The team must have its members by now, since one of them may be named as the reviewer.
func changeWorkflow(tx *db.Tx, by Token, t *Team, change wire.SettingsChange) error {
	if change.Review == "" && change.MergeQueue == nil && change.Agents == nil {
		return nil
	}
	if err := by.checkRunnerSettings(change); err != nil {
		return err
	}
	if change.Review != "" {
		reviewer, err := FindReviewer(tx, t.ID, change.Review)
		if err != nil {
			return err
		}
		if err := by.CheckReviewChange(t.Review, ReviewName(reviewer)); err != nil {
			return err
		}
		t.Review = ReviewName(reviewer)
	}
	if change.MergeQueue != nil {
		t.MergeQueue = *change.MergeQueue
		// Tasks may be waiting for a check that will now never come.
		t.NoteConsequences()
	}
	if change.Agents != nil {
		if err := CheckLabel("agents", strings.Join(change.Agents, ","), maxAgents); err != nil {
			return err
		}
		t.agents = strings.Join(change.Agents, "\n")
	}
	tx.Exec(`UPDATE teams SET review = $2, merge_queue = $3, agents = $4 WHERE id = $1`, t.ID, t.Review, t.MergeQueue, t.agents)
	return nil
}

// maxAgents is the bytes of all the agents' names together. They stand in the lead's briefing.
const maxAgents = 1000
