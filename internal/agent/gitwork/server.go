package gitwork

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/runner"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/prose"
)

// server makes the operator's calls about one team. Each can be repeated, and is until it is answered.
type server struct {
	client *client.Client
}

func newServer(c *client.Client, team string, log *slog.Logger) server {
	own := *c
	own.Team = team
	own.Observe = true
	own.OnRetry = func(err error) { log.Warn("waiting for the server", "error", err) }
	return server{&own}
}

func call[R any](ctx context.Context, s server, request func(context.Context) (R, error)) (result R, err error) {
	err = runner.Persist(ctx, s.client, func(ctx context.Context) (err error) {
		result, err = request(ctx)
		return err
	})
	return result, err
}

// persistent makes one of the client's methods try again until it is answered.
func persistent[A, R any](s server, method allpages.Method[A, R]) allpages.Method[A, R] {
	return func(ctx context.Context, args A, options ...client.Option) (R, error) {
		return call(ctx, s, func(ctx context.Context) (R, error) { return method(ctx, args, options...) })
	}
}

// status has all the team's members.
func (s server) status(ctx context.Context) (*wire.TeamStatus, error) {
	return allpages.Status(ctx, persistent(s, s.client.TeamStatus))
}

func (s server) inReview(ctx context.Context) ([]wire.Task, error) {
	args := wire.TaskListArgs{Status: wire.TaskInReview, IncludeChildren: true}
	list, err := allpages.Tasks(ctx, persistent(s, s.client.TaskList), args)
	if err != nil {
		return nil, err
	}
	return list.Tasks, nil
}

func (s server) task(ctx context.Context, id wire.TaskID) (wire.Task, error) {
	details, err := persistent(s, s.client.TaskGet)(ctx, wire.TaskGetArgs{TaskID: id})
	if err != nil {
		return wire.Task{}, err
	}
	return details.Task.Task, nil
}

func (s server) turnOnMergeQueue(ctx context.Context) error {
	args := wire.TeamUpdateArgs{SettingsChange: wire.SettingsChange{MergeQueue: new(true)}}
	_, err := persistent(s, s.client.TeamUpdate)(ctx, args)
	return err
}

// assign returns the member's task in progress. If it has none, and none in review, that is the next ready one.
func (s server) assign(ctx context.Context, member string) (*wire.Assigned, error) {
	return call(ctx, s, func(ctx context.Context) (*wire.Assigned, error) {
		return s.client.Assign(ctx, wire.AssignArgs{Member: member})
	})
}

// giveUp fails a task that keeps coming back, so that the lead hears of it.
func (s server) giveUp(ctx context.Context, task *wire.Task) error {
	note := fmt.Sprintf("%s was handed this %d times and did not finish it. Reword it or give it to another, and reopen it. %s",
		task.Owner, mostClaims, prose.Shorten(task.Note, 2000))
	args := wire.TaskUpdateArgs{TaskID: task.ID, Status: wire.TaskFailed, Note: strings.TrimSpace(note)}
	_, err := persistent(s, s.client.TaskUpdate)(ctx, args)
	return err
}

func (s server) report(ctx context.Context, args wire.EvidenceArgs) error {
	return runner.Persist(ctx, s.client, func(ctx context.Context) error {
		_, err := s.client.Evidence(ctx, args)
		return err
	})
}
