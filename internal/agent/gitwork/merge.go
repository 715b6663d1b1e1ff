package gitwork

import (
	"context"
	"errors"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/retry"
)

// checked is a merge, and what has been seen of it.
type checked struct {
	merge    *git.Merge
	evidence *wire.Evidence
	diff     string
}

// serveTask checks a task that has been submitted, or merges one that has been accepted.
func (w *workplace) serveTask(ctx context.Context, task wire.Task, now view) error {
	accepted := task.Stage == wire.StageMerge
	if accepted {
		if err := w.team.CheckBranch(ctx); err != nil {
			return err
		}
	}
	result := w.passed[task.ID]
	holds := accepted && result != nil && result.merge.Round == task.Round && result.merge.Base == w.team.Tip()
	if !holds {
		err := w.unlessStopped(ctx, task, func(ctx context.Context) (err error) {
			result, err = w.check(ctx, task)
			return err
		})
		if refusal, ok := errors.AsType[*git.Refusal](err); ok {
			return w.refuse(ctx, task, refusal)
		}
		if err != nil {
			return err
		}
	}

	report := wire.EvidenceArgs{TaskID: task.ID, Round: task.Round, Evidence: result.evidence, Diff: result.diff}
	if check := result.evidence.Check; check != nil && !check.OK {
		report.Outcome = wire.OutcomeFailed
		report.Note = failedNote(w.project.Check(), w.branch, check.Output)
		return w.sendBack(ctx, report)
	}
	w.passed[task.ID] = result
	if !accepted {
		report.Outcome = wire.OutcomePassed
		return w.report(ctx, report)
	}
	if err := w.team.Advance(ctx, result.merge, w.confirm); err != nil {
		return err
	}
	w.showLead(ctx, now.status)
	w.wake()
	return nil
}

// check merges a task's work with the team's branch, and runs the check on the result.
func (w *workplace) check(ctx context.Context, task wire.Task) (*checked, error) {
	// The list that the task came from may have its note cut short.
	whole, err := w.server.task(ctx, task.ID)
	if err != nil {
		return nil, err
	}
	merge, err := w.team.Merge(ctx, git.Task{
		ID:       task.ID.String(),
		Round:    task.Round,
		Accepted: task.Stage == wire.StageMerge,
		Owner:    task.Owner,
		Subject:  whole.Subject,
		Note:     whole.Note,
	})
	if err != nil {
		return nil, err
	}
	result, err := w.describe(ctx, merge)
	hasCheck := len(w.project.settings.Check) > 0
	// Staging is also what finds a submodule's commit that no other member could fetch.
	if err != nil || !hasCheck && !w.project.Repo.HasSubmodules() {
		return result, err
	}
	dir, err := w.team.Stage(ctx, merge)
	if err != nil {
		return nil, err
	}
	if !hasCheck {
		return result, nil
	}
	w.log.Info("checking", "task", task.ID, "commit", merge.Commit)
	ended, err := w.project.run(ctx, w.project.settings.Check, dir, w.server.client.Token)
	if err != nil {
		return nil, err
	}
	result.evidence.Check = &wire.CheckResult{OK: ended.failure == "", Output: ended.String()}
	return result, nil
}

func (w *workplace) describe(ctx context.Context, merge *git.Merge) (*checked, error) {
	files, err := w.team.Files(ctx, merge)
	if err != nil {
		return nil, err
	}
	diff, err := w.team.Diff(ctx, merge, wire.MaxDiff)
	return &checked{merge: merge, evidence: evidence(merge.Branch, merge.Commit, files), diff: diff}, err
}

// longestPath keeps the list of files within the server's limit on evidence.
const longestPath = 500

func evidence(branch, commit string, files []string) *wire.Evidence {
	shown := make([]string, min(len(files), wire.MaxEvidenceFiles))
	for i := range shown {
		shown[i] = endOf(files[i], longestPath)
	}
	return &wire.Evidence{Branch: branch, Commit: commit, Files: shown, MoreFiles: len(files) - len(shown)}
}

func (w *workplace) refuse(ctx context.Context, task wire.Task, refusal *git.Refusal) error {
	report := wire.EvidenceArgs{TaskID: task.ID, Round: task.Round}
	report.Evidence = evidence(refusal.Branch, refusal.Commit, refusal.Conflicts)
	if len(refusal.Conflicts) > 0 {
		report.Outcome = wire.OutcomeConflict
		report.Note = conflictNote(refusal, w.branch)
		return w.sendBack(ctx, report)
	}
	// The owner's files stay as they are, since they have something that no commit holds.
	report.Outcome = wire.OutcomeFailed
	report.Note = endOf(refusal.Why, wire.MaxCheckOutput)
	return w.report(ctx, report)
}

// sendBack gives a task back to its owner. The files come first, since the report is what prompts the owner.
func (w *workplace) sendBack(ctx context.Context, report wire.EvidenceArgs) error {
	if err := w.team.CatchUp(ctx, report.TaskID.String()); err != nil {
		return err
	}
	return w.report(ctx, report)
}

// report tells the server an outcome. It is no error if the task has moved on meanwhile.
func (w *workplace) report(ctx context.Context, report wire.EvidenceArgs) error {
	err := w.server.report(ctx, report)
	if err == nil {
		w.log.Info(string(report.Outcome), "task", report.TaskID, "round", report.Round)
		return nil
	}
	if !retry.IsUseless(err) {
		return err
	}
	task, readErr := w.server.task(ctx, report.TaskID)
	if readErr == nil && (task.Status != wire.TaskInReview || task.Round != report.Round) {
		return nil
	}
	return err
}

// confirm completes the task whose work the team's branch has just moved to, and reports whether it is completed.
func (w *workplace) confirm(ctx context.Context, merge *git.Merge) (bool, error) {
	report := wire.EvidenceArgs{Round: merge.Round, Outcome: wire.OutcomeMerged}
	if err := report.TaskID.UnmarshalText([]byte(merge.Task)); err != nil {
		return false, err
	}
	result := w.passed[report.TaskID]
	if result == nil { // an earlier runner checked it
		var err error
		result, err = w.describeAgain(ctx, report.TaskID, merge)
		if err != nil {
			return false, err
		}
	}
	report.Evidence = result.evidence
	report.Diff = result.diff

	err := w.server.report(ctx, report)
	if err == nil {
		w.log.Info("merged", "task", report.TaskID, "commit", merge.Commit)
		return true, nil
	}
	if !retry.IsUseless(err) {
		return false, err
	}
	task, err := w.server.task(ctx, report.TaskID)
	return task.Status == wire.TaskCompleted && task.Round == merge.Round, err
}

// describeAgain is describe for a merge that has passed, with the check that the task last had.
func (w *workplace) describeAgain(ctx context.Context, id wire.TaskID, merge *git.Merge) (*checked, error) {
	task, err := w.server.task(ctx, id)
	if err != nil {
		return nil, err
	}
	result, err := w.describe(ctx, merge)
	if err == nil && task.Evidence != nil {
		result.evidence.Check = task.Evidence.Check
	}
	return result, err
}
