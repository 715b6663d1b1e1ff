package web

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/endpoint"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

var signInPage = &page{template: "signin"}

type signInForm struct {
	Next    string
	Problem string
}

// NewLink returns the path of a link that signs one browser in with a token, within 15 minutes.
func (d *Dashboard) NewLink(ctx context.Context, token team.Token) (path string, err error) {
	err = d.store.Write(ctx, db.NoTeam, func(tx *db.Tx) error {
		path = "/signin?code=" + d.issue(tx, team.LinkGrant, token)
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

func (d *Dashboard) serveLink(w http.ResponseWriter, r *http.Request) {
	code, next := r.URL.Query().Get("code"), r.URL.Query().Get("next")
	if code == "" {
		d.askToSignIn(w, r, http.StatusOK, signInForm{Next: next})
		return
	}
	var token team.Token
	var good bool
	// Look before writing, so that a stranger's guesses cost no commit.
	err := d.store.Read(r.Context(), func(tx *db.Tx) error {
		token, good = team.LinkGrant.Redeem(tx, d.hash(code))
		return nil
	})
	if good {
		err = d.startSession(w, r, token, code)
	} else if err == nil {
		_, err = d.authenticate(r) // a second click on a link leads on for whoever made the first
	}
	d.finishSignIn(w, r, err, signInForm{next, "This link has been used or has expired. Run teamboard open for a new one."})
}

func (d *Dashboard) serveSignIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	secret, _ := endpoint.Token(r.PostFormValue("token")) // what cannot be a token is refused like a wrong one
	caller, err := d.service.Authenticate(r.Context(), secret)
	if err == nil {
		err = d.startSession(w, r, caller.Token, "")
	}
	d.finishSignIn(w, r, err, signInForm{r.PostFormValue("next"), "This server does not know that token, or it has been revoked."})
}

// startSession uses up the code of a link, if there is one.
func (d *Dashboard) startSession(w http.ResponseWriter, r *http.Request, token team.Token, code string) error {
	var secret string
	err := d.store.Write(r.Context(), db.NoTeam, func(tx *db.Tx) error {
		if code != "" && !team.WithdrawGrant(tx, d.hash(code)) {
			return errSignedOut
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
	v.Title, v.Data = "Sign in", form
	sendDocument(w, status, signInPage, v)
}

func (d *Dashboard) serveSignOut(w http.ResponseWriter, r *http.Request) {
	caller, err := d.authenticate(r)
	if err == nil {
		err = d.store.Write(r.Context(), db.NoTeam, func(tx *db.Tx) error {
			for _, cookie := range sessionCookies(r) {
				if team.WithdrawGrant(tx, d.hash(cookie.Value)) {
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
