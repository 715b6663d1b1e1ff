package gitwork

import (
	"context"
	"log/slog"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/agent/runner"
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

// status has all the team's members.
func (s server) status(ctx context.Context) (*wire.TeamStatus, error) {
	var members []wire.Member
	args := wire.TeamStatusArgs{Paging: wire.Paging{Limit: wire.MaxLimit}}
	for {
		status, err := call(ctx, s, func(ctx context.Context) (*wire.TeamStatus, error) {
			return s.client.TeamStatus(ctx, args)
		})
		if err != nil {
			return nil, err
		}
		members = append(members, status.Members...)
		if status.NextPage == "" {
			status.Members = members
			return status, nil
		}
		args.Page = status.NextPage
	}
}

func (s server) inReview(ctx context.Context) ([]wire.Task, error) {
	var tasks []wire.Task
	args := wire.TaskListArgs{Status: wire.TaskInReview, IncludeChildren: true, Paging: wire.Paging{Limit: wire.MaxLimit}}
	for {
		list, err := call(ctx, s, func(ctx context.Context) (*wire.TaskList, error) {
			return s.client.TaskList(ctx, args)
		})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, list.Tasks...)
		if list.NextPage == "" {
			return tasks, nil
		}
		args.Page = list.NextPage
	}
}

func (s server) task(ctx context.Context, id wire.TaskID) (wire.Task, error) {
	details, err := call(ctx, s, func(ctx context.Context) (*wire.TaskDetails, error) {
		return s.client.TaskGet(ctx, wire.TaskGetArgs{TaskID: id})
	})
	if err != nil {
		return wire.Task{}, err
	}
	return details.Task.Task, nil
}

// assign returns the member's task in progress. If it has none, and none in review, that is the next ready one.
func (s server) assign(ctx context.Context, member string) (*wire.Assigned, error) {
	return call(ctx, s, func(ctx context.Context) (*wire.Assigned, error) {
		return s.client.Assign(ctx, wire.AssignArgs{Member: member})
	})
}

func (s server) report(ctx context.Context, args wire.EvidenceArgs) error {
	return runner.Persist(ctx, s.client, func(ctx context.Context) error {
		_, err := s.client.Evidence(ctx, args)
		return err
	})
}

func (s server) turnOnMergeQueue(ctx context.Context) error {
	args := wire.TeamUpdateArgs{SettingsChange: wire.SettingsChange{MergeQueue: new(true)}}
	return runner.Persist(ctx, s.client, func(ctx context.Context) error {
		_, err := s.client.TeamUpdate(ctx, args)
		return err
	})
}
