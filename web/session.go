package web

import (
	"context"
	"crypto/rand"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// grant is a kind of secret that stands for a token.
type grant struct {
	kind string
	life time.Duration
}

var (
	session = grant{"session", 30 * 24 * time.Hour}
	link    = grant{"link", 15 * time.Minute}
)

const (
	// mostGrants is how many of one kind a token has. One more ends the oldest.
	mostGrants   = 100
	cookiePrefix = "teamboard_"
	mostCookies  = 20
)

var errSignedOut = fault.New(fault.Unauthenticated, "You are not signed in.")

// hash depends on the operator's token, so replacing that signs everyone out.
func (d *Dashboard) hash(secret string) string { return team.Hash(d.operatorToken + " " + secret) }

func (d *Dashboard) issue(tx *db.Tx, g grant, token team.Token) (secret string) {
	secret = rand.Text()
	tx.Exec(`DELETE FROM sessions WHERE expires_at <= $1 OR hash IN (
		SELECT hash FROM sessions WHERE kind = $2 AND token_id = $3 ORDER BY expires_at DESC LIMIT $4 OFFSET $5)`, tx.Now, g.kind, token.ID, mostGrants, mostGrants-1)
	tx.Exec(`INSERT INTO sessions (hash, kind, token_id, expires_at) VALUES ($1, $2, $3, $4)`, d.hash(secret), g.kind, token.ID, tx.Now.Add(g.life))
	return secret
}

// redeem returns the token that a secret stands for, if both still work.
func (d *Dashboard) redeem(tx *db.Tx, g grant, secret string) (team.Token, bool) {
	var id team.TokenID
	if !tx.Row(`SELECT token_id FROM sessions WHERE hash = $1 AND kind = $2 AND expires_at > $3`, d.hash(secret), g.kind, tx.Now).Scan(&id) {
		return team.Token{}, false
	}
	if id == 0 {
		return team.Token{Kind: team.KindOperator}, true
	}
	token, found := team.GetToken(tx, id)
	return token, found && token.Check(tx) == nil
}

func (d *Dashboard) withdraw(tx *db.Tx, secret string) (found bool) {
	return tx.Affected(`DELETE FROM sessions WHERE hash = $1`, d.hash(secret)) > 0
}

// authenticate returns who sent a request: the holder of its bearer token, or else of its session.
func (d *Dashboard) authenticate(r *http.Request) (caller *api.Caller, err error) {
	if bearer := api.Bearer(r); bearer != "" {
		return d.service.Authenticate(bearer)
	}
	err = d.store.Read(context.TODO(), func(tx *db.Tx) error {
		for _, cookie := range sessionCookies(r) {
			if token, ok := d.redeem(tx, session, cookie.Value); ok {
				caller = &api.Caller{Token: token}
				return nil
			}
		}
		return errSignedOut
	})
	return caller, err
}

// cookieName has the port in it. All ports of a host share cookies, so two servers there would sign each other out.
func cookieName(r *http.Request) string {
	_, port, _ := net.SplitHostPort(r.Host)
	return cookiePrefix + port
}

// sessionCookies returns this port's cookie, then the others': they may be from other nodes of one database.
func sessionCookies(r *http.Request) []*http.Cookie {
	own := r.CookiesNamed(cookieName(r))
	others := slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, cookiePrefix) || c.Name == cookieName(r) })
	slices.Reverse(others) // browsers send the newest last
	all := slices.Concat(own, others)
	return all[:min(len(all), mostCookies)]
}

// setCookie with no secret removes the cookie.
func setCookie(w http.ResponseWriter, r *http.Request, secret string) {
	cookie := &http.Cookie{Name: cookieName(r), Value: secret, Path: "/", MaxAge: int(session.life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"}
	if secret == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}
