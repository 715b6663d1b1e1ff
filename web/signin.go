package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

var (
	signInPage = &page{template: "signin"}
	offerPage  = &page{template: "offer"}
)

const (
	spentLink    = "This link has been used or has expired. Ask for a new one, or make one as shown below."
	unknownToken = "This server does not know that token, or it has been revoked."
)

type signInForm struct {
	Next    string
	Problem string
}

// offer is the page that asks whether to use a sign-in link.
type offer struct {
	Code, Next string
	Kind       wire.TokenKind
}

// NewLink returns the path of a link that signs one browser in with a token, within 15 minutes.
func (d *Dashboard) NewLink(ctx context.Context, token team.Token) (path string, err error) {
	return d.newLink(ctx, team.LinkGrant, token)
}

func (d *Dashboard) newLink(ctx context.Context, grant team.Grant, token team.Token) (path string, err error) {
	err = d.store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
		path = "/signin?code=" + d.issue(tx, grant, token)
		return nil
	})
	return path, err
}

// serveNewLink takes no cookie, so that a session cannot prolong itself.
func (d *Dashboard) serveNewLink(w http.ResponseWriter, r *http.Request) {
	caller, err := d.service.Authenticate(r.Context(), api.Bearer(r))
	var path string
	if err == nil {
		path, err = d.NewLink(r.Context(), caller.Token)
	}
	if err != nil {
		sendJSON(w, refusal(err))
		return
	}
	sendJSON(w, reply{http.StatusOK, map[string]string{"path": path}})
}

// tokenOfLink only reads, so that a stranger's guesses cost no commit.
func (d *Dashboard) tokenOfLink(ctx context.Context, code string) (team.Token, error) {
	var token team.Token
	err := d.store.Read(ctx, func(tx *db.Tx) error {
		found, good := team.LinkGrant.Redeem(tx, d.hash(code))
		if !good {
			return errSignedOut
		}
		token = found
		return nil
	})
	return token, err
}

func (d *Dashboard) serveLink(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	code, next := query.Get("code"), query.Get("next")
	if code == "" {
		d.askToSignIn(w, r, http.StatusOK, signInForm{Next: next})
		return
	}
	signedIn, _ := d.authenticate(r) // nil for any reason is the same here
	token, err := d.tokenOfLink(r.Context(), code)
	switch {
	case err != nil && signedIn != nil:
		err = nil // a second click on a link leads on for whoever made the first
	case err != nil:
	case query.Has("ask") || signedIn != nil && signedIn.ID != token.ID:
		v := d.newVisit(r, signedIn)
		v.Title = "Sign in"
		v.Data = offer{Code: code, Next: localPath(next), Kind: token.Kind}
		sendDocument(w, http.StatusOK, offerPage, v)
		return
	default:
		err = d.startSession(w, r, token, code)
	}
	d.finishSignIn(w, r, err, signInForm{Next: next, Problem: spentLink})
}

// serveSignIn takes a pasted token, or the code of a link that the person has agreed to use.
func (d *Dashboard) serveSignIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	next := r.PostFormValue("next")
	if code := r.PostFormValue("code"); code != "" {
		token, err := d.tokenOfLink(r.Context(), code)
		if err == nil {
			err = d.startSession(w, r, token, code)
		}
		d.finishSignIn(w, r, err, signInForm{Next: next, Problem: spentLink})
		return
	}
	secret, _ := endpoint.Token(r.PostFormValue("token")) // what cannot be a token is refused like a wrong one
	caller, err := d.service.Authenticate(r.Context(), secret)
	if err == nil {
		err = d.startSession(w, r, caller.Token, "")
	}
	d.finishSignIn(w, r, err, signInForm{Next: next, Problem: unknownToken})
}

// startSession uses up the code of a link, if there is one.
func (d *Dashboard) startSession(w http.ResponseWriter, r *http.Request, token team.Token, code string) error {
	var secret string
	err := d.store.Write(r.Context(), db.NoTeam, func(tx *db.Tx) error {
		if code != "" {
			wasUnused := team.WithdrawGrant(tx, d.hash(code))
			if !wasUnused {
				return errSignedOut
			}
		}
		secret = d.issue(tx, team.SessionGrant, token)
		return nil
	})
	if err == nil {
		setCookie(w, r, secret)
	}
	return err
}

func (d *Dashboard) finishSignIn(w http.ResponseWriter, r *http.Request, err error, refused signInForm) {
	switch {
	case err == nil:
		http.Redirect(w, r, localPath(refused.Next), http.StatusSeeOther)
	case fault.Is(err, fault.Unauthenticated):
		d.askToSignIn(w, r, http.StatusUnauthorized, refused)
	default:
		d.sendProblem(w, d.newVisit(r, nil), err)
	}
}

// localPath keeps a sign-in from leading to another site.
func localPath(next string) string {
	to, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, "/teams/") || strings.Contains(to.Path, "/../") {
		return "/"
	}
	return to.RequestURI()
}

func (d *Dashboard) askToSignIn(w http.ResponseWriter, r *http.Request, status int, form signInForm) {
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	v := d.newVisit(r, nil)
	v.Title = "Sign in"
	v.Data = form
	sendDocument(w, status, signInPage, v)
}

func (d *Dashboard) serveSignOut(w http.ResponseWriter, r *http.Request) {
	caller, err := d.authenticate(r)
	if err == nil {
		err = d.store.Write(r.Context(), db.NoTeam, func(tx *db.Tx) error {
			for _, cookie := range sessionCookies(r) {
				ended := team.WithdrawGrant(tx, d.hash(cookie.Value))
				if ended {
					tx.WakeAll() // ends the streams of the session's other tabs
				}
			}
			return nil
		})
	}
	if err != nil && !fault.Is(err, fault.Unauthenticated) {
		d.sendProblem(w, d.newVisit(r, caller), err)
		return
	}
	setCookie(w, r, "")
	http.Redirect(w, r, "/signin", http.StatusSeeOther)
}
