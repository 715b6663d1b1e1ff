package api

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

func taskHeading(t *task.Task) string {
	parts := []string{t.ID.String() + " " + t.Status}
	add := func(present bool, format string, values ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, values...))
		}
	}
	add(t.Owner != "", "owner %s", prose.Name(t.Owner))
	add(t.ProgressTotal > 0 || t.ProgressCurrent > 0, "%d/%d", t.ProgressCurrent, t.ProgressTotal)
	add(t.Blocked, "blocked by %s", prose.List(t.BlockedBy, 10))
	add(t.ParentID != 0, "part of %s", t.ParentID)
	add(t.HasSubtasks, "has subtasks")
	add(len(t.Stale) > 0, "stale inputs: %s", prose.List(prose.Names(t.Stale), 2))
	return strings.Join(parts, "; ") + "\n"
}

var taskShape = shape[*task.Task]{
	size: func(t *task.Task) int {
		return 300 + len(t.Subject) + len(t.Description) + len(t.Note) + 8*len(t.BlockedBy) + len(strings.Join(t.Inputs, "")) + len(strings.Join(t.ContextKeys, ""))
	},
	text: func(t *task.Task, _ int) string { return "- " + taskHeading(t) + prose.Glimpse(t.Subject, 2*glimpse) },
}

// taskText is all of a task, for a model.
func taskText(t *task.Task) string {
	text := "Task " + taskHeading(t)
	for _, part := range [][2]string{
		{"Subject", t.Subject}, {"Description", t.Description}, {"Note", t.Note},
		{"Inputs (keys)", strings.Join(t.Inputs, "\n")}, {"Read these keys first", strings.Join(t.ContextKeys, "\n")},
	} {
		if part[1] != "" {
			text += part[0] + ":\n" + prose.Wrap(part[1])
		}
	}
	return text
}

type oneTask struct {
	Task *task.Task `json:"task"`
}

func (r oneTask) write(p *page) { p.add(taskShape.text(r.Task, 0)) }

var _ = define(about{
	name: "task_create", who: participants, effect: writes,
	description: "Create a task. A member creates subtasks only, with parent_id.",
}, func(c *call, tx *db.Tx, draft task.Draft) (oneTask, error) {
	r, err := c.createTasks(tx, []task.BatchEntry{{Draft: draft}})
	if err != nil {
		return oneTask{}, err
	}
	return oneTask{r.Tasks[0]}, nil
})

type batchArguments struct {
	Tasks []task.BatchEntry `json:"tasks" required:"true" doc:"At most 500. blocked_by and parent_id may be #N (a position, from 0) or another entry's id."`
}

type tasksCreated struct {
	Tasks []*task.Task `json:"tasks"`
}

func (r tasksCreated) write(p *page) {
	p.rest = "task_list shows them all"
	p.line("Created %s to %s, in the order given.", r.Tasks[0].ID, r.Tasks[len(r.Tasks)-1].ID)
	for _, t := range r.Tasks {
		p.add(taskShape.text(t, 0))
	}
}

func (c *call) createTasks(tx *db.Tx, entries []task.BatchEntry) (tasksCreated, error) {
	tasks, err := task.Create(tx, c.actor, entries)
	if err != nil || len(tasks) == 0 {
		return tasksCreated{}, cmp.Or(err, error(fault.Invalid("tasks is empty. Give at least one, with a subject.")))
	}
	task.Settle(tx, c.actor.Team)
	return tasksCreated{tasks}, nil
}

var _ = define(about{
	name: "task_create_batch", who: leads, effect: writes,
	description: "Create a whole plan of tasks with their dependencies, all or none.",
}, func(c *call, tx *db.Tx, a batchArguments) (tasksCreated, error) {
	return c.createTasks(tx, a.Tasks)
})

var _ = define(about{
	name: "task_update", who: participants, effect: writes,
	description: "Update your task: its progress, a note, status completed or failed when it ends, or a handoff. The lead may change any task.",
}, func(c *call, tx *db.Tx, change task.Change) (oneTask, error) {
	t, err := task.Update(tx, c.actor, change)
	if err != nil {
		return oneTask{}, err
	}
	task.Settle(tx, c.actor.Team)
	if cmp.Or(change.Owner, change.HandoffTo) != "" && t.Owner != "" {
		if owner, err := team.FindMember(tx, c.team, t.Owner); err == nil && owner.Settled() != "" {
			c.warn("The new owner, %s, is %s: it may never start this.", prose.Name(owner.Name), owner.Settled())
		}
	}
	return oneTask{t}, nil
})

type listTasksArguments struct {
	Parent   task.ID `json:"parent_id" doc:"Only its subtasks."`
	Children bool    `json:"include_children" doc:"Subtasks at any depth too."`
	Mine     bool    `json:"mine_only"`
	Status   string  `json:"status" enum:"pending,in_progress,completed,failed,cancelled"`
	pageArguments
}

