package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/terminal"
)

func init() {
	cmd := personCommand(&cobra.Command{
		Use:   "review [list | show ID | accept ID [NOTE] | reject ID NOTE]",
		Short: "List the tasks in review, show one with its diff, or judge it",
		Example: "  teamboard review\n  teamboard review show t3\n  teamboard review accept t3\n" +
			"  teamboard review reject t3 'Quote fields that hold a comma.'",
		ValidArgsFunction: completeFirst(taskIDs),
	}, review)
	cmd.Flags().Int("round", 0, "judge only if the task is still in this round, the one that you have read")
	register(groupPeople, cmd)
}

func review(p *person, words []string) error {
	if len(words) == 0 {
		return listReviews(p)
	}
	action, rest := strings.ToLower(words[0]), words[1:]
	switch {
	case action == "list" && len(rest) == 0:
		return listReviews(p)
	case action == "show" && len(rest) == 1:
		return showReview(p, rest[0])
	case (action == "accept" || action == "reject") && len(rest) > 0:
		return judge(p, wire.Verdict(action), rest[0], strings.Join(rest[1:], " "))
	case len(rest) == 0 && new(wire.TaskID).UnmarshalText([]byte(action)) == nil:
		return showReview(p, action)
	}
	return fmt.Errorf("usage: teamboard %s", p.cmd.Use)
}

func listReviews(p *person) error {
	list, err := allpages.Tasks(p.ctx, p.TaskList, wire.TaskListArgs{Status: wire.TaskInReview})
	if err != nil {
		return err
	}
	p.report(list)
	rows := [][]string{{"ID", "OWNER", "WAITS FOR", "ROUND", "CHECK", "SUBJECT"}}
	for _, t := range list.Tasks {
		rows = append(rows, []string{
			t.ID.String(), t.Owner, waitsFor(t), fmt.Sprint(t.Round), checkResult(t), cell(t.Subject),
		})
	}
	p.table(rows, "No task is in review.")
	return nil
}

func waitsFor(t wire.Task) string {
	if t.Stage == wire.StageReview {
		return t.Review
	}
	return "its " + string(t.Stage)
}

func checkResult(t wire.Task) string {
	switch {
	case t.Evidence == nil || t.Evidence.Check == nil:
		return ""
	case t.Evidence.Check.OK:
		return "passed"
	}
	return "failed"
}

func showReview(p *person, id string) error {
	var got wire.TaskDetails
	if err := p.call("task_get", toolArgs{"task_id": id, "diff": true}, &got); err != nil {
		return err
	}
	t := got.Task.Task
	p.showTask(t)
	if t.Evidence != nil && t.Evidence.Check != nil {
		p.showPart("The check "+checkResult(t)+". The end of its output", t.Evidence.Check.Output)
	}
	if got.Diff != "" {
		p.show("\n" + terminal.Text(strings.TrimSuffix(got.Diff, "\n")) + "\n")
	}
	if t.Stage == wire.StageReview {
		p.show("\n")
		p.say("To judge it: teamboard review accept %s --round %d, or teamboard review reject %[1]s NOTE", t.ID, t.Round)
	}
	return nil
}

// showRounds prints each submission of a task, and what came of it.
func (p *person) showRounds(t wire.Task) {
	for _, r := range t.Rounds {
		outcome := string(r.Outcome)
		switch {
		case r.Outcome == "":
			outcome = "submitted"
		case r.Verdict != "":
			outcome += ", reviewed by " + r.By
		}
		p.show("\n")
		p.say("Round %d, by %s: %s", r.Round, r.Owner, outcome)
		if r.Note != "" {
			p.show(terminal.Quote(r.Note))
		}
	}
	if t.Evidence != nil {
		p.showPart(fmt.Sprintf("Files on %s", t.Evidence.Branch), strings.Join(t.Evidence.Files, "\n"))
	}
}

func judge(p *person, verdict wire.Verdict, id, note string) error {
	if verdict == wire.VerdictReject && note == "" {
		return fmt.Errorf("say what the owner must change: teamboard review reject %s 'NOTE'", id)
	}
	args := toolArgs{"task_id": id, "verdict": verdict, "note": note}
	args["round"], _ = p.cmd.Flags().GetInt("round")
	var judged wire.TaskReviewed
	if err := p.call("task_review", args, &judged); err != nil {
		return err
	}
	switch t := judged.Task; {
	case verdict == wire.VerdictReject && t.Owner == "":
		p.say("Rejected %s. Its owner has gone, so anyone may claim it.", t.ID)
	case verdict == wire.VerdictReject:
		p.say("Sent %s back to %s.", t.ID, t.Owner)
	case t.Status == wire.TaskCompleted:
		p.say("Accepted %s. It is completed.", t.ID)
	default:
		p.say("Accepted %s. The runner merges it next.", t.ID)
	}
	return nil
}
