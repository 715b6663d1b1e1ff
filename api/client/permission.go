package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// AskPermission asks the user whether the member may use a tool, and returns at once. The decision is
// pending unless an earlier "always" covers the tool. Asking the same again gives the same open question.
func (c *Client) AskPermission(ctx context.Context, args wire.PermissionArgs) (*wire.Permission, error) {
	var result wire.Permission
	err := c.post(ctx, "/v1/agent/permission", args, &result)
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// AwaitPermission parks once for the user's answer. Call it again while the decision is pending.
func (c *Client) AwaitPermission(ctx context.Context, id wire.MessageID) (*wire.Permission, error) {
	args := wire.PermissionAnswerArgs{ID: id, Waiting: wire.Waiting{Watch: true}}
	ctx, cancel := context.WithTimeout(ctx, wire.DefaultTimeout+answerSlack)
	defer cancel()
	var result wire.Permission
	err := c.post(ctx, "/v1/agent/permission_answer", args, &result)
	if err != nil {
		return nil, err
	}
	return &result, nil
}

// WithdrawPermission takes a question back, or with the id 0 all of the member's that are open.
func (c *Client) WithdrawPermission(ctx context.Context, id wire.MessageID) error {
	return c.post(ctx, "/v1/agent/permission_withdraw", wire.PermissionWithdrawArgs{ID: id}, nil)
}
