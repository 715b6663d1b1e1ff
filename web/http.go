package web

import (
	"encoding/json"
	"net/http"

	"github.com/teamboard/teamboard/api"
)

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client is gone
}

type reply struct {
	status int
	body   any
}

func refusal(err error) reply {
	status, e := api.Explain(err)
	return reply{status, map[string]any{"error": map[string]any{"code": e.Code, "message": e.Message}}}
}

func sendJSON(w http.ResponseWriter, r reply) {
	body, _ := json.Marshal(r.body) // plain values
	send(w, r.status, "application/json", body)
}
