package team

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// Token is what never changes about a token. The operator's is not stored, and has the id 0.
type Token struct {
	ID     int64
	Kind   wire.TokenKind
	Team   int64 // 0: not bound to one
	Member int64
	Lead   bool // a member token of the lead
}

// NewSecret returns the text of a token.
func NewSecret() string { return "tb_" + rand.Text() }

// Hash is all that is stored of a secret. It has 128 random bits, so it needs no salt and no slow hash.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// IssueFor makes the token that a caller asks for. teamID is 0 for a viewer of every team.
func IssueFor(tx *db.Tx, caller Token, teamID int64, args wire.TokenCreateArgs) (wire.Credential, error) {
	token := Token{Kind: cmp.Or(args.Kind, wire.KindMember), Team: teamID}
	if err := cmp.Or(caller.CheckIssue(token.Kind), CheckTokenArgs(args)); err != nil {
		return wire.Credential{}, err
	}
	switch token.Kind {
	case wire.KindHarness:
		// It sees only the teams that it creates.
		token.Team = 0
	case wire.KindMember:
		m, err := FindCurrent(tx, teamID, args.Member)
		if err != nil {
			return wire.Credential{}, err
		}
		if m.Role == wire.RoleUser {
			return wire.Credential{}, fault.Invalid("The user has the operator's token and no other. Name a member.")
		}
		if err := caller.checkIssueFor(tx, m); err != nil {
			return wire.Credential{}, err
		}
		token.Member = m.ID
	}
	return Issue(tx, token, args.Label), nil
}

// CheckTokenArgs refuses arguments that describe no token, in whichever team.
func CheckTokenArgs(args wire.TokenCreateArgs) error {
	forMember := cmp.Or(args.Kind, wire.KindMember) == wire.KindMember
	if forMember != (args.Member != "") {
		return fault.Invalid(`Pass kind "member" with member, or kind "harness" or "viewer" without.`)
	}
	return CheckLabel("label", args.Label, maxLabel)
}

// Issue makes a token.
func Issue(tx *db.Tx, t Token, label string) wire.Credential {
	id := tx.Insert(`INSERT INTO tokens (kind, team_id, member_id, created_at, label)
		VALUES ($1, $2, $3, $4, $5) RETURNING id`, t.Kind, t.Team, t.Member, tx.Now, label)
	credential := wire.Credential{TokenID: wire.TokenID(id)}
	Reissue(tx, &credential)
	return credential
}

// issueToMembersAfter makes the first token of each member with an id above this one, in their order.
func issueToMembersAfter(tx *db.Tx, teamID, member int64) []wire.Credential {
	tx.Exec(`INSERT INTO tokens (kind, team_id, member_id, created_at, label)
		SELECT 'member', team_id, id, $3, '' FROM members WHERE team_id = $1 AND id > $2 ORDER BY id`, teamID, member, tx.Now)
	ids := db.Column[wire.TokenID](tx, `SELECT id FROM tokens WHERE team_id = $1 AND member_id > $2 ORDER BY member_id`,
		teamID, member)
	var credentials []wire.Credential
	var secrets [][]any
	for _, id := range ids {
		credential := wire.Credential{TokenID: id, Token: NewSecret()}
		credentials = append(credentials, credential)
		secrets = append(secrets, []any{Hash(credential.Token), id})
	}
	tx.InsertRows(`secrets (hash, token_id)`, secrets)
	return credentials
}

// Reissue gives the token one more secret. Revoking it ends them all.
func Reissue(tx *db.Tx, c *wire.Credential) {
	c.Token = NewSecret()
	tx.Exec(`INSERT INTO secrets (hash, token_id) VALUES ($1, $2)`, Hash(c.Token), c.TokenID)
}

const selectTokens = `SELECT k.id, k.kind, k.team_id, k.member_id, coalesce(m.role, '') = 'lead'
	FROM tokens k LEFT JOIN members m ON m.id = k.member_id `

func scanToken(row db.Row) (t Token, found bool) {
	found = row.Scan(&t.ID, &t.Kind, &t.Team, &t.Member, &t.Lead)
	return t, found
}

// Lookup returns the token that has a secret with this hash, unless it is revoked.
func Lookup(tx *db.Tx, hash string) (Token, error) {
	const query = selectTokens + `WHERE k.id = (SELECT token_id FROM secrets WHERE hash = $1) AND NOT k.revoked`
	t, found := scanToken(tx.Row(query, hash))
	if !found {
		return Token{}, errBadToken()
	}
	return t, nil
}

// GetToken returns a token, revoked or not.
func GetToken(tx *db.Tx, id wire.TokenID) (Token, bool) {
	return scanToken(tx.Row(selectTokens+`WHERE k.id = $1`, id))
}

// FindToken returns a token that the actor may revoke. The actor is nil for the operator, who may revoke any.
func FindToken(tx *db.Tx, a *Actor, id wire.TokenID) (Token, error) {
	t, found := GetToken(tx, id)
	if !found || a != nil && !a.seesToken(t) {
		return Token{}, fault.New(fault.NotFound, "You have no token %s. token_list shows the ids.", id)
	}
	return t, nil
}

// Check refuses a token that has been revoked.
func (t Token) Check(tx *db.Tx) error {
	if t.Kind == wire.KindOperator {
		return nil
	}
	if tx.Int(`SELECT 1 FROM tokens WHERE id = $1 AND NOT revoked`, t.ID) == 0 {
		return errBadToken()
	}
	return nil
}

func errBadToken() error {
	return fault.New(fault.Unauthenticated,
		"This token is unknown or revoked, or its member was removed. Ask the lead or the operator for a new one.")
}

// Revoke ends a token, and with it its parked waits and streams.
func Revoke(tx *db.Tx, t Token) {
	tx.Exec(`UPDATE tokens SET revoked = TRUE WHERE id = $1 AND NOT revoked`, t.ID)
	// Only a member's waits are woken by the log's entry.
	if t.Member == 0 {
		tx.WakeAll()
	}
}

// Tokens returns up to limit working tokens with ids above after: all, or with
// a team only its own, or with membersOnly only its members'.
func Tokens(tx *db.Tx, team int64, membersOnly bool, after int64, limit int) []wire.TokenInfo {
	ofTeam := `k.team_id = $1`
	if team == 0 {
		ofTeam = `k.team_id >= $1`
	}
	scan := func(row db.Row) (t wire.TokenInfo) {
		row.Scan(&t.ID, &t.Kind, &t.Team, &t.Member, &t.Label, &t.CreatedAt)
		return t
	}
	return db.All(tx, scan, `SELECT k.id, k.kind, coalesce(t.handle, CASE k.kind WHEN 'viewer' THEN '*' ELSE '' END),
			coalesce(m.name, ''), k.label, k.created_at
		FROM tokens k LEFT JOIN teams t ON t.id = k.team_id LEFT JOIN members m ON m.id = k.member_id
		WHERE `+ofTeam+` AND (k.member_id > 0 OR NOT $2) AND k.id > $3 AND NOT k.revoked
			AND (k.team_id = 0 OR t.id IS NOT NULL)
		ORDER BY k.id LIMIT $4`, team, membersOnly, after, limit)
}