type taskList struct {
	Tasks    []*task.Task `json:"tasks"`
	NextPage string       `json:"next_page,omitempty"`

	text string
}

func (r taskList) write(p *page) {
	p.add(cmp.Or(r.text, "No tasks.\n"))
	p.next(r.NextPage)
}

var _ = define(about{
	name: "task_list", who: anyone,
	description: "List tasks, oldest first: the top-level ones, or with mine_only or status those at any depth.",
}, func(c *call, tx *db.Tx, a listTasksArguments) (r taskList, err error) {
	after, err := c.pageNumber(a.Page)
	if err == nil && a.Parent != 0 {
		_, _, err = task.Outcome(tx, c.team, a.Parent)
	}
	if err != nil {
		return r, err
	}
	limit := c.limit(a.Limit)
	q := task.Query{Parent: a.Parent, Deep: a.Children || a.Parent == 0 && (a.Mine || a.Status != ""), Status: a.Status, After: task.ID(after), Limit: limit + 1}
	if a.Mine {
		q.Owner = cmp.Or(c.actor.ID, -1) // a viewer owns none
	}
	tasks := fill(c, task.List(tx, c.team, q), limit, taskShape)
	return taskList{tasks.items, tasks.nextPage(c, func(t *task.Task) any { return int64(t.ID) }), tasks.text}, nil
})

type getTaskArguments struct {
	ID       task.ID `json:"task_id" required:"true"`
	Children bool    `json:"include_children" doc:"Its subtasks too."`
	Page     string  `json:"page" doc:"For the rest of a long one."`
}

type taskWithChildren struct {
	task.Task
	Children []*task.Task `json:"children,omitzero"`
}

type taskDetails struct {
	Task taskWithChildren `json:"task"`

	text, nextPage string
}

func (r taskDetails) write(p *page) {
	p.add(r.text)
	p.next(r.nextPage)
}

var _ = define(about{
	name: "task_get", who: anyone,
	description: "Show one task in full.",
}, func(c *call, tx *db.Tx, a getTaskArguments) (r taskDetails, err error) {
	firstLine, malformed := c.pageNumber(a.Page)
	t, err := task.Get(tx, c.team, a.ID)
	if err := cmp.Or(malformed, err); err != nil {
		return r, err
	}
	r.Task.Task = *t
	var children listing[*task.Task]
	if a.Children {
		c.within(2, func() {
			children = fill(c, task.List(tx, c.team, task.Query{Parent: t.ID, Deep: true, Limit: mostLimit + 1}), mostLimit, taskShape)
		})
		if r.Task.Children = children.items; children.more {
			c.warn("It has more subtasks: task_list(parent_id: %q, include_children: true) pages through them.", t.ID)
		}
	}
	if c.Text {
		if r.text, r.nextPage = c.pageOfLines(taskText(t), int(firstLine)); children.text != "" {
			r.text += "Subtasks:\n" + children.text
		}
	}
	return r, nil
})

type claimArguments struct {
	ID task.ID `json:"task_id" doc:"Default: the oldest ready one that is yours or nobody's."`
	watchArguments
}

type taskClaimed oneTask

func (r taskClaimed) write(p *page) {
	if r.Task == nil {
		p.line("No task was claimed. With watch: true, task_claim sleeps until one is ready.")
		return
	}
	p.rest = "task_get has all of it"
	p.add(taskText(r.Task))
	p.end(`It is yours. When it is done, call task_update(task_id: %q, status: "completed").`, r.Task.ID)
}

var _ = definePlanned(about{
	name: "task_claim", who: participants, effect: writes,
	description: "Take a ready task and start it. Exactly one claimer wins. With watch, sleep until one is ready.",
}, func(c *call, a claimArguments) (plan[taskClaimed], error) {
	w := a.when(&wait{
		awaited: "a task to claim",
		// A task becomes ready by a change to itself or to a blocker, neither of which is then in progress.
		wants: func(change *watch.Change) bool {
			return change.Topic() == watch.Task && (change.Detail != task.InProgress || a.ID != 0)
		},
		met: func(tx *db.Tx) (bool, error) {
			id, err := task.Claimable(tx, c.actor, a.ID)
			if fault.Is(err, fault.TaskBlocked) {
				err = nil
			}
			return id != 0, err
		},
	})
	if w != nil && a.ID != 0 {
		w.awaited = "task " + a.ID.String() + " to be ready"
	}
	return plan[taskClaimed]{w, func(tx *db.Tx) (r taskClaimed, err error) {
		if c.acts() {
			r.Task, err = task.Claim(tx, c.actor, a.ID)
			task.Settle(tx, c.actor.Team)
		}
		return r, err
	}}, nil
})
