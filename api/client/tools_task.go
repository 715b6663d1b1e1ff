package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// TaskCreate creates a task.
func (c *Client) TaskCreate(ctx context.Context, args wire.TaskCreateArgs, opts ...Option) (*wire.TaskCreated, error) {
	return write[wire.TaskCreated](ctx, c, "task_create", args, opts)
}

// TaskCreateBatch creates several tasks, all or none.
func (c *Client) TaskCreateBatch(
	ctx context.Context, args wire.TaskCreateBatchArgs, opts ...Option,
) (*wire.TasksCreated, error) {
	return write[wire.TasksCreated](ctx, c, "task_create_batch", args, opts)
}

// TaskList lists tasks.
func (c *Client) TaskList(ctx context.Context, args wire.TaskListArgs, opts ...Option) (*wire.TaskList, error) {
	return read[wire.TaskList](ctx, c, "task_list", args, opts)
}

// TaskGet returns a task.
func (c *Client) TaskGet(ctx context.Context, args wire.TaskGetArgs, opts ...Option) (*wire.TaskDetails, error) {
	return read[wire.TaskDetails](ctx, c, "task_get", args, opts)
}

// TaskUpdate changes a task.
func (c *Client) TaskUpdate(ctx context.Context, args wire.TaskUpdateArgs, opts ...Option) (*wire.TaskUpdated, error) {
	return write[wire.TaskUpdated](ctx, c, "task_update", args, opts)
}

// TaskClaim takes a ready task and starts it. With Watch it waits for one.
func (c *Client) TaskClaim(ctx context.Context, args wire.TaskClaimArgs, opts ...Option) (*wire.TaskClaimed, error) {
	return write[wire.TaskClaimed](ctx, c, "task_claim", args, opts)
}

// ReservePaths takes files or folders, all or none. With Watch it waits for them to be free.
func (c *Client) ReservePaths(
	ctx context.Context, args wire.ReservePathsArgs, opts ...Option,
) (*wire.PathsReserved, error) {
	return write[wire.PathsReserved](ctx, c, "reserve_paths", args, opts)
}

// ReleasePaths frees reserved paths.
func (c *Client) ReleasePaths(
	ctx context.Context, args wire.ReleasePathsArgs, opts ...Option,
) (*wire.PathsReleased, error) {
	return write[wire.PathsReleased](ctx, c, "release_paths", args, opts)
}
