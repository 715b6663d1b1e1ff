package wire

// TokenKind says whom a token acts as.
type TokenKind string

// The kinds of token.
const (
	KindOperator TokenKind = "operator"
	KindHarness  TokenKind = "harness"
	KindMember   TokenKind = "member"
	KindViewer   TokenKind = "viewer"
)

// Credential is a token as its holder gets it.
type Credential struct {
	TokenID TokenID `json:"token_id"`
	Token   string  `json:"token"`
}

// TokenCreateArgs are the arguments of token_create.
type TokenCreateArgs struct {
	Kind   TokenKind `json:"kind,omitzero" enum:"member,harness,viewer" doc:"Only the operator makes the last two. A viewer's team may be *."`
	Member string    `json:"member,omitzero" doc:"Whose token it is, for kind member."`
	Label  string    `json:"label,omitzero" doc:"What it is for."`
}

// TokenCreated is the result of token_create.
type TokenCreated struct {
	Envelope
	ID   TokenID   `json:"id"`
	Kind TokenKind `json:"kind"`
	Credential
}

// TokenListArgs are the arguments of token_list.
type TokenListArgs struct {
	Paging
}

// TokenInfo is a token as a list shows it.
type TokenInfo struct {
	ID        TokenID   `json:"id"`
	Kind      TokenKind `json:"kind"`
	Team      string    `json:"team,omitempty"`
	Member    string    `json:"member,omitempty"`
	Label     string    `json:"label,omitempty"`
	CreatedAt Time      `json:"created_at"`
}

// TokenList is the result of token_list.
type TokenList struct {
	Envelope
	Tokens   []TokenInfo `json:"tokens"`
	NextPage string      `json:"next_page,omitempty"`
}

// TokenRevokeArgs are the arguments of token_revoke.
type TokenRevokeArgs struct {
	ID TokenID `json:"id" required:"true"`
}
