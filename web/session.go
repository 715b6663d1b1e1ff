package web

import (
	"crypto/rand"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

const (
	cookiePrefix = "teamboard_"
	mostCookies  = 20
)

var errSignedOut = fault.New(fault.Unauthenticated, "You are not signed in.")

// hash depends on the operator's token, so replacing that signs everyone out.
func (d *Dashboard) hash(secret string) string { return team.Hash(d.operatorToken + " " + secret) }

// issue returns a new secret that stands for the token.
func (d *Dashboard) issue(tx *db.Tx, grant team.Grant, token team.Token) string {
	secret := rand.Text()
	grant.Issue(tx, d.hash(secret), token)
	return secret
}

// authenticate returns who sent a request: the holder of its bearer token, or else of its session.
func (d *Dashboard) authenticate(r *http.Request) (*call.Caller, error) {
	if bearer := api.Bearer(r); bearer != "" {
		return d.service.Authenticate(r.Context(), bearer)
	}
	var caller *call.Caller
	err := d.store.Read(r.Context(), func(tx *db.Tx) error {
		for _, cookie := range sessionCookies(r) {
			token, good := team.SessionGrant.Redeem(tx, d.hash(cookie.Value))
			if good {
				caller = &call.Caller{Token: token}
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
	own := cookieName(r)
	others := slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool {
		return !strings.HasPrefix(c.Name, cookiePrefix) || c.Name == own
	})
	slices.Reverse(others) // browsers send the newest last
	all, _ := firstOf(slices.Concat(r.CookiesNamed(own), others), mostCookies)
	return all
}

// setCookie with no secret removes the cookie.
func setCookie(w http.ResponseWriter, r *http.Request, secret string) {
	cookie := &http.Cookie{
		Name:     cookieName(r),
		Value:    secret,
		Path:     "/",
		MaxAge:   int(team.SessionGrant.Life.Seconds()),
		HttpOnly: true,
		SameSite: http.SameSiteLaxMode,
		Secure:   isHTTPS(r),
	}
	if secret == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// isHTTPS reports whether the browser uses HTTPS, with this server or with a proxy in front of it.
func isHTTPS(r *http.Request) bool {
	return r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
}
