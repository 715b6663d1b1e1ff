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
	// isPart says that the content is sent bare, to be put into another page.
	isPart bool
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
	return nil, fault.New(fault.NotFound, "There is no such page.")
}}

// execute renders "document", "content", or "app", which is what a stream keeps up to date.
func (p *page) execute(name string, v *visit) ([]byte, error) {
	p.parse.Do(func() {
		empty := template.New("").Funcs(functions)
		p.parsed = template.Must(empty.ParseFS(files, "templates/parts/*.html", "templates/"+p.template+".html"))
	})
	var out bytes.Buffer
	err := p.parsed.ExecuteTemplate(&out, name, v)
	return out.Bytes(), err
}

// fill reads all that a page shows from one snapshot.
func (p *page) fill(v *visit) error {
	v.Tab = p.tab
	if p.prepare != nil {
		err := p.prepare(v)
		if err != nil {
			return err
		}
	}
	err := v.inTurn("loading", func() error { return p.readSnapshot(v) })
	if err != nil || len(v.costlyWork) == 0 {
		return err
	}
	// This has a turn of its own, so that a long diff does not hold up the team's other pages.
	return v.inTurn("highlighting", v.doCostlyWork)
}

func (p *page) readSnapshot(v *visit) error {
	ctx := v.request.Context()
	if v.actor != nil {
		ctx = db.ForTeam(ctx, v.actor.Team.ID)
	}
	return v.store.Read(ctx, func(tx *db.Tx) error {
		if v.actor != nil {
			err := v.actor.Refresh(tx)
			if err != nil {
				return err
			}
			v.actor.ReloadTeam(tx)
			v.summarize(tx)
		}
		data, err := p.load(v, tx)
		v.Data = data
		v.Live = err == nil
		return err
	})
}

// inTurn lets one of a team's pages do a kind of work at a time, so that they cannot take every core.
func (v *visit) inTurn(kind string, work func() error) error {
	teamID := int64(db.NoTeam)
	if v.actor != nil {
		teamID = v.actor.Team.ID
	}
	release, err := v.store.Alone(v.request.Context(), teamID, kind)
	if err != nil {
		return err
	}
	defer release()
	return work()
}

// afterSnapshot puts off costly work, such as highlighting, until the page no longer holds one of the database's readers.
func (v *visit) afterSnapshot(work func()) { v.costlyWork = append(v.costlyWork, work) }

func (v *visit) doCostlyWork() error {
	for _, work := range v.costlyWork {
		work()
	}
	v.costlyWork = nil
	return nil
}

func accepts(r *http.Request, contentType string) bool {
	return strings.Contains(r.Header.Get("Accept"), contentType)
}

func (d *Dashboard) servePage(p *page) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := d.authenticate(r)
		v := d.newVisit(r, caller)
		if err == nil {
			err = v.enter()
		}
		if accepts(r, "text/event-stream") {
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
		case fault.Is(err, fault.Unauthenticated) && accepts(r, "text/html"):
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
	v.Title = http.StatusText(status)
	v.Data = e.Message
	sendDocument(w, status, problemPage, v)
}

func sendDocument(w http.ResponseWriter, status int, p *page, v *visit) {
	name := "document"
	if p.isPart {
		name = "content"
	}
	document, err := p.execute(name, v)
	if err != nil {
		slog.Error("could not render a page", "page", p.template, "error", err)
		http.Error(w, "The page could not be shown. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	send(w, status, "text/html; charset=utf-8", document)
}
