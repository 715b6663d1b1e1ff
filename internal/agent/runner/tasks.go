package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
)

// taskList is a team's tasks of one status. They are read only when someone asks,
// and once for all who ask between two changes.
type taskList struct {
	owner  caller
	status wire.TaskStatus
	fresh  atomic.Bool

	mu    sync.Mutex
	tasks []wire.Task
}

func (l *taskList) changed() { l.fresh.Store(false) }

// list returns them oldest first. It returns none if the server refuses, since the team's service then ends.
func (l *taskList) list(ctx context.Context) []wire.Task {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasFresh := l.fresh.Swap(true) // before the read, so that a change during it counts
	if wasFresh {
		return l.tasks
	}
	l.tasks = nil
	args := wire.TaskListArgs{Status: l.status, IncludeChildren: true}
	list, err := allpages.Tasks(ctx, fetcher(l.owner, (*client.Client).TaskList), args)
	if err != nil {
		l.changed()
		return nil
	}
	l.tasks = list.Tasks
	return l.tasks
}

// hasOneOf reports whether any of the tasks is a member's.
func (l *taskList) hasOneOf(ctx context.Context, member string) bool {
	return slices.ContainsFunc(l.list(ctx), func(task wire.Task) bool { return task.Owner == member })
}
