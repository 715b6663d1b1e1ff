package task

import (
	"encoding/json"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
)

func beginRound(tx *db.Tx, teamID int64, t *Task) {
	tx.Exec(`INSERT INTO rounds (team_id, task, round, owner, submitted_at) VALUES ($1, $2, $3, $4, $5)`,
		teamID, t.ID, t.Round, t.Owner, tx.Now)
	tx.Exec(`DELETE FROM diffs WHERE team_id = $1 AND task = $2`, teamID, t.ID)
}

// recordOutcome notes what has happened in a task's present round. Without a note, an earlier one stays.
func recordOutcome(tx *db.Tx, teamID int64, t *Task, outcome wire.RoundOutcome, note string) {
	tx.Exec(`UPDATE rounds SET outcome = $4, outcome_at = $5, note = coalesce(nullif($6, ''), note), evidence = $7
		WHERE team_id = $1 AND task = $2 AND round = $3`,
		teamID, t.ID, t.Round, outcome, tx.Now, note, encodeEvidence(t.Evidence))
}

func recordVerdict(tx *db.Tx, a *team.Actor, t *Task, args wire.TaskReviewArgs) {
	outcome := wire.OutcomeAccepted
	if args.Verdict == wire.VerdictReject {
		outcome = wire.OutcomeRejected
	}
	recordOutcome(tx, a.Team.ID, t, outcome, args.Note)
	tx.Exec(`UPDATE rounds SET verdict = $4, reviewer = $5 WHERE team_id = $1 AND task = $2 AND round = $3`,
		a.Team.ID, t.ID, t.Round, args.Verdict, a.Name)
}

// readRounds returns a task's latest rounds, oldest first.
func readRounds(tx *db.Tx, teamID int64, id wire.TaskID) []wire.Round {
	scan := func(row db.Row) (r wire.Round) {
		var evidence string
		row.Scan(&r.Round, &r.Owner, &r.SubmittedAt, &r.Outcome, &r.At, &r.Verdict, &r.By, &r.Note, &evidence)
		r.Evidence = decodeEvidence(evidence)
		return r
	}
	rounds := db.All(tx, scan, `SELECT round, owner, submitted_at, outcome, outcome_at, verdict, reviewer, note, evidence
		FROM rounds WHERE team_id = $1 AND task = $2 ORDER BY round DESC LIMIT $3`, teamID, id, wire.MaxRounds)
	slices.Reverse(rounds)
	return rounds
}

// Diff returns the diff of a task's latest round, or "".
func Diff(tx *db.Tx, teamID int64, id wire.TaskID) (diff string) {
	tx.Row(`SELECT diff FROM diffs WHERE team_id = $1 AND task = $2`, teamID, id).Scan(&diff)
	return diff
}

func encodeEvidence(evidence *wire.Evidence) string {
	if evidence == nil {
		return ""
	}
	encoded, _ := json.Marshal(evidence) // plain values cannot fail
	return string(encoded)
}

func decodeEvidence(stored string) *wire.Evidence {
	if stored == "" {
		return nil
	}
	var evidence wire.Evidence
	_ = json.Unmarshal([]byte(stored), &evidence) // encodeEvidence wrote it
	return &evidence
}
