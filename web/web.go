// Package web is the dashboard: pages rendered on the server, and sent again
// over server-sent events when they change. It serves the server and is no library.
package web

import (
	"context"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/team"
	"github.com/teamboard/teamboard/watch"
)

// contentPolicy lets a page use this server's own files and nothing else: no inline script or style either.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Dashboard serves the pages.
type Dashboard struct {
	// DataFolder is the server's, for the commands that pages show. It is "" if the commands need not be told.
	DataFolder string

	service       *call.Service
	store         *db.DB
	hub           *watch.Hub
	presence      *team.Presence
	operatorToken string
	notice        string
	running       context.Context
	pace          pace

	mu      sync.Mutex
	screens map[screenKey]*screen
}

// New returns a dashboard whose streams end with ctx. A notice is shown on every page.
func New(ctx context.Context, service *call.Service, parts call.Config, notice string) *Dashboard {
	return &Dashboard{
		service:       service,
		store:         parts.Store,
		hub:           parts.Hub,
		presence:      parts.Presence,
		operatorToken: parts.OperatorToken,
		notice:        notice,
		running:       ctx,
		screens:       map[screenKey]*screen{},
	}
}

// Routes adds the dashboard to a router.
func (d *Dashboard) Routes(r chi.Router) {
	d.catchMistypedAddresses(r)
	r = r.With(secureHeaders, http.NewCrossOriginProtection().Handler)
	for path, p := range map[string]*page{
		"/":                              teamsPage,
		"/teams/{team}":                  overviewPage,
		"/teams/{team}/members/{member}": memberPage,
		"/teams/{team}/messages":         messagesPage,
		"/teams/{team}/messages/{id}":    messagePage,
		"/teams/{team}/timeline":         timelinePage,
		"/teams/{team}/blackboard":       blackboardPage,
		"/teams/{team}/tasks":            tasksPage,
		"/teams/{team}/tasks/{id}":       taskPage,
		"/teams/{team}/tasks/{id}/diff":  diffPart,
		"/teams/{team}/recap":            recapPage,
		"/teams/{team}/settings":         settingsPage,
		"/teams/{team}/":                 overviewPage,
		"/teams/{team}/*":                missingPage,
	} {
		r.Get(path, d.servePage(p))
	}
	for _, path := range []string{"/teams", "/teams/"} {
		r.Method(http.MethodGet, path, http.RedirectHandler("/", http.StatusSeeOther))
	}
	r.Get("/needs", d.serveNeeds)
	r.Post("/actions/{tool}", d.serveAction)
	r.Get("/signin", d.serveLink)
	r.Post("/signin", d.serveSignIn)
	r.Post("/signout", d.serveSignOut)
	r.Post("/v1/signin-links", d.serveNewLink)
	r.Get("/static/{version}/*", serveStatic)
}

// catchMistypedAddresses gives a browser a page where the router would answer with the API's JSON.
func (d *Dashboard) catchMistypedAddresses(r chi.Router) {
	mux, isMux := r.(*chi.Mux)
	if !isMux {
		return
	}
	forPrograms := mux.NotFoundHandler()
	forPeople := secureHeaders(d.servePage(missingPage))
	mux.NotFound(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && accepts(r, "text/html") {
			forPeople.ServeHTTP(w, r)
		} else {
			forPrograms.ServeHTTP(w, r)
		}
	})
}

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
