package tools

import (
	"cmp"
	"slices"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/text"
	"github.com/teamboard/teamboard/team"
)

var operatorOnly = []wire.TokenKind{wire.KindOperator}

var tokenCreate = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "token_create", Who: team.Leads, Effect: team.Writes, EvenIfClosed: true},
	Stores:      true,
	Description: "Make a token for a member, a harness or a viewer.",
	Teamless:    operatorOnly,
}, planToken, text.TokenCreated)

func planToken(c call.Context, args wire.TokenCreateArgs) (plan call.Plan[*wire.TokenCreated], err error) {
	args.Kind = cmp.Or(args.Kind, wire.KindMember)
	err = cmp.Or(c.Token().CheckIssue(args.Kind), team.CheckTokenArgs(args))
	if err != nil {
		return plan, err
	}
	forAllTeams := args.Kind == wire.KindViewer && c.NamedTeam() == wire.NameEveryone
	switch {
	case args.Kind == wire.KindHarness && c.NamedTeam() != "":
		c.Warn("team was ignored: a harness token sees only the teams that it creates.")
	case c.Actor() == nil && args.Kind != wire.KindHarness && !forAllTeams:
		err = c.JoinTeam()
	}
	plan.Answer = func(tx *db.Tx) (*wire.TokenCreated, error) {
		credential, err := team.IssueFor(tx, c.Token(), teamOf(c), args)
		return &wire.TokenCreated{ID: credential.TokenID, Kind: args.Kind, Credential: credential}, err
	}
	return plan, err
}

// teamOf returns the call's team, or 0 if it is in none.
func teamOf(c call.Context) int64 {
	if c.Actor() == nil {
		return 0
	}
	return c.Actor().Team.ID
}

var tokenList = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "token_list", Who: team.Leads},
	Description: "List the working tokens by id. Their secrets are not stored.",
	Teamless:    operatorOnly,
}, planTokenList, text.TokenList)

func planTokenList(c call.Context, args wire.TokenListArgs) (plan call.Plan[*wire.TokenList], err error) {
	after, err := c.Pages().Number(args.Page)
	if err != nil {
		return plan, err
	}
	if c.Actor() == nil && c.NamedTeam() != "" && c.NamedTeam() != wire.NameEveryone {
		err = c.JoinTeam()
	}
	limit := pageLimit(c, args.Limit)
	plan.Answer = func(tx *db.Tx) (*wire.TokenList, error) {
		membersOnly := c.Token().Kind != wire.KindOperator
		all := team.Tokens(tx, teamOf(c), membersOnly, after, limit+1)
		tokens := paging.Fit(c.Room(), slices.Values(all), limit, text.TokenRow.Size)
		nextPage := tokens.NextPage(c.Pages(), func(t wire.TokenInfo) any { return int64(t.ID) })
		return &wire.TokenList{Tokens: tokens.Items, NextPage: nextPage}, nil
	}
	return plan, err
}

var tokenRevoke = call.DefinePlanned(call.About{
	Permit:      team.Permit{Name: "token_revoke", Who: team.Leads, Effect: team.Writes, EvenIfClosed: true, Tidies: true},
	Description: "Revoke a token. Its parked waits and streams end.",
	Destructive: true,
	Teamless:    operatorOnly,
}, planRevocation, text.Done)

func planRevocation(c call.Context, args wire.TokenRevokeArgs) (plan call.Plan[*wire.Done], err error) {
	// The token is looked up first, because the write needs the lock of the token's team.
	var token team.Token
	err = c.Read(func(tx *db.Tx) (err error) {
		token, err = team.FindToken(tx, c.Actor(), args.ID)
		return err
	})
	plan.Lock = token.Team
	plan.Answer = func(tx *db.Tx) (*wire.Done, error) {
		team.Revoke(tx, token)
		return &wire.Done{OK: true}, nil
	}
	return plan, err
}
