package runner

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// pendingTasks is a team's tasks that have not been started. They are read only when someone asks,
// and once for all who ask between two changes.
type pendingTasks struct {
	owner caller
	fresh atomic.Bool

	mu    sync.Mutex
	tasks []wire.Task
}

func (p *pendingTasks) changed() { p.fresh.Store(false) }

// list returns them oldest first. It returns none if the server refuses, since the team's service then ends.
func (p *pendingTasks) list(ctx context.Context) []wire.Task {
	p.mu.Lock()
	defer p.mu.Unlock()
	wasFresh := p.fresh.Swap(true) // before the read, so that a change during it counts
	if wasFresh {
		return p.tasks
	}
	p.tasks = nil
	args := wire.TaskListArgs{Status: wire.TaskPending, IncludeChildren: true, Paging: wire.Paging{Limit: wire.MaxLimit}}
	for {
		page, err := fetch(ctx, p.owner, (*client.Client).TaskList, args)
		if err != nil {
			p.changed()
			return nil
		}
		p.tasks = append(p.tasks, page.Tasks...)
		if page.NextPage == "" {
			return p.tasks
		}
		args.Page = page.NextPage
	}
}
