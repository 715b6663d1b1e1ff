package api

import (
	"bytes"
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/version"
)

const (
	typeJSON = "application/json"
	typeText = "text/plain; charset=utf-8"
)

// Routes adds the API to a router.
func (s *Service) Routes(r chi.Router) {
	r.Get("/healthz", func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, typeText, []byte("ok\n")) })
	r.Get("/readyz", s.serveReady)
	r.Get("/openapi.json", serveOpenAPI)
	r.Get("/metrics", handle(s.identify, s.serveMetrics))
	r.Get("/v1/whoami", handle(s.Authenticate, serveWhoAmI))
	r.Get("/v1/tools", handle(s.Authenticate, serveToolList))
	r.Post("/v1/tools/{name}", handle(s.identify, s.withArguments(s.serveTool)))
	for _, t := range agentRoutes {
		r.Post("/v1/agent/"+t.name, handle(s.identify, s.withArguments(s.serveAgent(t))))
	}
	r.Get("/v1/teams/{team}/blackboard/*", handle(s.identify, s.serveGetValue))
	r.Head("/v1/teams/{team}/blackboard/*", handle(s.identify, s.serveGetValue))
	r.Put("/v1/teams/{team}/blackboard/*", handle(s.identify, s.withBody(blackboard.MaxValue, valueTooLarge, s.servePutValue)))
	r.Get("/v1/teams/{team}/events", handle(s.Authenticate, s.serveEvents))
	r.Get("/v1/events", handle(s.Authenticate, s.serveTeamEvents))
	r.Handle("/mcp", s.newMCP())
	r.NotFound(func(w http.ResponseWriter, r *http.Request) {
		writeError(w, r, 0, fault.New(fault.NotFound, "There is no such route. Call a tool with POST /v1/tools/NAME; /openapi.json lists the routes."))
	})
	r.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		writeError(w, r, http.StatusMethodNotAllowed, fault.Invalid("This route does not take %.16s. Call a tool with POST; /openapi.json lists the routes.", r.Method))
	})
}

// handler serves a caller. It returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request, *Caller) error

func handle(authenticate func(string) (*Caller, error), serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		caller, err := authenticate(Bearer(r))
		if err == nil {
			err = serve(w, r, caller)
		}
		if err != nil {
			writeError(w, r, 0, err)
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

// wantsText is true if the client asks for text ahead of JSON.
func wantsText(r *http.Request) bool {
	before, _, found := strings.Cut(r.Header.Get("Accept"), "text/plain")
	return found && !strings.Contains(before, typeJSON)
}

func request(r *http.Request, caller *Caller) Request {
	observe := r.URL.RawQuery != "" && r.URL.Query().Get("observe") == "true"
	return Request{Caller: caller, Text: wantsText(r), Observe: observe}
}

func (s *Service) serveTool(w http.ResponseWriter, r *http.Request, caller *Caller, arguments []byte) error {
	req := request(r, caller)
	req.Tool, req.Arguments = chi.URLParam(r, "name"), arguments
	c, err := s.begin(r.Context(), req)
	if err == nil {
		c.respond(w, r)
	}
	return err
}

func (s *Service) serveAgent(t *tool) bodyHandler {
	return func(w http.ResponseWriter, r *http.Request, caller *Caller, arguments []byte) error {
		c, err := s.invoke(r.Context(), t, Request{Caller: caller, Arguments: arguments, Observe: request(r, caller).Observe})
		if err == nil {
			c.respond(w, r)
		}
		return err
	}
}

// respond sends a call's answer, after its sleep if it has one.
func (c *call) respond(w http.ResponseWriter, r *http.Request) {
	respond := func(ctx context.Context, w http.ResponseWriter) {
		if answer, err := c.answer(ctx); err != nil {
			sendError(w, c.Text, 0, err)
		} else {
			send(w, http.StatusOK, contentType(c.Text), answer)
		}
	}
	if c.sleeper == nil {
		respond(r.Context(), w)
	} else {
		c.sleepers.Sleep(w, r, respond)
	}
}

func contentType(text bool) string {
	if text {
		return typeText
	}
	return typeJSON
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client is gone
}

func sendJSON(w http.ResponseWriter, status int, value any) error {
	var body bytes.Buffer
	err := encodeJSON(&body, value)
	if err == nil {
		send(w, status, typeJSON, body.Bytes())
	}
	return err
}

func (s *Service) serveReady(w http.ResponseWriter, r *http.Request) {
	err := s.store.Read(context.TODO(), func(tx *db.Tx) error {
		if tx.Int(`SELECT 1 FROM teams LIMIT 1`); s.stopping.Load() {
			return fault.New(fault.Unavailable, "The server is stopping.")
		}
		return nil
	})
	if err != nil {
		writeError(w, r, http.StatusServiceUnavailable, err)
		return
	}
	send(w, http.StatusOK, typeText, []byte("ready\n"))
}

func serveWhoAmI(w http.ResponseWriter, _ *http.Request, caller *Caller) error {
	who := map[string]string{"kind": caller.Kind, "version": version.String()}
	if m := caller.member; m != nil {
		who["team"], who["member"], who["role"] = m.Team.Name, m.Name, m.Role
	}
	return sendJSON(w, http.StatusOK, who)
}

func serveToolList(w http.ResponseWriter, _ *http.Request, caller *Caller) error {
	type entry struct {
		Name        string             `json:"name"`
		Description string             `json:"description"`
		Schema      *jsonschema.Schema `json:"input_schema"`
	}
	var list []entry
	for _, t := range toolsFor(caller) {
		list = append(list, entry{t.name, t.description, t.schema(caller)})
	}
	return sendJSON(w, http.StatusOK, map[string]any{"tools": list})
}
