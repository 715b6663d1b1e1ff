package runner

import (
	"context"

	"github.com/teamboard/teamboard/api/client"
)

// tokenLabel marks the tokens that runners make.
const tokenLabel = "runner"

// withToken makes a token for the member, and revokes it when act returns.
func (m *member) withToken(ctx context.Context, act func(agent *client.Client) error) error {
	var made struct{ ID, Token string }
	if err := call(ctx, m.client, m.log, "token_create", args{"kind": "member", "member": m.name, "label": tokenLabel}, &made); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := lingering(ctx)
		defer cancel()
		m.revoke(ctx, made.ID)
	}()
	return act(&client.Client{URL: m.client.URL, Token: made.Token, Team: m.client.Team})
}

// revoke may fail: a removed member's tokens are gone already, and the next start revokes any that is left.
func (m *member) revoke(ctx context.Context, id string) {
	_ = call(ctx, m.client, m.log, "token_revoke", args{"id": id}, nil)
}

// revokeEarlierTokens shuts out whatever is left of an earlier run, such as an
// agent on a laptop that slept through the end of its lease.
func (m *member) revokeEarlierTokens(ctx context.Context) error {
	var earlier []string
	for page := ""; ; {
		var list struct {
			Tokens   []struct{ ID, Team, Member, Label string }
			NextPage string `json:"next_page"`
		}
		if err := call(ctx, m.client, m.log, "token_list", args{"limit": pageSize, "page": page}, &list); err != nil {
			return err
		}
		for _, token := range list.Tokens {
			if token.Label == tokenLabel && token.Member == m.name {
				earlier = append(earlier, token.ID)
			}
		}
		if page = list.NextPage; page == "" {
			break
		}
	}
	for _, id := range earlier {
		m.revoke(ctx, id)
	}
	return nil
}
