package text

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// TaskRow shows a task in a list.
var TaskRow = paging.Row[wire.Task]{
	JSONSize: func(t wire.Task) int {
		texts := len(t.Subject) + len(t.Description) + len(t.Note)
		keys := len(strings.Join(t.Inputs, "")) + len(strings.Join(t.ContextKeys, ""))
		return 320 + texts + keys + 8*len(t.BlockedBy) + len(strings.Join(t.Paths, "")) + evidenceSize(t.Evidence)
	},
	Text: func(t wire.Task) string { return "- " + taskHeading(t) + prose.Glimpse(t.Subject, 2*glimpse) },
}

func taskHeading(t wire.Task) string {
	parts := []string{fmt.Sprintf("%s %s", t.ID, t.Status)}
	if t.Owner != "" {
		parts = append(parts, "owner "+prose.Name(t.Owner))
	}
	switch {
	case t.Stage == wire.StageCheck || t.Stage == wire.StageMerge:
		parts = append(parts, "awaits its "+string(t.Stage))
	case t.Status.IsOpen() && t.Review != wire.ReviewNone && t.Review != "":
		parts = append(parts, "review by "+prose.Name(t.Review))
	}
	if t.ProgressTotal > 0 || t.ProgressCurrent > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d", t.ProgressCurrent, t.ProgressTotal))
	}
	if t.Blocked {
		parts = append(parts, "blocked by "+prose.List(t.BlockedBy, 10))
	}
	if t.ParentID != 0 {
		parts = append(parts, "part of "+t.ParentID.String())
	}
	if t.HasSubtasks {
		parts = append(parts, "has subtasks")
	}
	if len(t.Stale) > 0 {
		parts = append(parts, "stale inputs: "+prose.List(prose.Names(t.Stale), 2))
	}
	return strings.Join(parts, "; ") + "\n"
}

// titled sets off what a user wrote under a title, or is "" for no text.
func titled(title, text string) string {
	if text == "" {
		return ""
	}
	return title + ":\n" + prose.Wrap(text)
}

// WholeTask writes all of a task but its evidence, and of its rounds only why it last came back.
func WholeTask(t wire.Task) string {
	return taskBody(t) + setback(t)
}

func taskBody(t wire.Task) string {
	return "Task " + taskHeading(t) +
		titled("Subject", t.Subject) +
		titled("Description", t.Description) +
		titled("Last note", t.Note) +
		titled("Paths", strings.Join(t.Paths, "\n")) +
		titled("Inputs (keys)", strings.Join(t.Inputs, "\n")) +
		titled("Read these keys first", strings.Join(t.ContextKeys, "\n"))
}

// TaskCreated writes the result of task_create.
func TaskCreated(p *Page, _ wire.TaskCreateArgs, r *wire.TaskCreated) { p.add(TaskRow.Text(r.Task)) }

// TasksCreated writes the result of task_create_batch.
func TasksCreated(p *Page, _ wire.TaskCreateBatchArgs, r *wire.TasksCreated) {
	p.rest = "task_list shows them all"
	p.line("Created %s to %s, in the order given.", r.Tasks[0].ID, r.Tasks[len(r.Tasks)-1].ID)
	p.add(rows(r.Tasks, TaskRow))
	p.end(`Members take them up by themselves. To sleep until they are done, call safe_wait(tasks: %s, match: "all").`,
		toWaitFor(r.Tasks))
}

// toWaitFor lists a plan's tasks, so that the wait brings all their notes. Of a large
// plan it lists only those that block no other: when they are done, all are.
func toWaitFor(tasks []wire.Task) string {
	const most = 30
	leftOut := map[wire.TaskID]bool{}
	for _, t := range tasks {
		for _, blocker := range t.BlockedBy {
			leftOut[blocker] = len(tasks) > most
		}
	}
	var ids []string
	for _, t := range tasks {
		if !leftOut[t.ID] {
			ids = append(ids, strconv.Quote(t.ID.String()))
		}
	}
	if len(ids) > most {
		return "[their ids]"
	}
	return "[" + strings.Join(ids, ", ") + "]"
}

// TaskList writes the result of task_list.
func TaskList(p *Page, _ wire.TaskListArgs, r *wire.TaskList) {
	list(p, r.Tasks, TaskRow, "No tasks.", r.NextPage)
}

// TaskDetails writes the result of task_get.
func TaskDetails(p *Page, args wire.TaskGetArgs, r *wire.TaskDetails) {
	subtasks := rows(r.Task.Children, TaskRow)
	p.room.Take(len(subtasks))
	p.longText(taskBody(r.Task.Task)+rounds(r.Task.Task)+diffOf(args, r), args.Page)
	if subtasks != "" {
		p.add("Subtasks:\n" + subtasks)
	}
}
