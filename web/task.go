package web

import (
	"slices"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/task"
)

const (
	cardsPerColumn = 20
	cardsPerPage   = 120
)

type taskCard struct {
	*visit
	*task.Task
}

func (v *visit) cards(tasks []*task.Task) (cards []taskCard) {
	for _, t := range tasks {
		cards = append(cards, taskCard{v, t})
	}
	return cards
}

type column struct {
	Status wire.TaskStatus
	Count  int
	Cards  []taskCard
	More   bool
	After  int64 // where the next page starts
}

type board struct {
	Columns []column
	Stale   []taskCard
	Graph   *graph
}

var tasksPage = &page{template: "tasks", tab: "tasks", load: func(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Tasks"
	var b board
	if v.Param("view") == "graph" {
		b.Graph = v.readGraph(tx, 0)
		return b, nil
	}
	statuses, limit := wire.TaskPending.Choices(), cardsPerColumn
	if only := v.Param("status"); slices.Contains(statuses, only) {
		statuses, limit = []string{only}, cardsPerPage
	}
	for _, name := range statuses {
		status := wire.TaskStatus(name)
		c := column{Status: status, Count: v.Team.Tasks[status]}
		if c.Count == 0 && len(statuses) > 1 && (status == wire.TaskFailed || status == wire.TaskCancelled) {
			continue
		}
		tasks := slices.Collect(task.List(tx, v.Team.ID, task.Query{Deep: true, Status: status, After: wire.TaskID(v.number("after")), Limit: limit + 1}))
		if tasks, c.More = firstOf(tasks, limit); c.More {
			c.After = int64(tasks[limit-1].ID)
		}
		c.Cards = v.cards(tasks)
		b.Columns = append(b.Columns, c)
	}
	b.Stale = v.cardsOf(tx, task.WithStaleInputs(tx, v.Team.ID, cardsPerColumn))
	return b, nil
}}

func (v *visit) cardsOf(tx *db.Tx, ids []wire.TaskID) (cards []taskCard) {
	for _, id := range ids {
		if t, err := task.Get(tx, v.Team.ID, id); err == nil {
			cards = append(cards, taskCard{v, t})
		}
	}
	return cards
}

type taskDetails struct {
	*task.Task
	Subtasks     []taskCard
	MoreSubtasks bool
	Graph        *graph
}

// IsStale reports whether an input has changed under the task.
func (t taskDetails) IsStale(key string) bool { return slices.Contains(t.Stale, key) }

var taskPage = &page{template: "task", tab: "tasks", load: func(v *visit, tx *db.Tx) (any, error) {
	var id wire.TaskID
	_ = id.UnmarshalText([]byte(api.PathValue(v.request, "id"))) // there is no task 0
	t, err := task.Get(tx, v.Team.ID, id)
	if err != nil {
		return nil, fault.New(fault.NotFound, "This team has no such task.")
	}
	v.Title = "Task " + id.String()
	subtasks, more := firstOf(slices.Collect(task.List(tx, v.Team.ID, task.Query{Parent: id, Limit: cardsPerPage + 1})), cardsPerPage)
	return taskDetails{t, v.cards(subtasks), more, v.readGraph(tx, id)}, nil
}}
