package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/teamboard/teamboard/api/client"
)

// Working returns a saved login for this member, or with none a harness token, that
// the server of c still takes. If c has an agent's token, only that one will do.
func (all Logins) Working(ctx context.Context, c *client.Client, member string) (Login, bool) {
	if c.Token != "" && member == "" {
		if who, err := c.Whoami(ctx); err != nil || who.Kind != "operator" {
			for _, login := range all {
				if login.URL == c.URL && login.Token == c.Token {
					return login, err == nil
				}
			}
			return Login{}, false
		}
	}
	for _, login := range all {
		if login.URL != c.URL || !SameName(login.Member, member) || member != "" && c.Team != "" && !SameName(login.Team, c.Team) {
			continue
		}
		saved := client.Client{URL: login.URL, Token: login.Token, Observe: true}
		if member == "" {
			_, err := saved.Whoami(ctx)
			return login, err == nil
		}
		found, err := saved.Peek(ctx, client.PeekRequest{}) // a new team may have taken the name of a closed one
		return login, err == nil && found.Reason != "closed"
	}
	return Login{}, false
}

// NewLogin has c make a token for a member, or with none a harness token.
// If c's own token is an agent's and fits, that is the login.
func (h *Harness) NewLogin(ctx context.Context, c *client.Client, project, member string) (Login, error) {
	who, err := c.Whoami(ctx)
	if err != nil {
		return Login{}, err
	}
	switch {
	case who.Kind == "viewer":
		return Login{}, errors.New("a viewer's token cannot act: use the operator's (--operator) or a member's")
	case who.Kind == "harness" && member == "",
		who.Kind == "member" && (member == "" || SameName(member, who.Member)) && (c.Team == "" || SameName(c.Team, who.Team)):
		return Login{URL: c.URL, Token: c.Token, Team: who.Team, Member: who.Member}, nil
	}
	maker := client.Client{URL: c.URL, Token: c.Token, Observe: true} // a lead's messages stay queued for it
	args := map[string]any{"kind": "harness", "label": fmt.Sprintf("%s in %.40s", h.Name, filepath.Base(project))}
	if member != "" {
		args["kind"], args["member"], maker.Team = "member", member, c.Team
	}
	if who.Kind == "harness" {
		maker.As = "lead"
	}
	var made struct{ ID, Token string }
	if err := maker.Call(ctx, "token_create", args, &made); err != nil {
		return Login{}, err
	}
	agent := client.Client{URL: c.URL, Token: made.Token}
	if who, err = agent.Whoami(ctx); err != nil { // for the names as the server spells them
		return Login{}, err
	}
	return Login{URL: c.URL, Token: made.Token, TokenID: made.ID, Team: who.Team, Member: who.Member}, nil
}
