package demo

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// checkAndMerge does what the runner does with a task that is handed in, but with no repository.
func checkAndMerge(ctx context.Context, operator *client.Client) error {
	// The pause is also how long a check seems to take.
	tick := time.NewTicker(usualBeat / 6)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		listed, err := operator.TaskList(ctx, wire.TaskListArgs{Status: wire.TaskInReview, IncludeChildren: true})
		if err != nil {
			return err
		}
		for _, task := range listed.Tasks {
			if task.Stage == wire.StageReview {
				continue
			}
			_, err = operator.Evidence(ctx, findings(&task))
			// A conflict means that the user has changed the task meanwhile.
			if err != nil && !client.Refused(err, wire.CodeVersionConflict, wire.CodeTeamPaused) {
				return err
			}
		}
	}
}

// findings are what the script has for a task's present stage.
func findings(task *wire.Task) wire.EvidenceArgs {
	args := wire.EvidenceArgs{TaskID: task.ID, Round: task.Round, Outcome: wire.OutcomeMerged}
	if task.Stage == wire.StageMerge {
		return args
	}
	j := jobFor(task)
	args.Outcome = wire.OutcomePassed
	args.Diff = j.diff
	args.Evidence = &wire.Evidence{
		Branch: fmt.Sprintf("teamboard/%s-%s", teamName, task.ID),
		Commit: fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, task.ID, task.Round))),
		Files:  j.files,
		Check:  &wire.CheckResult{OK: true, Output: passedCheck},
	}
	if j.firstCheck != "" && task.Round == 1 {
		args.Outcome = wire.OutcomeFailed
		args.Note = "The check failed. Mend it, and complete the task again."
		args.Evidence.Check = &wire.CheckResult{Output: j.firstCheck}
	}
	return args
}
