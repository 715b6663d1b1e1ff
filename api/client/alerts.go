package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// Report tells the server what a member's agent does and uses. It calls once. Sending it again counts the usage
// once, but may repeat the lines.
func (c *Client) Report(ctx context.Context, args wire.ReportArgs) error {
	return c.post(ctx, "/v1/agent/report", args, nil)
}

// Alerts returns the alerts that stand: in c.Team, or else in every team that the token sees. With Watch it waits
// for one, or with Since for the list to change, as [Client.Wait] does.
func (c *Client) Alerts(ctx context.Context, args wire.AlertsArgs) (*wire.AlertList, error) {
	given, err := toFields(args)
	if err != nil {
		return nil, err
	}
	var list wire.AlertList
	if args.Watch {
		err = c.wait(ctx, "/v1/alerts", given, false, &list)
	} else {
		err = c.post(ctx, "/v1/alerts", given, &list)
	}
	if err != nil {
		return nil, err
	}
	return &list, nil
}

// TestNotify has the server post a test to each address that it was given with --notify. It is for the operator.
func (c *Client) TestNotify(ctx context.Context) ([]wire.NotifyResult, error) {
	var tested wire.NotifyTested
	err := c.post(ctx, "/v1/alerts/test", nil, &tested)
	return tested.Results, err
}
