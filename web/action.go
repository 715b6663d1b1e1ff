package web

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/blackboard"
	"github.com/teamboard/teamboard/internal/call"
	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// controlledTools are the tools that the pages have controls for.
var controlledTools = []string{
	"send_message", "ack_messages",
	"team_create", "team_update", "team_delete", "team_add_member", "shutdown_request", "token_revoke",
	"task_create", "task_update", "task_review",
	"write_blackboard", "delete_blackboard",
}

func (d *Dashboard) serveAction(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, wire.MaxRequest)
	result, err := d.act(r)
	if err == nil {
		sendJSON(w, reply{http.StatusOK, result})
		return
	}
	answer := refusal(err)
	// A conflict or a typing mistake is answered with 200, because a browser logs any other status as an error.
	notAllowed := fault.Is(err, fault.Unauthenticated) || fault.Is(err, fault.Forbidden)
	if !notAllowed && answer.status < http.StatusInternalServerError {
		answer.status = http.StatusOK
	}
	sendJSON(w, answer)
}

func (d *Dashboard) act(r *http.Request) (any, error) {
	caller, err := d.authenticate(r)
	if err != nil {
		return nil, err
	}
	if !caller.Controls() {
		return nil, fault.New(fault.Forbidden, "The dashboard's controls are the operator's.")
	}
	arguments, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, fault.New(fault.TooLarge, "This is too large to send, or did not arrive whole.")
	}
	switch action := chi.URLParam(r, "tool"); {
	case action == "viewer_link":
		return d.makeViewerLink(r.Context(), caller, arguments)
	case action == "restore_key":
		return d.restoreKey(r.Context(), caller, arguments)
	case slices.Contains(controlledTools, action):
		result, err := d.service.Call(r.Context(), call.Request{Caller: caller, Tool: action, Arguments: arguments})
		return json.RawMessage(result), err
	}
	return nil, fault.New(fault.Forbidden, "The dashboard has no such control. Any other call goes to /v1/tools.")
}

// callTool makes a call of the dashboard's own, which delivers nothing to the caller.
func (d *Dashboard) callTool(ctx context.Context, caller *call.Caller, tool string, arguments, result any) error {
	encoded, err := json.Marshal(arguments)
	if err != nil {
		return err
	}
	answer, err := d.service.Call(ctx, call.Request{Caller: caller, Tool: tool, Arguments: encoded, Observe: true})
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, result)
}

var errBadAction = fault.Invalid("The page sent what this server cannot read. Load it again.")

// makeViewerLink makes a viewer token, and returns a link that signs in with it. The token itself is never shown.
func (d *Dashboard) makeViewerLink(ctx context.Context, caller *call.Caller, arguments []byte) (any, error) {
	var args struct {
		wire.CommonArgs
		wire.WriteArgs
		wire.TokenCreateArgs
	}
	err := json.Unmarshal(arguments, &args)
	if err != nil {
		return nil, errBadAction
	}
	args.Kind = wire.KindViewer
	var made wire.TokenCreated
	err = d.callTool(ctx, caller, "token_create", args, &made)
	if err != nil {
		return nil, err
	}
	path, err := d.newLink(ctx, team.InvitationGrant, team.Token{ID: int64(made.ID)})
	// A chat program that fetches the link for a preview must not use it up.
	path += "&ask=1&next=" + url.QueryEscape(teamPath(args.Team))
	return map[string]string{"path": path}, err
}

// restoreKey writes an earlier version of a key again, byte for byte, which a text box could not.
func (d *Dashboard) restoreKey(ctx context.Context, caller *call.Caller, arguments []byte) (any, error) {
	var args struct {
		wire.CommonArgs
		wire.WriteArgs
		Key      string `json:"key"`
		Version  int64  `json:"version,string"`
		Expected int64  `json:"expected_version,string"`
	}
	err := json.Unmarshal(arguments, &args)
	if err != nil {
		return nil, errBadAction
	}
	write := struct {
		wire.CommonArgs
		wire.WriteArgs
		wire.WriteBlackboardArgs
	}{args.CommonArgs, args.WriteArgs, wire.WriteBlackboardArgs{Key: args.Key, ExpectedVersion: &args.Expected}}
	err = d.store.Read(ctx, func(tx *db.Tx) error {
		t, err := team.Find(tx, caller.Token, args.Team)
		if err != nil {
			return err
		}
		_, write.Value, err = blackboard.Get(tx, t.ID, args.Key, args.Version)
		return err
	})
	if err != nil {
		return nil, err
	}
	var written wire.KeyWritten
	err = d.callTool(ctx, caller, "write_blackboard", write, &written)
	return written, err
}
