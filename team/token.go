package team

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Kinds of token.
const (
	KindOperator = "operator"
	KindHarness  = "harness"
	KindMember   = "member"
	KindViewer   = "viewer"
)

// Token is what never changes about a token. The operator's is not stored, and has the id 0.
type Token struct {
	ID     int64
	Kind   string
	Team   int64 // 0: not bound to one
	Member int64
	Lead   bool // a member token of the lead
}

// Credential is a token as its holder gets it.
type Credential struct {
	TokenID TokenID `json:"token_id"`
	Secret  string  `json:"token"`
}

// NewSecret returns the text of a token.
func NewSecret() string { return "tb_" + rand.Text() }

// Hash is all that is stored of a secret. It has 128 random bits, so it needs no salt and no slow hash.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Issue makes a token.
func Issue(tx *db.Tx, t Token, label string) Credential {
	c := Credential{TokenID: TokenID(tx.Insert(`INSERT INTO tokens (kind, team_id, member_id, created_at, label) VALUES ($1, $2, $3, $4, $5) RETURNING id`,
		t.Kind, t.Team, t.Member, tx.Now, label))}
	c.Reissue(tx)
	return c
}

// Reissue gives the token one more secret. Revoking it ends them all.
func (c *Credential) Reissue(tx *db.Tx) {
	c.Secret = NewSecret()
	tx.Exec(`INSERT INTO secrets (hash, token_id) VALUES ($1, $2)`, Hash(c.Secret), c.TokenID)
}

const selectTokens = `SELECT k.id, k.kind, k.team_id, k.member_id, coalesce(m.role, '') = 'lead' FROM tokens k LEFT JOIN members m ON m.id = k.member_id `

func scanToken(row db.Row) (t Token, found bool) {
	found = row.Scan(&t.ID, &t.Kind, &t.Team, &t.Member, &t.Lead)
	return t, found
}

// Lookup returns the token that has a secret with this hash, unless it is revoked.
func Lookup(tx *db.Tx, hash string) (Token, error) {
	t, found := scanToken(tx.Row(selectTokens+`WHERE k.id = (SELECT token_id FROM secrets WHERE hash = $1) AND NOT k.revoked`, hash))
	if !found {
		return t, errBadToken()
	}
	return t, nil
}

// GetToken returns a token, revoked or not.
func GetToken(tx *db.Tx, id TokenID) (Token, bool) {
	return scanToken(tx.Row(selectTokens+`WHERE k.id = $1`, id))
}

// Check refuses a token that has been revoked.
func (t Token) Check(tx *db.Tx) error {
	if t.Kind != KindOperator && tx.Int(`SELECT 1 FROM tokens WHERE id = $1 AND NOT revoked`, t.ID) == 0 {
		return errBadToken()
	}
	return nil
}

func errBadToken() error {
	return fault.New(fault.Unauthenticated, "This token is unknown or revoked, or its member was removed. Ask the lead or the operator for a new one.")
}

// Revoke ends a token, and with it its parked waits and streams.
func Revoke(tx *db.Tx, t Token) {
	tx.Exec(`UPDATE tokens SET revoked = TRUE WHERE id = $1 AND NOT revoked`, t.ID)
	if t.Member == 0 {
		tx.WakeAll()
	}
}

// TokenInfo is a token as a list shows it.
type TokenInfo struct {
	ID        TokenID `json:"id"`
	Kind      string  `json:"kind"`
	Team      string  `json:"team,omitempty"`
	Member    string  `json:"member,omitempty"`
	Label     string  `json:"label,omitempty"`
	CreatedAt db.Time `json:"created_at"`
}

// Tokens returns up to limit working tokens with ids above after: all, or with
// a team only its own, or with membersOnly only its members'.
func Tokens(tx *db.Tx, team int64, membersOnly bool, after int64, limit int) []TokenInfo {
	where := `k.team_id = $1`
	if team == 0 {
		where = `k.team_id >= $1`
	}
	return db.All(tx, func(row db.Row) (t TokenInfo) {
		row.Scan(&t.ID, &t.Kind, &t.Team, &t.Member, &t.Label, &t.CreatedAt)
		return t
	}, `SELECT k.id, k.kind, coalesce(t.handle, CASE k.kind WHEN 'viewer' THEN '*' ELSE '' END), coalesce(m.name, ''), k.label, k.created_at
		FROM tokens k LEFT JOIN teams t ON t.id = k.team_id LEFT JOIN members m ON m.id = k.member_id
		WHERE `+where+` AND (k.member_id > 0 OR NOT $2) AND k.id > $3 AND NOT k.revoked ORDER BY k.id LIMIT $4`, team, membersOnly, after, limit)
}
