package team

import (
	"math"
	"slices"
	"time"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
)

// Grant is a kind of secret that stands for a token for a while. Only the secret's hash is stored.
type Grant struct {
	kind string
	Life time.Duration
}

var (
	// SessionGrant keeps a browser signed in.
	SessionGrant = Grant{kind: "session", Life: 30 * 24 * time.Hour}
	// LinkGrant is the code in a link that starts one session.
	LinkGrant = Grant{kind: "link", Life: 15 * time.Minute}
	// InvitationGrant is the same in a link for someone else, who may take longer to open it.
	InvitationGrant = Grant{kind: LinkGrant.kind, Life: 24 * time.Hour}
)

// mostGrants is how many of one kind a token has. One more ends the oldest.
const mostGrants = 100

// Issue lets the secret with this hash stand for the token.
func (g Grant) Issue(tx *db.Tx, hash string, token Token) {
	tx.Exec(`DELETE FROM sessions WHERE expires_at <= $1 OR hash IN (
		SELECT hash FROM sessions WHERE kind = $2 AND token_id = $3 ORDER BY expires_at DESC LIMIT $4 OFFSET $5)`,
		tx.Now, g.kind, token.ID, mostGrants, mostGrants-1)
	tx.Exec(`INSERT INTO sessions (hash, kind, token_id, expires_at) VALUES ($1, $2, $3, $4)`,
		hash, g.kind, token.ID, tx.Now.Add(g.Life))
}

// Redeem returns the token that the secret with this hash stands for, if both still work.
func (g Grant) Redeem(tx *db.Tx, hash string) (Token, bool) {
	var id wire.TokenID
	row := tx.Row(`SELECT token_id FROM sessions WHERE hash = $1 AND kind = $2 AND expires_at > $3`,
		hash, g.kind, tx.Now)
	if !row.Scan(&id) {
		return Token{}, false
	}
	if id == 0 {
		return Token{Kind: wire.KindOperator}, true
	}
	token, found := GetToken(tx, id)
	return token, found && token.Check(tx) == nil
}

// WithdrawGrant ends the grant with this hash, and reports whether there was one.
func WithdrawGrant(tx *db.Tx, hash string) bool {
	return tx.Affected(`DELETE FROM sessions WHERE hash = $1`, hash) > 0
}

// Viewers returns the working viewer tokens that are for this team alone.
func Viewers(tx *db.Tx, team int64) []wire.TokenInfo {
	isOther := func(t wire.TokenInfo) bool { return t.Kind != wire.KindViewer }
	return slices.DeleteFunc(Tokens(tx, team, false, 0, math.MaxInt32), isOther)
}
