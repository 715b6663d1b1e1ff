package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/teamboard/teamboard/api/wire"
)

// Identity is what the server makes of a token.
type Identity struct {
	Kind    string `json:"kind"` // operator, harness, member or viewer
	Team    string `json:"team,omitempty"`
	Member  string `json:"member,omitempty"`
	Role    string `json:"role,omitempty"`
	Version string `json:"version"` // the server's
}

// Whoami checks that the server is there and takes the token. It changes nothing.
func (c *Client) Whoami(ctx context.Context) (*Identity, error) {
	var identity Identity
	if err := c.get(ctx, "/v1/whoami", &identity); err != nil {
		return nil, err
	}
	return &identity, nil
}

// Tool describes a tool.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"` // the JSON Schema of its arguments
}

// Tools lists the tools that the token may call.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	var list struct{ Tools []Tool }
	err := c.get(ctx, "/v1/tools", &list)
	return list.Tools, err
}

func (c *Client) get(ctx context.Context, path string, result any) error {
	resp, err := c.send(ctx, http.MethodGet, path, nil, nil)
	if err != nil {
		return err
	}
	answer, err := readAll(resp)
	if err != nil {
		return err
	}
	return decode(answer, result)
}

// teamPath returns a route under /v1/teams/{team}. Those routes name their
// team, so without c.Team it costs a call or two to find the token's only one.
func (c *Client) teamPath(ctx context.Context, route string) (string, error) {
	team := c.Team
	if team == "" {
		only, err := c.onlyTeam(ctx)
		if err != nil {
			return "", err
		}
		team = only
	}
	path := "/v1/teams/" + url.PathEscape(team) + route
	if c.As != "" {
		path += "?as=" + url.QueryEscape(c.As)
	}
	return path, nil
}

func (c *Client) onlyTeam(ctx context.Context) (string, error) {
	identity, err := c.Whoami(ctx)
	if err != nil {
		return "", err
	}
	if identity.Team != "" && identity.Team != "*" {
		return identity.Team, nil
	}
	list, err := c.TeamList(ctx, wire.TeamListArgs{Paging: wire.Paging{Limit: wire.MaxLimit}})
	if err != nil {
		return "", err
	}
	var open []string
	for _, team := range list.Teams {
		if team.State != wire.TeamClosed || len(list.Teams) == 1 {
			open = append(open, team.Name)
		}
	}
	switch len(open) {
	case 0:
		return "", errors.New("there is no open team: make one with `teamboard team create NAME`")
	case 1:
		return open[0], nil
	}
	return "", fmt.Errorf("there are %d open teams: set TEAMBOARD_TEAM to one, such as %s",
		len(open), strings.Join(open[:2], " or "))
}
