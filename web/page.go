package web

import (
	"bytes"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/teamboard/teamboard/api"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
)

// page is one kind of view. Its template defines "content".
type page struct {
	template string
	tab      string
	// prepare does what cannot be done in a snapshot.
	prepare func(*visit) error
	// load returns what the template shows.
	load func(*visit, *db.Tx) (any, error)

	parse  sync.Once
	parsed *template.Template
}

var problemPage = &page{template: "problem"}

// missingPage answers a mistyped address, which would otherwise get the API's JSON.
var missingPage = &page{load: func(*visit, *db.Tx) (any, error) {
	return nil, fault.New(fault.NotFound, "This team has no such page.")
}}

// execute renders "document", or "app", which is the part of it that a stream keeps up to date.
func (p *page) execute(part string, v *visit) ([]byte, error) {
	p.parse.Do(func() {
		p.parsed = template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/parts/*.html", "templates/"+p.template+".html"))
	})
	var out bytes.Buffer
	err := p.parsed.ExecuteTemplate(&out, part, v)
	return out.Bytes(), err
}

// fill reads all that a page shows from one snapshot.
func (p *page) fill(v *visit) error {
	if v.Tab = p.tab; p.prepare != nil {
		if err := p.prepare(v); err != nil {
			return err
		}
	}
	return v.store.Read(v.request.Context(), func(tx *db.Tx) (err error) {
		if v.actor != nil {
			if err := v.actor.Refresh(tx); err != nil {
				return err
			}
			v.actor.ReloadTeam(tx)
			v.Team = v.summarize(tx, v.actor)
		}
		v.Data, err = p.load(v, tx)
		v.Live = err == nil
		return err
	})
}

func (d *Dashboard) servePage(p *page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := d.authenticate(r)
		v := d.newVisit(r, caller)
		if err == nil {
			err = v.enter()
		}
		if strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
			if err == nil {
				err = d.serveLive(w, p, v)
			}
			if err != nil {
				sendJSON(w, refusal(err))
			}
			return
		}
		if err == nil {
			err = p.fill(v)
		}
		switch {
		case fault.Is(err, fault.Unauthenticated) && strings.Contains(r.Header.Get("Accept"), "text/html"):
			http.Redirect(w, r, "/signin?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
		case fault.Is(err, fault.Unauthenticated):
			d.askToSignIn(w, r, http.StatusUnauthorized, signInForm{Next: r.URL.RequestURI()})
		case err != nil:
			d.sendProblem(w, v, err)
		default:
			sendDocument(w, http.StatusOK, p, v)
		}
	}
}

func (d *Dashboard) sendProblem(w http.ResponseWriter, v *visit, err error) {
	status, e := api.Explain(err)
	v.Title, v.Data = http.StatusText(status), e.Message
	sendDocument(w, status, problemPage, v)
}

func sendDocument(w http.ResponseWriter, status int, p *page, v *visit) {
	document, err := p.execute("document", v)
	if err != nil {
		slog.Error("could not render a page", "page", p.template, "error", err)
		http.Error(w, "The page could not be shown. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	send(w, status, "text/html; charset=utf-8", document)
}
