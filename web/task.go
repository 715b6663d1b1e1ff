package web

import (
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

// taskForm is the fields of a task that is edited, or with no id of a new one.
type taskForm struct {
	*visit
	*task.Task
}

// OwnerHasLeft reports whether the task's owner is none of the members to choose from.
func (f taskForm) OwnerHasLeft() bool {
	isOwner := func(m *team.Standing) bool { return m.Name == f.Owner }
	return f.Owner != "" && !slices.ContainsFunc(f.Team.Members, isOwner)
}

type taskDetails struct {
	*task.Task
	Form           taskForm
	Keys           []input
	Blockers       []*task.Brief
	Dependents     []*task.Brief
	MoreDependents bool
	Subtasks       []taskCard
	MoreSubtasks   bool
	Graph          *graph
	Changes        *changes
}

// input is a key that a task rests on.
type input struct {
	Key string
	// Changes leads to all that has changed in it under the task, if anything has.
	Changes string
}

var taskPage = &page{template: "task", tab: "tasks", load: loadTask}

func loadTask(v *visit, tx *db.Tx) (any, error) {
	t, err := v.namedTask(tx)
	if err != nil {
		return nil, err
	}
	t.Usage = usage.OfTask(tx, v.Team.ID, t.ID)
	v.Title = "Task " + t.ID.String()
	d := taskDetails{
		Task:     t,
		Form:     taskForm{visit: v, Task: t},
		Keys:     v.readInputs(tx, t),
		Blockers: task.Blockers(tx, v.Team.ID, t.ID),
		Graph:    v.readGraph(tx, t.ID),
		Changes:  v.readChanges(tx, t, timeToColourPage),
	}
	d.Dependents, d.MoreDependents = firstOf(task.Dependents(tx, v.Team.ID, t.ID, cardsPerPage+1), cardsPerPage)
	subtasks := slices.Collect(task.List(tx, v.Team.ID, task.Query{Parent: t.ID, Limit: cardsPerPage + 1}))
	subtasks, d.MoreSubtasks = firstOf(subtasks, cardsPerPage)
	d.Subtasks = v.cards(tx, subtasks)
	return d, nil
}

// namedTask returns the task that the URL names.
func (v *visit) namedTask(tx *db.Tx) (*task.Task, error) {
	var id wire.TaskID
	_ = id.UnmarshalText([]byte(api.PathValue(v.request, "id"))) // there is no task 0
	t, err := task.Get(tx, v.Team.ID, id)
	if err != nil {
		return nil, fault.New(fault.NotFound, "This team has no such task.")
	}
	return t, nil
}

func (v *visit) readInputs(tx *db.Tx, t *task.Task) []input {
	var inputs []input
	for _, key := range t.Inputs {
		in := input{Key: key}
		if slices.Contains(t.Stale, key) {
			in.Changes = v.KeyLink(key, "view", asChanges)
			if used, known := task.UsedVersion(tx, v.Team.ID, t.ID, key); known {
				in.Changes = v.KeyLink(key, "view", asChanges, "from", used)
			}
		}
		inputs = append(inputs, in)
	}
	return inputs
}

// briefs is a list of tasks, one to a line.
type briefs struct {
	*visit
	Tasks []*task.Brief
}

// Briefs gives a template those tasks with their links.
func (v *visit) Briefs(tasks []*task.Brief) briefs { return briefs{visit: v, Tasks: tasks} }
