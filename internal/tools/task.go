package tools

import (
	"cmp"
	"iter"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/internal/usage"
	"github.com/teamboard/teamboard/task"
	"github.com/teamboard/teamboard/team"
)

func taskCreate(store *db.DB) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "task_create", Who: team.Participants, Effect: team.Writes},
		Stores:      true,
		Description: "Create a task. A member creates subtasks only, with parent_id.",
	}
	plan := func(c call.Context, args wire.TaskCreateArgs) (call.Plan[*wire.TaskCreated], error) {
		result := func(tasks []wire.Task) *wire.TaskCreated { return &wire.TaskCreated{Task: tasks[0]} }
		return planCreation(c, store, []wire.BatchEntry{{TaskCreateArgs: args}}, result)
	}
	return call.DefinePlanned(about, plan, text.TaskCreated)
}

func taskCreateBatch(store *db.DB) *call.Tool {
	about := call.About{
		Permit:      team.Permit{Name: "task_create_batch", Who: team.Leads, Effect: team.Writes},
		Stores:      true,
		Description: "Create a whole plan of tasks with their dependencies, all or none.",
	}
	plan := func(c call.Context, args wire.TaskCreateBatchArgs) (call.Plan[*wire.TasksCreated], error) {
		result := func(tasks []wire.Task) *wire.TasksCreated { return &wire.TasksCreated{Tasks: tasks} }
		return planCreation(c, store, args.Tasks, result)
	}
	return call.DefinePlanned(about, plan, text.TasksCreated)
}

func planCreation[R wire.Result](c call.Context, store *db.DB, entries []wire.BatchEntry, result func([]wire.Task) R) (
	plan call.Plan[R], err error,
) {
	// A revoked token must not set the database to work.
	if task.IsLarge(entries) {
		err = c.Read(func(*db.Tx) error { return nil })
		if err != nil {
			return plan, err
		}
	}
	draft, err := task.NewDraft(c.Context(), store, c.Actor().Team.ID, entries)
	if err != nil {
		return plan, err
	}
	plan.Finally = draft.Close
	plan.Answer = func(tx *db.Tx) (none R, err error) {
		tasks, warnings, err := task.Create(tx, c.Actor(), draft)
		if err != nil {
			return none, err
		}
		warnOf(c, warnings)
		return result(slices.Collect(tasksOf(slices.Values(tasks)))), nil
	}
	return plan, nil
}

var taskList = call.Define(call.About{
	Permit:      team.Permit{Name: "task_list", Who: team.Anyone},
	Description: "List tasks, oldest first: the top-level ones, or with mine_only or status those at any depth.",
}, listTasks, text.TaskList)

func listTasks(c call.Context, tx *db.Tx, args wire.TaskListArgs) (*wire.TaskList, error) {
	me := c.Actor()
	after, err := c.Pages().Number(args.Page)
	if err == nil && args.ParentID != 0 {
		_, _, err = task.Outcome(tx, me.Team.ID, args.ParentID)
	}
	if err != nil {
		return nil, err
	}
	limit := pageLimit(c, args.Limit)
	filtered := args.MineOnly || args.Status != ""
	query := task.Query{
		Parent: args.ParentID,
		Deep:   args.IncludeChildren || args.ParentID == 0 && filtered,
		Status: args.Status,
		After:  wire.TaskID(after),
		Limit:  limit + 1,
	}
	if args.MineOnly {
		query.Owner = cmp.Or(me.ID, -1) // a viewer owns none
	}
	tasks := paging.Fit(c.Room(), tasksOf(task.List(tx, me.Team.ID, query)), limit, text.TaskRow.Size)
	usage.AddToTasks(tx, me.Team.ID, tasks.Items)
	nextPage := tasks.NextPage(c.Pages(), func(t wire.Task) any { return int64(t.ID) })
	return &wire.TaskList{Tasks: tasks.Items, NextPage: nextPage}, nil
}

var taskGet = call.Define(call.About{
	Permit:      team.Permit{Name: "task_get", Who: team.Anyone},
	Description: "Show one task in full.",
}, getTask, text.TaskDetails)

func getTask(c call.Context, tx *db.Tx, args wire.TaskGetArgs) (*wire.TaskDetails, error) {
	_, err := c.Pages().Number(args.Page)
	if err != nil {
		return nil, err
	}
	teamID := c.Actor().Team.ID
	t, err := task.Get(tx, teamID, args.TaskID)
	if err != nil {
		return nil, err
	}
	details := &wire.TaskDetails{Task: wire.TaskTree{Task: t.Task}}
	details.Task.Usage = usage.OfTask(tx, teamID, t.ID)
	if args.Diff {
		details.Diff = task.Diff(tx, teamID, t.ID)
	}
	if !c.Room().IsText() {
		c.Room().Take(len(details.Diff))
	}
	if args.IncludeChildren {
		all := task.List(tx, teamID, task.Query{Parent: t.ID, Deep: true, Limit: wire.MaxLimit + 1})
		children := paging.Fit(c.Room().Share(2), tasksOf(all), wire.MaxLimit, text.TaskRow.Size)
		usage.AddToTasks(tx, teamID, children.Items)
		details.Task.Children = children.Items
		if children.More {
			c.Warn("It has more subtasks: task_list(parent_id: %q, include_children: true) pages through them.", t.ID)
		}
	}
	return details, nil
}

func tasksOf(tasks iter.Seq[*task.Task]) iter.Seq[wire.Task] {
	return each(tasks, func(t *task.Task) wire.Task { return t.Task })
}
