package web

import (
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

const (
	cardsPerColumn  = 20
	cardsPerPage    = 120
	blockersPerCard = 4
)

type taskCard struct {
	*visit
	*task.Task
	// HeldBy are the first of the blockers that still hold it up.
	HeldBy     []*task.Brief
	MoreHeldBy int
}

func (v *visit) cards(tx *db.Tx, tasks []*task.Task) []taskCard {
	var cards []taskCard
	for _, t := range tasks {
		t.Usage = usage.OfTask(tx, v.Team.ID, t.ID)
		card := taskCard{visit: v, Task: t}
		if t.Blocked && t.Status.IsOpen() {
			open := slices.DeleteFunc(task.Blockers(tx, v.Team.ID, t.ID), func(b *task.Brief) bool { return !b.Blocks() })
			card.HeldBy, _ = firstOf(open, blockersPerCard)
			card.MoreHeldBy = len(open) - len(card.HeldBy)
		}
		cards = append(cards, card)
	}
	return cards
}

func (v *visit) getTasks(tx *db.Tx, ids []wire.TaskID) []*task.Task {
	var tasks []*task.Task
	for _, id := range ids {
		t, err := task.Get(tx, v.Team.ID, id)
		if err == nil {
			tasks = append(tasks, t)
		}
	}
	return tasks
}

type column struct {
	task.Found
	Status wire.TaskStatus
	Cards  []taskCard
	Pager  pager
}

type board struct {
	Statuses  []string
	Columns   []column
	Stale     []wire.TaskID
	MoreStale bool
	Graph     *graph
	NewTask   taskForm
}

var tasksPage = &page{template: "tasks", tab: "tasks", load: loadBoard}

func loadBoard(v *visit, tx *db.Tx) (any, error) {
	v.Title = "Tasks"
	b := board{Statuses: wire.TaskPending.Choices(), NewTask: taskForm{visit: v, Task: &task.Task{}}}
	if v.Param("view") == "graph" {
		b.Graph = v.readGraph(tx, 0)
		return b, nil
	}
	filter, err := v.taskFilter(tx)
	if err != nil {
		return nil, err
	}
	b.Stale, b.MoreStale = firstOf(task.WithStaleInputs(tx, v.Team.ID, cardsPerColumn+1), cardsPerColumn)

	if only := v.Param("status"); slices.Contains(b.Statuses, only) {
		filter.Skip = v.skip()
		c := v.readColumn(tx, filter, wire.TaskStatus(only), cardsPerPage)
		c.Pager = v.pagerByCount(filter.Skip, cardsPerPage, c.Total)
		b.Columns = []column{c}
		return b, nil
	}
	alwaysShown := []wire.TaskStatus{wire.TaskPending, wire.TaskInProgress, wire.TaskCompleted}
	for _, status := range b.Statuses {
		c := v.readColumn(tx, filter, wire.TaskStatus(status), cardsPerColumn)
		if c.Total > cardsPerColumn {
			c.Pager.Next = link{Label: fmt.Sprintf("All %d", c.Total), URL: v.With("status", status)}
		}
		if c.Total > 0 || slices.Contains(alwaysShown, c.Status) {
			b.Columns = append(b.Columns, c)
		}
	}
	return b, nil
}

func (v *visit) taskFilter(tx *db.Tx) (task.Filter, error) {
	filter := task.Filter{Words: blackboard.FragmentsOf(v.Param("q"))}
	switch name := v.Param("owner"); name {
	case "":
	case wire.NameNobody:
		filter.Owner = new(int64)
	default:
		m, err := team.FindMember(tx, v.Team.ID, name)
		if err != nil {
			return filter, err
		}
		filter.Owner = &m.ID
	}
	return filter, nil
}

func (v *visit) readColumn(tx *db.Tx, filter task.Filter, status wire.TaskStatus, limit int) column {
	filter.Status = status
	filter.Limit = limit
	found := task.Find(tx, v.Team.ID, filter)
	return column{Found: found, Status: status, Cards: v.cards(tx, v.getTasks(tx, found.IDs))}
}
