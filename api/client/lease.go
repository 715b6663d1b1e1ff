package client

import (
	"context"
	"time"
)

// Lease takes or renews, for holder, the sole right to run a member's process.
// A ttl of zero releases it. While another holds it the error is an [*Error]
// with the code "already_exists" and the detail "expires_at".
func (c *Client) Lease(ctx context.Context, member, holder string, ttl time.Duration) error {
	return c.post(ctx, "/v1/agent/lease", fields{"member": member, "holder": holder, "ttl": ttl.Seconds()}, nil)
}
