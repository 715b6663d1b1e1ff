package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// WriteBlackboard sets a key, or appends to it.
func (c *Client) WriteBlackboard(
	ctx context.Context, args wire.WriteBlackboardArgs, opts ...Option,
) (*wire.KeyWritten, error) {
	return write[wire.KeyWritten](ctx, c, "write_blackboard", args, opts)
}

// ReadBlackboard returns a page of a key's value. [Client.Get] returns all of it.
func (c *Client) ReadBlackboard(
	ctx context.Context, args wire.ReadBlackboardArgs, opts ...Option,
) (*wire.KeyValue, error) {
	return read[wire.KeyValue](ctx, c, "read_blackboard", args, opts)
}

// ListBlackboard lists keys. With Watch it first waits for one to change.
func (c *Client) ListBlackboard(
	ctx context.Context, args wire.ListBlackboardArgs, opts ...Option,
) (*wire.KeyList, error) {
	return read[wire.KeyList](ctx, c, "list_blackboard", args, opts)
}

// DeleteBlackboard deletes a key.
func (c *Client) DeleteBlackboard(
	ctx context.Context, args wire.DeleteBlackboardArgs, opts ...Option,
) (*wire.KeyDeleted, error) {
	return write[wire.KeyDeleted](ctx, c, "delete_blackboard", args, opts)
}

// SearchBlackboard finds keys by the words in them, the best match first.
func (c *Client) SearchBlackboard(
	ctx context.Context, args wire.SearchBlackboardArgs, opts ...Option,
) (*wire.MatchList, error) {
	return read[wire.MatchList](ctx, c, "search_blackboard", args, opts)
}

// SafeWait waits for keys, tasks, members or messages to reach an outcome.
func (c *Client) SafeWait(ctx context.Context, args wire.SafeWaitArgs, opts ...Option) (*wire.Outcome, error) {
	return read[wire.Outcome](ctx, c, "safe_wait", args, opts)
}
