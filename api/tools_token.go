package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
	"github.com/teamboard/teamboard/team"
)

var operatorOnly = []string{team.KindOperator}

type createTokenArguments struct {
	Kind   string `json:"kind" enum:"member,harness,viewer" doc:"Only the operator makes the last two. A viewer's team may be *."`
	Member string `json:"member" doc:"Whose token it is, for kind member."`
	Label  string `json:"label" doc:"What it is for."`
}

type tokenCreated struct {
	ID   team.TokenID `json:"id"`
	Kind string       `json:"kind"`
	team.Credential
}

func (r *tokenCreated) credentials() []*team.Credential { return []*team.Credential{&r.Credential} }

func (r tokenCreated) write(p *page) {
	p.line("Made the %s token %s. It is shown only this once: %s", r.Kind, r.ID, r.Secret)
}

var _ = definePlanned(about{
	name: "token_create", who: leads, effect: writes, whenClosed: true, teamless: operatorOnly,
	description: "Make a token for a member, a harness or a viewer.",
}, func(c *call, a createTokenArguments) (p plan[tokenCreated], err error) {
	token := team.Token{Kind: cmp.Or(a.Kind, team.KindMember)}
	switch {
	case token.Kind != team.KindMember && c.Caller.Kind != team.KindOperator:
		return p, fault.New(fault.Forbidden, "Only the operator makes a %s token. Ask the user.", token.Kind)
	case (token.Kind == team.KindMember) != (a.Member != ""):
		return p, fault.Invalid(`Pass kind "member" with member, or kind "harness" or "viewer" without.`)
	case token.Kind == team.KindHarness && c.common.Team != "":
		c.decoder.Warnings = append(c.decoder.Warnings, "team was ignored: a harness token sees only the teams that it creates.")
	case c.actor == nil && token.Kind != team.KindHarness && (token.Kind == team.KindMember || c.common.Team != team.Everyone):
		err = c.join(c.common.Team)
	}
	return plan[tokenCreated]{answer: func(tx *db.Tx) (r tokenCreated, err error) {
		if token.Team = c.team; a.Member != "" {
			m, err := team.FindCurrent(tx, c.team, a.Member)
			if err != nil {
				return r, err
			}
			if token.Member = m.ID; m.Role == team.RoleUser {
				return r, fault.Invalid("The user has the operator's token and no other. Name a member.")
			}
		}
		credential := team.Issue(tx, token, a.Label)
		return tokenCreated{credential.TokenID, token.Kind, credential}, nil
	}}, cmp.Or(err, team.CheckLabel("label", a.Label, 256))
})

type tokenList struct {
	Tokens   []team.TokenInfo `json:"tokens"`
	NextPage string           `json:"next_page,omitempty"`

	text string
}

func (r tokenList) write(p *page) {
	p.add(cmp.Or(r.text, "No tokens.\n"))
	p.next(r.NextPage)
}

var tokenShape = shape[team.TokenInfo]{
	size: func(t team.TokenInfo) int { return 200 + len(t.Label) },
	text: func(t team.TokenInfo, _ int) string {
		line := fmt.Sprintf("- %s: %s", t.ID, t.Kind)
		if t.Member != "" {
			line += " " + prose.Name(t.Member)
		}
		if t.Team != "" {
			line += " of " + prose.Name(t.Team)
		}
		return line + "\n" + prose.Glimpse(t.Label, glimpse)
	},
}

var _ = definePlanned(about{
	name: "token_list", who: leads, teamless: operatorOnly,
	description: "List the working tokens by id. Their secrets are not stored.",
}, func(c *call, a pageArguments) (plan[tokenList], error) {
	after, err := c.pageNumber(a.Page)
	if err == nil && c.actor == nil && c.common.Team != "" && c.common.Team != team.Everyone {
		err = c.join(c.common.Team)
	}
	return plan[tokenList]{answer: func(tx *db.Tx) (tokenList, error) {
		limit := c.limit(a.Limit)
		tokens := fill(c, slices.Values(team.Tokens(tx, c.team, c.Caller.Kind != team.KindOperator, after, limit+1)), limit, tokenShape)
		return tokenList{tokens.items, tokens.nextPage(c, func(t team.TokenInfo) any { return int64(t.ID) }), tokens.text}, nil
	}}, err
})

type revokeTokenArguments struct {
	ID team.TokenID `json:"id" required:"true"`
}

var _ = definePlanned(about{
	name: "token_revoke", who: leads, effect: writes, destructive: true, whenClosed: true, teamless: operatorOnly,
	description: "Revoke a token. Its parked waits and streams end.",
}, func(c *call, a revokeTokenArguments) (plan[done], error) {
	var token team.Token
	err := c.store.Read(context.TODO(), func(tx *db.Tx) error {
		var found bool
		if token, found = team.GetToken(tx, a.ID); !found || c.actor != nil && (token.Team != c.team || token.Member == 0) {
			return fault.New(fault.NotFound, "You have no token %s. token_list shows the ids.", a.ID)
		}
		c.team = token.Team
		return nil
	})
	return plan[done]{answer: func(tx *db.Tx) (done, error) {
		team.Revoke(tx, token)
		return done{true}, nil
	}}, err
})
