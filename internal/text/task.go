package text

import (
	"fmt"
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
		return 300 + texts + keys + 8*len(t.BlockedBy)
	},
	Text: func(t wire.Task) string { return "- " + taskHeading(t) + prose.Glimpse(t.Subject, 2*glimpse) },
}

func taskHeading(t wire.Task) string {
	parts := []string{fmt.Sprintf("%s %s", t.ID, t.Status)}
	if t.Owner != "" {
		parts = append(parts, "owner "+prose.Name(t.Owner))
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

func wholeTask(t wire.Task) string {
	return "Task " + taskHeading(t) +
		titled("Subject", t.Subject) +
		titled("Description", t.Description) +
		titled("Note", t.Note) +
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
}

// TaskUpdated writes the result of task_update.
func TaskUpdated(p *Page, _ wire.TaskUpdateArgs, r *wire.TaskUpdated) { p.add(TaskRow.Text(r.Task)) }

// TaskList writes the result of task_list.
func TaskList(p *Page, _ wire.TaskListArgs, r *wire.TaskList) {
	list(p, r.Tasks, TaskRow, "No tasks.", r.NextPage)
}

// TaskDetails writes the result of task_get.
func TaskDetails(p *Page, args wire.TaskGetArgs, r *wire.TaskDetails) {
	subtasks := rows(r.Task.Children, TaskRow)
	p.room.Take(len(subtasks))
	p.longText(wholeTask(r.Task.Task), args.Page)
	if subtasks != "" {
		p.add("Subtasks:\n" + subtasks)
	}
}

// TaskClaimed writes the result of task_claim.
func TaskClaimed(p *Page, _ wire.TaskClaimArgs, r *wire.TaskClaimed) {
	if r.Task == nil {
		p.line("No task was claimed. With watch: true, task_claim sleeps until one is ready.")
		return
	}
	p.rest = "task_get has all of it"
	p.add(wholeTask(*r.Task))
	p.end(`It is yours. When it is done, call task_update(task_id: %q, status: "completed").`, r.Task.ID)
}
