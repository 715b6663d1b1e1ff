package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/terminal"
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
	args := p.flagArgs("status")
	args["include_children"] = true
	args["mine_only"] = p.flagIsOn("mine")
	var list wire.TaskList
	if err := p.list("task_list", "tasks", args, &list); err != nil {
		return err
	}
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
	task := got.Task.Task
	p.table([][]string{taskHeading, taskRow(task)}, "")
	if cell(task.Subject) == task.Subject {
		task.Subject = "" // the table has it whole
	}
	for _, part := range [][2]string{
		{"Subject", task.Subject}, {"Description", task.Description},
		{"Inputs", strings.Join(task.Inputs, "\n")}, {"Note", task.Note},
	} {
		if part[1] != "" {
			p.show("\n" + part[0] + ":\n" + terminal.Quote(part[1]))
		}
	}
	return nil
}
