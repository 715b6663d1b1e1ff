package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// TaskReview accepts a task that is in review, or gives it back to its owner.
func (c *Client) TaskReview(ctx context.Context, args wire.TaskReviewArgs, opts ...Option) (*wire.TaskReviewed, error) {
	return write[wire.TaskReviewed](ctx, c, "task_review", args, opts)
}

// TeamFinish says that the team's work is done.
func (c *Client) TeamFinish(ctx context.Context, args wire.TeamFinishArgs, opts ...Option) (*wire.TeamFinished, error) {
	return write[wire.TeamFinished](ctx, c, "team_finish", args, opts)
}

// Assign returns the task that a member is to work on, and claims one for it if need be. It is for a runner
// with the operator's token. It calls once, and a repeat is harmless.
func (c *Client) Assign(ctx context.Context, args wire.AssignArgs) (*wire.Assigned, error) {
	var assigned wire.Assigned
	if err := c.post(ctx, "/v1/agent/assign", args, &assigned); err != nil {
		return nil, err
	}
	return &assigned, nil
}

// Evidence reports how a task's work fared in the check or the merge. It is for a runner
// with the operator's token. It calls once, and a repeat is harmless.
func (c *Client) Evidence(ctx context.Context, args wire.EvidenceArgs) (*wire.TaskReviewed, error) {
	var reviewed wire.TaskReviewed
	if err := c.post(ctx, "/v1/agent/evidence", args, &reviewed); err != nil {
		return nil, err
	}
	return &reviewed, nil
}
