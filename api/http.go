// Package api serves the tools over HTTP and MCP, and a team's changes as events. It holds no rule: each route
// turns a request into a call of package call. It serves the server and is no library: programs use api/client.
package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/doze"
	"github.com/teamboard/teamboard/internal/fault"
)

const (
	typeJSON   = "application/json"
	typeText   = "text/plain; charset=utf-8"
	typeEvents = "text/event-stream"
)

// server is what the routes share.
type server struct {
	service  *call.Service
	sleepers *doze.Room
	intake   intake
}

// Routes adds the API to a router.
func Routes(r chi.Router, service *call.Service, sleepers *doze.Room) {
	s := &server{service: service, sleepers: sleepers, intake: newIntake()}
	// A call checks its token in its own transaction, so its route need only identify the caller.
	identified, authenticated := withCaller(service.Identify), withCaller(service.Authenticate)

	r.Get("/healthz", serveHealth)
	r.Get("/readyz", s.serveReady)
	r.Get("/openapi.json", serveOpenAPI(service))
	r.Get("/metrics", identified(s.serveMetrics))
	r.Get("/v1/whoami", authenticated(serveWhoAmI))
	r.Get("/v1/tools", authenticated(s.serveToolList))
	r.Post("/v1/tools/{name}", identified(s.withArguments(s.serveTool)))
	for _, tool := range service.ForPrograms() {
		r.Post("/v1/agent/"+tool.Name, identified(s.withArguments(s.serveProgram(tool))))
	}
	r.Post("/v1/alerts", authenticated(s.withArguments(s.serveAlerts)))
	r.Post("/v1/alerts/test", authenticated(s.withArguments(s.serveTestNotify)))
	const valuePath = "/v1/teams/{team}/blackboard/*"
	r.Get(valuePath, identified(s.serveGetValue))
	r.Head(valuePath, identified(s.serveGetValue))
	r.Put(valuePath, identified(s.withBody(wire.MaxValue, valueTooLarge, s.servePutValue)))
	r.Get("/v1/teams/{team}/events", authenticated(s.serveChanges))
	r.Post("/v1/watch", identified(s.withArguments(s.serveWatch)))
	r.Get("/v1/events", authenticated(s.serveTeamEvents))
	r.Handle("/mcp", s.newMCP())
	r.NotFound(serveNotFound)
	r.MethodNotAllowed(serveWrongMethod)
}

func serveNotFound(w http.ResponseWriter, r *http.Request) {
	writeError(w, r, 0, fault.New(fault.NotFound,
		"There is no such route. Call a tool with POST /v1/tools/NAME; /openapi.json lists the routes."))
}

func serveWrongMethod(w http.ResponseWriter, r *http.Request) {
	writeError(w, r, http.StatusMethodNotAllowed,
		fault.Invalid("This route does not take %.16s. Call a tool with POST; /openapi.json lists the routes.", r.Method))
}

// handler serves a caller. It returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request, *call.Caller) error

// withCaller returns the way to serve whomever find takes a request's token for.
func withCaller(find func(context.Context, string) (*call.Caller, error)) func(handler) http.HandlerFunc {
	return func(serve handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			caller, err := find(r.Context(), Bearer(r))
			if err == nil {
				err = serve(w, r, caller)
			}
			if err != nil {
				writeError(w, r, 0, err)
			}
		}
	}
}

// Bearer returns a request's token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// formatOf is Text if the client asks for text ahead of JSON.
func formatOf(r *http.Request) call.Format {
	before, _, found := strings.Cut(r.Header.Get("Accept"), "text/plain")
	if found && !strings.Contains(before, typeJSON) {
		return call.Text
	}
	return call.JSON
}

func contentType(format call.Format) string {
	if format == call.Text {
		return typeText
	}
	return typeJSON
}

func requestOf(r *http.Request, caller *call.Caller, arguments []byte) call.Request {
	observe := r.URL.RawQuery != "" && r.URL.Query().Get("observe") == "true"
	return call.Request{Caller: caller, Arguments: arguments, Format: formatOf(r), Observe: observe}
}

func (s *server) serveTool(w http.ResponseWriter, r *http.Request, caller *call.Caller, arguments []byte) error {
	request := requestOf(r, caller, arguments)
	request.Tool = chi.URLParam(r, "name")
	s.serveCall(w, r, request, s.service.Call)
	return nil
}

func (s *server) serveProgram(tool *call.Tool) bodyHandler {
	run := func(ctx context.Context, request call.Request) ([]byte, error) {
		response, err := s.service.Run(ctx, tool, request)
		return response.Body, err
	}
	return func(w http.ResponseWriter, r *http.Request, caller *call.Caller, arguments []byte) error {
		request := requestOf(r, caller, arguments)
		request.Format = call.JSON
		s.serveCall(w, r, request, run)
		return nil
	}
}

// runner makes a call.
type runner func(context.Context, call.Request) ([]byte, error)

func (s *server) serveCall(w http.ResponseWriter, r *http.Request, request call.Request, run runner) {
	format := request.Format
	s.serveSleeper(w, r, func(ctx context.Context, w http.ResponseWriter, asleep func() error) {
		request.Asleep = asleep
		answer, err := run(ctx, request)
		if err != nil {
			sendError(w, format, 0, err)
			return
		}
		send(w, http.StatusOK, contentType(format), answer)
	})
}

// sleeper answers a request on w. If it sleeps first, it calls asleep before, and gives up if that fails.
type sleeper func(ctx context.Context, w http.ResponseWriter, asleep func() error)

// serveSleeper sees to the memory of a request that may sleep.
func (s *server) serveSleeper(w http.ResponseWriter, r *http.Request, serve sleeper) {
	// A large request keeps its memory for as long as its handler runs, so it must not doze.
	if body := largeBodyOf(r.Context()); body != nil {
		serve(r.Context(), w, body.moveToSleeping)
		return
	}
	s.sleepers.Serve(w, r, func(ctx context.Context, w http.ResponseWriter, asleep func()) {
		serve(ctx, w, func() error {
			asleep()
			return nil
		})
	})
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only if the client is gone
}

func sendJSON(w http.ResponseWriter, status int, value any) error {
	body, err := call.EncodeJSON(value)
	if err == nil {
		send(w, status, typeJSON, body)
	}
	return err
}
