package web

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/teamboard/teamboard/api"
)

// transferPatience is how long a client may take to send a request or to take an answer.
const transferPatience = 30 * time.Second

func limitBody(w http.ResponseWriter, r *http.Request, limit int64) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferPatience))
	r.Body = http.MaxBytesReader(w, r.Body, limit)
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferPatience))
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
