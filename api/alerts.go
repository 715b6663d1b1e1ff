package api

import (
	"net/http"
	"reflect"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/args"
	"github.com/teamboard/teamboard/internal/call"
)

func (s *server) serveAlerts(w http.ResponseWriter, r *http.Request, caller *call.Caller, arguments []byte) error {
	list, err := s.service.Alerts(r.Context(), caller, arguments)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, list)
}

func (s *server) serveTestNotify(w http.ResponseWriter, r *http.Request, caller *call.Caller, _ []byte) error {
	tested, err := s.service.TestNotify(r.Context(), caller)
	if err != nil {
		return err
	}
	return sendJSON(w, http.StatusOK, tested)
}

func describeAlertsRoute() node {
	answer := content(typeJSON, resultSchema(reflect.TypeFor[wire.AlertList]()))
	described := operation("alerts", "The alerts of every team that the token sees, or a wait for them.", answer)
	return node{"post": withBody(described, content(typeJSON, call.AlertsSpec.Schema(args.ForOperator)))}
}

func describeTestNotifyRoute() node {
	answer := content(typeJSON, resultSchema(reflect.TypeFor[wire.NotifyTested]()))
	return node{"post": operation("test_notify", "Post a test to each address of --notify. For the operator.", answer)}
}
