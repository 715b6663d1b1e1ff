package text

import (
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/prose"
)

func evidenceSize(e *wire.Evidence) int {
	if e == nil {
		return 0
	}
	size := 200 + len(strings.Join(e.Files, `","`))
	if e.Check != nil {
		size += len(e.Check.Output)
	}
	return size
}

func roundLines(r wire.Round) string {
	line := fmt.Sprintf("Round %d, by %s: ", r.Round, prose.Name(r.Owner))
	switch r.Outcome {
	case "":
		line += "submitted"
	case wire.OutcomePassed:
		line += "the check has passed"
	case wire.OutcomeFailed:
		line += "the check has failed"
	case wire.OutcomeAccepted, wire.OutcomeRejected:
		line += fmt.Sprintf("%s by %s", r.Outcome, prose.Name(r.By))
	default:
		line += string(r.Outcome)
	}
	return line + "\n" + prose.Wrap(r.Note)
}

// setback writes the last round of a task that has come back from review, or else "".
func setback(t wire.Task) string {
	if len(t.Rounds) == 0 || t.Status == wire.TaskInReview {
		return ""
	}
	return roundLines(t.Rounds[len(t.Rounds)-1])
}

// rounds writes a task's rounds, and the evidence of the last.
func rounds(t wire.Task) string {
	var lines strings.Builder
	for _, r := range t.Rounds {
		lines.WriteString(roundLines(r))
	}
	e := t.Evidence
	if e == nil {
		return lines.String()
	}
	fmt.Fprintf(&lines, "Branch %s, at commit %s\n", prose.Name(e.Branch), prose.Name(e.Commit))
	lines.WriteString(titled("Files", strings.Join(e.Files, "\n")))
	if e.MoreFiles > 0 {
		fmt.Fprintf(&lines, "(and %s)\n", prose.Count(e.MoreFiles, "more file"))
	}
	if e.Check != nil {
		lines.WriteString(titled("The end of the check's output", e.Check.Output))
	}
	return lines.String()
}

func diffOf(args wire.TaskGetArgs, r *wire.TaskDetails) string {
	if args.Diff && r.Diff == "" {
		return "It has no diff.\n"
	}
	return titled("Diff", r.Diff)
}
