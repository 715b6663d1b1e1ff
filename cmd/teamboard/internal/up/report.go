package up

import (
	"context"
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/internal/terminal"
)

// report removes a finished team's worktrees, and says what it has made.
func (s *session) report(ctx context.Context) error {
	status, err := s.client.TeamStatus(ctx, wire.TeamStatusArgs{})
	if err != nil {
		return err
	}
	if status.Finished == nil {
		return fmt.Errorf("the team was given more to do just as it finished. To go on: %s", s.goOnCommand())
	}
	if err := s.project.Repo.RemoveWorktrees(ctx, status.Name); err != nil {
		s.log.Warn("cannot remove the worktrees", "error", err)
	}
	summary, err := s.project.Repo.Summary(ctx, status.Name)
	if err != nil {
		return err
	}
	check, err := s.checkResult(ctx, summary)
	if err != nil {
		return err
	}

	branch := summary.Branch + ": no changes"
	if summary.Commits > 0 {
		branch = fmt.Sprintf("%s: %s, %s", summary.Branch, prose.Count(summary.Commits, "commit"), summary.Changes)
	}
	spent := cost(status)
	if tokens := status.Usage.Tokens(); tokens > 0 {
		spent += fmt.Sprintf(" (%d tokens)", tokens)
	}
	facts := [][2]string{
		{"Branch", branch},
		{"Tasks", taskCounts(status)},
		{"Check", check},
		{"Time", duration(s.saved.Worked)},
		{"Cost", spent},
	}
	if len(summary.Unmerged) > 0 {
		facts = append(facts, [2]string{"Not merged", strings.Join(summary.Unmerged, ", ")})
	}

	text := "\n" + s.screen.paint(green, "Finished.") + " The lead says:\n" + terminal.Quote(status.Finished.Summary) +
		"\n" + s.screen.facts(facts)
	if summary.Commits > 0 {
		text += "\n" + s.screen.facts([][2]string{
			{"To look", "git diff " + terminal.ShellWord("HEAD..."+summary.Branch)},
			{"To merge", "git merge " + terminal.ShellWord(summary.Branch)},
		})
	}
	s.screen.print(text)
	return nil
}

func taskCounts(status *wire.TeamStatus) string {
	text := fmt.Sprintf("%d merged", status.Tasks[wire.TaskCompleted])
	for _, other := range []wire.TaskStatus{wire.TaskFailed, wire.TaskCancelled} {
		if n := status.Tasks[other]; n > 0 {
			text += fmt.Sprintf(", %d %s", n, other)
		}
	}
	return text
}

// checkResult goes by the evidence for the branch's last commit, and not by today's flags.
func (s *session) checkResult(ctx context.Context, summary git.Summary) (string, error) {
	tasks, err := listTasks(ctx, s.client)
	if err != nil {
		return "", err
	}
	for _, task := range tasks {
		evidence := task.Evidence
		if evidence != nil && evidence.Commit == summary.Tip && evidence.Check != nil && evidence.Check.OK {
			return strings.TrimSpace(fmt.Sprintf("%s passed on %.12s", s.project.Check(), summary.Tip)), nil
		}
	}
	return "none has run", nil
}
