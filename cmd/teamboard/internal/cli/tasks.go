package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/teamboard/teamboard/internal/terminal"
)

var taskStatuses = []string{"pending", "in_progress", "completed", "failed", "cancelled"}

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

type taskView struct {
	ID, Subject, Description, Status, Owner string
	BlockedBy                               []string `json:"blocked_by"`
	ParentID                                string   `json:"parent_id"`
	Inputs, Stale                           []string
	Note                                    string  `json:"technical_note"`
	Current                                 float64 `json:"progress_current"`
	Total                                   float64 `json:"progress_total"`
}

var taskHeading = []string{"ID", "STATUS", "OWNER", "PROGRESS", "PARENT", "BLOCKED BY", "STALE", "SUBJECT"}

func (t taskView) row() []string {
	progress := ""
	if t.Total > 0 {
		progress = fmt.Sprintf("%.f/%.f", t.Current, t.Total)
	}
	return []string{t.ID, t.Status, t.Owner, progress, t.ParentID,
		cell(strings.Join(t.BlockedBy, ",")), cell(strings.Join(t.Stale, ",")), cell(t.Subject)}
}

func listTasks(p *person) error {
	args := p.flagArgs("status")
	args["include_children"], args["mine_only"] = true, p.flagIsOn("mine")
	var list struct{ Tasks []taskView }
	if err := p.list("task_list", "tasks", args, &list); err != nil {
		return err
	}
	rows := [][]string{taskHeading}
	for _, task := range list.Tasks {
		rows = append(rows, task.row())
	}
	p.table(rows, "No tasks.")
	return nil
}

func showTask(p *person, id string) error {
	var got struct{ Task taskView }
	if err := p.call("task_get", toolArgs{"task_id": id}, &got); err != nil {
		return err
	}
	task := got.Task
	p.table([][]string{taskHeading, task.row()}, "")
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
