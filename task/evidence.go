package task

import (
	"cmp"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// mostFailures is the conflict or failed check, counted in a row, that fails a task.
const mostFailures = 3

var whyBack = map[wire.RoundOutcome]string{
	wire.OutcomeConflict: "it conflicts with the team's branch",
	wire.OutcomeFailed:   "the check has failed",
}

// RecordEvidence takes a runner's report of a check or a merge. A repeat changes nothing.
func RecordEvidence(tx *db.Tx, of *team.Team, args wire.EvidenceArgs) (*Task, error) {
	old, err := Get(tx, of.ID, args.TaskID)
	if err != nil {
		return nil, err
	}
	if err := checkEvidence(args); err != nil {
		return nil, err
	}
	if isRepeat(old, args) {
		return old, nil
	}
	if old.Round != args.Round || !takesOutcome(old.Stage, args.Outcome) {
		return nil, errRound(old, args.Round)
	}

	t := old.clone()
	t.Evidence = cmp.Or(args.Evidence, t.Evidence)
	if args.Diff != "" {
		tx.Exec(`INSERT INTO diffs (team_id, task, diff) VALUES ($1, $2, $3)
			ON CONFLICT (team_id, task) DO UPDATE SET diff = excluded.diff`, of.ID, t.ID, args.Diff)
	}
	recordOutcome(tx, of.ID, t, args.Outcome, args.Note)

	// The runner has the user's token, but this is no word of the user's.
	server := team.Server(of)
	switch args.Outcome {
	case wire.OutcomePassed:
		t.Stage = wire.StageReview
		t.skipStages(tx, of)
		save(tx, server, old, t)
	case wire.OutcomeMerged:
		t.failures = 0
		t.complete()
		save(tx, server, old, t)
	default:
		fallShort(tx, server, old, t, args)
	}
	return Get(tx, of.ID, t.ID)
}

func takesOutcome(stage wire.Stage, outcome wire.RoundOutcome) bool {
	switch outcome {
	case wire.OutcomePassed:
		return stage == wire.StageCheck
	case wire.OutcomeMerged:
		return stage == wire.StageMerge
	}
	return stage == wire.StageCheck || stage == wire.StageMerge
}

func isRepeat(t *Task, args wire.EvidenceArgs) bool {
	if t.Round != args.Round || len(t.Rounds) == 0 {
		return false
	}
	outcome := t.Rounds[len(t.Rounds)-1].Outcome
	passedEarlier := args.Outcome == wire.OutcomePassed && outcome == wire.OutcomeAccepted
	return outcome == args.Outcome || passedEarlier
}

// fallShort gives a task back after a conflict or a failed check, or fails it after too many.
func fallShort(tx *db.Tx, server *team.Actor, old, t *Task, args wire.EvidenceArgs) {
	why := whyBack[args.Outcome]
	t.failures++
	if t.failures < mostFailures {
		sendBack(tx, server, old, t, why, args.Note)
		return
	}
	t.Status = failed
	t.Stage = ""
	t.failures = 0
	save(tx, server, old, t)
	tellLeadOfFailure(tx, server, t, ": "+why+", the third setback in a row")
}

func checkEvidence(args wire.EvidenceArgs) error {
	if len(args.Diff) > wire.MaxDiff {
		return fault.New(fault.TooLarge, "diff is %d bytes; the limit is 512 KiB. Cut it, and say so in it.", len(args.Diff)).
			With("limit", wire.MaxDiff)
	}
	evidence := cmp.Or(args.Evidence, &wire.Evidence{})
	if len(evidence.Files) > wire.MaxEvidenceFiles {
		return fault.New(fault.TooMany, "evidence has at most %d files. Count the others in more_files.", wire.MaxEvidenceFiles)
	}
	if evidence.Files == nil {
		evidence.Files = []string{}
	}
	return cmp.Or(team.CheckText("note", args.Note), checkEvidenceSize(evidence))
}

func checkEvidenceSize(evidence *wire.Evidence) error {
	const most = 256 << 10
	if len(encodeEvidence(evidence)) > most {
		return fault.New(fault.TooLarge, "evidence is over 256 KiB. Send fewer files, and only the end of the output.")
	}
	return nil
}
