package gitwork

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/git"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/sleep"
)

// workplace is one team's.
type workplace struct {
	project *Project
	team    *git.Team
	branch  string
	server  server
	log     *slog.Logger
	wake    func()
	changed chan struct{} // tells the queue to look again

	mu      sync.Mutex
	workers map[string]*worker

	// passed has the last merge of each task in review that passed the check. Only the queue uses it.
	passed map[wire.TaskID]*checked
}

// worker is what is known of a member that this runner runs.
type worker struct {
	lead   bool
	inTurn bool
	// steer is the id of one that has come since its last turn began, and that it has yet to get.
	steer string
	// stops counts its steers and turns, each of which stops a check of its work.
	stops int
	// claimed names the work that it was last handed, and claims counts how often in a row.
	claimed string
	claims  int
	// told names what it was last prompted with, so that it is not prompted with that again.
	told string
}

// open is the [runner.OpenWorkplace] of the project.
func (p *Project) open(ctx context.Context, site runner.Site) (runner.Workplace, error) {
	w := &workplace{
		project: p,
		server:  newServer(site.Client, site.Client.Team, site.Log),
		log:     site.Log,
		wake:    site.Wake,
		changed: make(chan struct{}, 1),
		workers: map[string]*worker{},
		passed:  map[wire.TaskID]*checked{},
	}
	status, err := w.server.status(ctx)
	if err != nil {
		return nil, err
	}
	if status.State == wire.TeamClosed {
		return nil, runner.ErrTeamClosed
	}

	w.branch = git.Branch(status.Name)
	w.team, err = p.Repo.Open(ctx, git.Options{
		Team:    status.Name,
		ID:      teamID(status),
		Home:    p.settings.Worktrees,
		Prepare: func(ctx context.Context, dir string) error { return p.prepare(ctx, dir, site.Client.Token) },
	})
	if err != nil {
		return nil, err
	}
	err = w.team.Recover(ctx, w.confirm)
	if err == nil && !status.Settings.MergeQueue {
		err = w.server.turnOnMergeQueue(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.team.Close())
	}
	w.log.Info("merging into " + w.branch)
	return w, nil
}

// tidyTimeout bounds the removal of a closed team's worktrees. The next runner removes any that are left.
const tidyTimeout = 5 * time.Minute

// Run serves the merge queue.
func (w *workplace) Run(ctx context.Context) error {
	defer w.team.Close()
	var listening sync.WaitGroup
	listening.Go(func() { w.listen(ctx) })
	w.serveQueue(ctx)
	listening.Wait()

	if !errors.Is(context.Cause(ctx), runner.ErrTeamClosed) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	if err := w.team.RemoveWorktrees(ctx); err != nil {
		w.log.Warn("cannot remove the worktrees", "error", err)
	}
	return nil
}

// TasksChanged makes the queue look again.
func (w *workplace) TasksChanged() { sleep.Wake(w.changed) }

// listen hears what stops a check beside a change to its task: a steer or a pause.
func (w *workplace) listen(ctx context.Context) {
	for ctx.Err() == nil {
		stream, err := w.server.client.Events(ctx, "")
		if err == nil {
			w.TasksChanged()
			w.hearAll(ctx, stream)
		}
		sleep.For(ctx, time.Second)
	}
}

func (w *workplace) hearAll(ctx context.Context, stream *client.Stream) {
	defer stream.Close()
	for {
		change, err := stream.Next()
		if err != nil {
			return
		}
		if w.isOrder(ctx, change) {
			w.withWorker(change.Member, func(state *worker) {
				state.steer = change.Message
				state.stops++
			})
		}
		leftQueue := strings.HasPrefix(change.Type, "message.") && change.Type != "message.sent"
		steerIsOver := leftQueue && w.worker(change.Member).steer == change.Message
		if steerIsOver {
			w.withWorker(change.Member, func(state *worker) { state.steer = "" })
		}
		anySteer := wire.Mode(change.Mode) == wire.ModeSteer // a pause and its end come as steers too
		if anySteer || steerIsOver || strings.HasPrefix(change.Type, "team.") || strings.HasPrefix(change.Type, "member.") {
			w.TasksChanged()
		}
	}
}

// isOrder reports whether a change is a steer that someone wrote. The server's notices
// and those of a pause may start no turn, so a check must not wait for one.
func (w *workplace) isOrder(ctx context.Context, change client.Change) bool {
	var id wire.MessageID
	isSteer := change.Type == "message.sent" && wire.Mode(change.Mode) == wire.ModeSteer
	if !isSteer || change.By == wire.NameSystem || id.UnmarshalText([]byte(change.Message)) != nil {
		return false
	}
	thread, err := call(ctx, w.server, func(ctx context.Context) (*wire.Thread, error) {
		return w.server.client.MessageGet(ctx, wire.MessageGetArgs{ID: id})
	})
	if err != nil || thread.IsNotice() {
		return false
	}
	return thread.Source != wire.SourceUser || thread.Type != "pause" && thread.Type != "resume"
}

func (w *workplace) withWorker(member string, use func(*worker)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.workers[member] == nil {
		w.workers[member] = &worker{}
	}
	use(w.workers[member])
}

func (w *workplace) worker(member string) worker {
	var copied worker
	w.withWorker(member, func(state *worker) { copied = *state })
	return copied
}

// showLead brings the lead's worktree up to the team's branch, since a lead's turn may last through many merges.
func (w *workplace) showLead(ctx context.Context, status *wire.TeamStatus) {
	for _, member := range status.Members {
		if member.Role != wire.RoleLead || !w.worker(member.Name).inTurn {
			continue
		}
		if err := w.team.Follow(ctx, member.Name); err != nil && ctx.Err() == nil {
			w.log.Info(fmt.Sprintf("the lead's worktree stays behind %s until its next turn", w.branch), "error", err)
		}
	}
}
