package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// Terminal tells the server what a member's session in a terminal is doing. The member's status follows from that,
// unless the member has set one that says more. It calls once, and delivers no message.
func (c *Client) Terminal(ctx context.Context, args wire.TerminalArgs) error {
	return c.post(ctx, "/v1/agent/terminal", args, nil)
}
