package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

var taskStatuses = wire.TaskPending.Choices()

func init() {
	cmd := personCommand(&cobra.Command{
		Use:               "tasks [ID]",
		Short:             "List the tasks, or show one in full",
		Long:              "List the tasks, or show one in full. To add one: teamboard call task_create subject='…'",
		Args:              takesArgs(0, 1),
		ValidArgsFunction: completeFirst(taskIDs),
	}, func(p *person, words []string) error {
		if len(words) == 1 {
			return showTask(p, words[0])
		}
		return listTasks(p)
	})
	cmd.Flags().String("status", "", "only tasks that are "+strings.Join(taskStatuses, ", "))
	cmd.Flags().Bool("mine", false, "only this member's tasks")
	completeFlag(cmd, "status", completeChoices(taskStatuses...))
	register(groupPeople, cmd)
}

var taskHeading = []string{"ID", "STATUS", "OWNER", "PROGRESS", "PARENT", "BLOCKED BY", "STALE", "TOKENS", "COST", "SUBJECT"}

func taskRow(t wire.Task) []string {
	var progress string
	if t.ProgressTotal > 0 {
		progress = fmt.Sprintf("%d/%d", t.ProgressCurrent, t.ProgressTotal)
	}
	var blockers []string
	for _, id := range t.BlockedBy {
		blockers = append(blockers, id.String())
	}
	tokens, cost := usageCells(t.Usage)
	return []string{
		t.ID.String(), string(t.Status), t.Owner, progress, taskCell(t.ParentID),
		cell(strings.Join(blockers, ",")), cell(strings.Join(t.Stale, ",")), tokens, cost, cell(t.Subject),
	}
}

func listTasks(p *person) error {
	args := wire.TaskListArgs{
		Status:          wire.TaskStatus(p.flagText("status")),
		MineOnly:        p.flagIsOn("mine"),
		IncludeChildren: true,
	}
	list, err := allpages.Tasks(p.ctx, p.TaskList, args)
	if err != nil {
		return err
	}
	p.report(list)
	rows := [][]string{taskHeading}
	for _, task := range list.Tasks {
		rows = append(rows, taskRow(task))
	}
	p.table(rows, "No tasks.")
	return nil
}

func showTask(p *person, id string) error {
	var got wire.TaskDetails
	if err := p.call("task_get", toolArgs{"task_id": id}, &got); err != nil {
		return err
	}
	p.showTask(got.Task.Task)
	return nil
}

func (p *person) showTask(task wire.Task) {
	p.table([][]string{taskHeading, taskRow(task)}, "")
	// The table has a short subject whole.
	if cell(task.Subject) != task.Subject {
		p.showPart("Subject", task.Subject)
	}
	p.showPart("Description", task.Description)
	p.showPart("Paths", strings.Join(task.Paths, "\n"))
	p.showPart("Inputs", strings.Join(task.Inputs, "\n"))
	p.showPart("Note", task.Note)
	p.showRounds(task)
}
