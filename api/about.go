package api

import (
	"bytes"
	"net/http"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/metrics"
	"github.com/teamboard/teamboard/internal/version"
)

// These routes say something about the server or the token, and are no calls of a tool.

func serveHealth(w http.ResponseWriter, _ *http.Request) {
	send(w, http.StatusOK, typeText, []byte("ok\n"))
}

func (s *server) serveReady(w http.ResponseWriter, r *http.Request) {
	err := s.service.Ready(r.Context())
	if err != nil {
		writeError(w, r, http.StatusServiceUnavailable, err)
		return
	}
	send(w, http.StatusOK, typeText, []byte("ready\n"))
}

func (s *server) serveMetrics(w http.ResponseWriter, r *http.Request, caller *call.Caller) error {
	readings, err := s.service.Readings(r.Context(), caller)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	err = metrics.Write(&text, readings)
	if err != nil {
		return err
	}
	send(w, http.StatusOK, metrics.ContentType, text.Bytes())
	return nil
}

func serveWhoAmI(w http.ResponseWriter, _ *http.Request, caller *call.Caller) error {
	who := map[string]any{"kind": caller.Kind, "version": version.String()}
	if member := caller.Member(); member != nil {
		who["team"] = member.Team.Name
		who["member"] = member.Name
		who["role"] = member.Role
	}
	return sendJSON(w, http.StatusOK, who)
}

func (s *server) serveToolList(w http.ResponseWriter, _ *http.Request, caller *call.Caller) error {
	type entry struct {
		Name        string             `json:"name"`
		Description string             `json:"description"`
		Schema      *jsonschema.Schema `json:"input_schema"`
	}
	var list []entry
	for _, tool := range s.service.ToolsFor(caller.Token) {
		list = append(list, entry{tool.Name, tool.Description, tool.Schema(caller.Token)})
	}
	return sendJSON(w, http.StatusOK, map[string]any{"tools": list})
}
