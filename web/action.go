package web

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/fault"
)

// actions are the tools that the pages have controls for.
var actions = []string{
	"send_message", "ack_messages", "team_add_member", "shutdown_request", "team_update", "team_delete", "write_blackboard", "delete_blackboard",
}

func (d *Dashboard) serveAction(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 8<<20)
	result, err := d.act(r)
	if err == nil {
		sendJSON(w, reply{http.StatusOK, json.RawMessage(result)})
		return
	}
	answer := refusal(err)
	// A browser logs any other status as an error, and a conflict or a slip of the pen is none.
	if !fault.Is(err, fault.Unauthenticated) && !fault.Is(err, fault.Forbidden) && answer.status < http.StatusInternalServerError {
		answer.status = http.StatusOK
	}
	sendJSON(w, answer)
}

func (d *Dashboard) act(r *http.Request) ([]byte, error) {
	caller, err := d.authenticate(r)
	if err != nil {
		return nil, err
	}
	tool := chi.URLParam(r, "tool")
	if !caller.Controls() || !slices.Contains(actions, tool) {
		return nil, fault.New(fault.Forbidden, "The dashboard's controls are the operator's. Any other call goes to /v1/tools.")
	}
	arguments, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, fault.New(fault.TooLarge, "This is too large to send, or did not arrive whole.")
	}
	return d.service.Call(r.Context(), call.Request{Caller: caller, Tool: tool, Arguments: arguments})
}
