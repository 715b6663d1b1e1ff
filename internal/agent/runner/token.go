package runner

import (
	"context"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/allpages"
	"github.com/teamboard/teamboard/internal/sleep"
)

// tokenLabel marks the tokens that runners make.
const tokenLabel = "runner"

// withToken makes a token for the member, and revokes it when act returns.
func (m *member) withToken(ctx context.Context, act func(agent caller) error) error {
	made, err := m.makeToken(ctx)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := lingering(ctx)
		defer cancel()
		m.revoke(ctx, made.ID)
	}()
	owner := m.owner.client
	return act(newCaller(client.Client{URL: owner.URL, Token: made.Token, Team: owner.Team, HTTP: owner.HTTP}, m.log))
}

// makeToken waits while a hold or a pause binds the lead, if the runner acts as the lead.
func (m *member) makeToken(ctx context.Context) (*wire.TokenCreated, error) {
	args := wire.TokenCreateArgs{Kind: wire.KindMember, Member: m.name, Label: tokenLabel}
	for first := true; ; first = false {
		made, err := fetch(ctx, m.owner, (*client.Client).TokenCreate, args)
		if client.Refused(err, wire.CodeForbidden) {
			made, err = m.makeTokenUnderHold(ctx, args)
		}
		if !client.Refused(err, wire.CodeSteerPending) && !client.Refused(err, wire.CodeTeamPaused) {
			return made, err
		}
		if first {
			m.log.Warn("waiting for the lead, who is held or paused. With the operator's token the runner would go on")
		}
		if !sleep.For(ctx, firstBackoff) {
			return nil, context.Cause(ctx)
		}
	}
}

// makeTokenUnderHold takes the lease for a moment. Without one, the lead gets no token for a member that the user holds.
func (m *member) makeTokenUnderHold(ctx context.Context, args wire.TokenCreateArgs) (*wire.TokenCreated, error) {
	err := m.owner.persist(ctx, func(ctx context.Context) error {
		return m.owner.client.Lease(ctx, m.name, m.holder, minLease)
	})
	if err == nil {
		defer m.releaseLease(ctx)
	}
	return fetch(ctx, m.owner, (*client.Client).TokenCreate, args)
}

// revoke may fail: a removed member's tokens are gone already, and the next start revokes any that is left.
func (m *member) revoke(ctx context.Context, id wire.TokenID) {
	_, _ = fetch(ctx, m.owner, (*client.Client).TokenRevoke, wire.TokenRevokeArgs{ID: id})
}

// revokeEarlierTokens shuts out whatever is left of an earlier run, such as an
// agent on a laptop that slept through the end of its lease.
func (m *member) revokeEarlierTokens(ctx context.Context) error {
	list, err := allpages.Tokens(ctx, fetcher(m.owner, (*client.Client).TokenList))
	if err != nil {
		return err
	}
	for _, token := range list.Tokens {
		if token.Label == tokenLabel && token.Member == m.name {
			m.revoke(ctx, token.ID)
		}
	}
	return nil
}
