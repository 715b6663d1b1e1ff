package text

import (
	"fmt"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/paging"
	"github.com/teamboard/teamboard/internal/prose"
)

// TokenRow shows a token in a list.
var TokenRow = paging.Row[wire.TokenInfo]{
	JSONSize: func(t wire.TokenInfo) int { return 200 + len(t.Label) },
	Text: func(t wire.TokenInfo) string {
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

// TokenCreated writes the result of token_create.
func TokenCreated(p *Page, _ wire.TokenCreateArgs, r *wire.TokenCreated) {
	p.line("Made the %s token %s. It is shown only this once: %s", r.Kind, r.ID, r.Token)
}

// TokenList writes the result of token_list.
func TokenList(p *Page, _ wire.TokenListArgs, r *wire.TokenList) {
	list(p, r.Tokens, TokenRow, "No tokens.", r.NextPage)
}
