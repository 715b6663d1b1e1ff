package client

import (
	"context"

	"github.com/teamboard/teamboard/api/wire"
)

// TeamCreate creates a team, and returns its members' tokens.
func (c *Client) TeamCreate(ctx context.Context, args wire.TeamCreateArgs, opts ...Option) (*wire.TeamCreated, error) {
	return write[wire.TeamCreated](ctx, c, "team_create", args, opts)
}

// TeamList lists the teams that the token sees.
func (c *Client) TeamList(ctx context.Context, args wire.TeamListArgs, opts ...Option) (*wire.TeamList, error) {
	return read[wire.TeamList](ctx, c, "team_list", args, opts)
}

// TeamStatus returns the members and the state of the work. With Watch it first waits for a change.
func (c *Client) TeamStatus(ctx context.Context, args wire.TeamStatusArgs, opts ...Option) (*wire.TeamStatus, error) {
	return read[wire.TeamStatus](ctx, c, "team_status", args, opts)
}

// TeamUpdate changes a team's prompt or settings, or pauses it.
func (c *Client) TeamUpdate(ctx context.Context, args wire.TeamUpdateArgs, opts ...Option) (*wire.TeamUpdated, error) {
	return write[wire.TeamUpdated](ctx, c, "team_update", args, opts)
}

// TeamDelete closes a team. Its data stays readable.
func (c *Client) TeamDelete(ctx context.Context, args wire.TeamDeleteArgs, opts ...Option) (*wire.TeamUpdated, error) {
	return write[wire.TeamUpdated](ctx, c, "team_delete", args, opts)
}

// TeamPurge erases a closed team.
func (c *Client) TeamPurge(ctx context.Context, args wire.TeamPurgeArgs, opts ...Option) (*wire.TeamPurged, error) {
	return write[wire.TeamPurged](ctx, c, "team_purge", args, opts)
}

// TeamAddMember adds a member, and returns its token.
func (c *Client) TeamAddMember(
	ctx context.Context, args wire.TeamAddMemberArgs, opts ...Option,
) (*wire.MemberAdded, error) {
	return write[wire.MemberAdded](ctx, c, "team_add_member", args, opts)
}

// ShutdownRequest removes a member.
func (c *Client) ShutdownRequest(
	ctx context.Context, args wire.ShutdownRequestArgs, opts ...Option,
) (*wire.StatusSet, error) {
	return write[wire.StatusSet](ctx, c, "shutdown_request", args, opts)
}

// SetStatus sets the caller's status and note.
func (c *Client) SetStatus(ctx context.Context, args wire.SetStatusArgs, opts ...Option) (*wire.StatusSet, error) {
	return write[wire.StatusSet](ctx, c, "set_status", args, opts)
}

// Briefing returns all that a member needs in order to start work.
func (c *Client) Briefing(ctx context.Context, args wire.BriefingArgs, opts ...Option) (*wire.Briefing, error) {
	return read[wire.Briefing](ctx, c, "briefing", args, opts)
}

// MemberActivity returns what a member has said and started. With Watch it first waits for a line.
func (c *Client) MemberActivity(
	ctx context.Context, args wire.MemberActivityArgs, opts ...Option,
) (*wire.ActivityList, error) {
	return read[wire.ActivityList](ctx, c, "member_activity", args, opts)
}

// TokenCreate makes a token.
func (c *Client) TokenCreate(
	ctx context.Context, args wire.TokenCreateArgs, opts ...Option,
) (*wire.TokenCreated, error) {
	return write[wire.TokenCreated](ctx, c, "token_create", args, opts)
}

// TokenList lists tokens, without their secrets.
func (c *Client) TokenList(ctx context.Context, args wire.TokenListArgs, opts ...Option) (*wire.TokenList, error) {
	return read[wire.TokenList](ctx, c, "token_list", args, opts)
}

// TokenRevoke ends a token.
func (c *Client) TokenRevoke(ctx context.Context, args wire.TokenRevokeArgs, opts ...Option) (*wire.Done, error) {
	return write[wire.Done](ctx, c, "token_revoke", args, opts)
}
