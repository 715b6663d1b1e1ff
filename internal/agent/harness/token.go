package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
)

// Working returns a saved login for this member, or with none a harness token, that
// the server of c still takes. If c has an agent's token, only that one will do.
func (all Logins) Working(ctx context.Context, c *client.Client, member string) (Login, bool) {
	if c.Token != "" && member == "" {
		who, err := c.Whoami(ctx)
		if err != nil {
			return Login{}, false
		}
		if wire.TokenKind(who.Kind) != wire.KindOperator {
			return all.withToken(c)
		}
	}
	for _, login := range all {
		rightTeam := member == "" || c.Team == "" || SameName(login.Team, c.Team)
		if login.URL == c.URL && SameName(login.Member, member) && rightTeam {
			return login, login.works(ctx)
		}
	}
	return Login{}, false
}

func (all Logins) withToken(c *client.Client) (Login, bool) {
	for _, login := range all {
		if login.URL == c.URL && login.Token == c.Token {
			return login, true
		}
	}
	return Login{}, false
}

func (l Login) works(ctx context.Context) bool {
	saved := client.Client{URL: l.URL, Token: l.Token, Observe: true}
	if l.Member == "" {
		_, err := saved.Whoami(ctx)
		return err == nil
	}
	// A new team may have taken the name of a closed one.
	found, err := saved.Peek(ctx, client.PeekRequest{})
	return err == nil && found.Reason != "closed"
}

// NewLogin has c make a token for a member, or with none a harness token.
// If c's own token is an agent's and fits, that is the login.
func (h *Harness) NewLogin(ctx context.Context, c *client.Client, project, member string) (Login, error) {
	who, err := c.Whoami(ctx)
	if err != nil {
		return Login{}, err
	}
	kind := wire.TokenKind(who.Kind)
	isMember := (member == "" || SameName(member, who.Member)) && (c.Team == "" || SameName(c.Team, who.Team))
	switch {
	case kind == wire.KindViewer:
		return Login{}, errors.New("a viewer's token cannot act: use the operator's (--operator) or a member's")
	case kind == wire.KindHarness && member == "", kind == wire.KindMember && isMember:
		return Login{URL: c.URL, Token: c.Token, Team: who.Team, Member: who.Member}, nil
	}

	maker := client.Client{URL: c.URL, Token: c.Token, Observe: true} // a lead's messages stay queued for it
	if kind == wire.KindHarness {
		maker.As = "lead"
	}
	args := wire.TokenCreateArgs{Kind: wire.KindHarness, Label: fmt.Sprintf("%s in %.40s", h.Name, filepath.Base(project))}
	if member != "" {
		args.Kind = wire.KindMember
		args.Member = member
		maker.Team = c.Team
	}
	made, err := maker.TokenCreate(ctx, args)
	if err != nil {
		return Login{}, err
	}
	agent := client.Client{URL: c.URL, Token: made.Token}
	named, err := agent.Whoami(ctx) // for the names as the server spells them
	if err != nil {
		return Login{}, err
	}
	return Login{URL: c.URL, Token: made.Token, TokenID: made.ID.String(), Team: named.Team, Member: named.Member}, nil
}
