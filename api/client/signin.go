package client

import "context"

// SignInPath returns a path that, after the server's URL, signs one browser in
// to the dashboard with this client's token. It works once, within 15 minutes.
func (c *Client) SignInPath(ctx context.Context) (string, error) {
	var link struct {
		Path string `json:"path"`
	}
	err := c.post(ctx, "/v1/signin-links", nil, &link)
	return link.Path, err
}
