package client_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/safewait"
)

// recorder answers every call with an empty result, and keeps the last one.
type recorder struct {
	path string
	args map[string]any
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.path = request.URL.Path
	r.args = nil
	err := json.NewDecoder(request.Body).Decode(&r.args)
	answer := httptest.NewRecorder()
	answer.Body.WriteString("{}")
	return answer.Result(), err
}

func methodName(tool string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(tool, "_") {
		name.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return name.String()
}

// fieldNames lists the JSON names of a struct's fields, with those of the structs that it embeds.
func fieldNames(structure reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(structure) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

func TestEveryToolHasAMethod(t *testing.T) {
	t.Parallel()
	document := testbed.Shared(t, testbed.SQLite).Operator(t).Request("GET", "/openapi.json", "").JSON()
	calls := &recorder{}
	c := reflect.ValueOf(&client.Client{HTTP: &http.Client{Transport: calls}})
	var tools int
	for path, operations := range document.Obj("paths") {
		tool, isTool := strings.CutPrefix(path, "/v1/tools/")
		if !isTool {
			continue
		}
		tools++
		method := c.MethodByName(methodName(tool))
		require.True(t, method.IsValid(), "add the method %s to api/client", methodName(tool))

		argsType := method.Type().In(1)
		results := method.Call([]reflect.Value{reflect.ValueOf(t.Context()), reflect.Zero(argsType)})
		require.Nil(t, results[1].Interface(), tool)
		require.Equal(t, path, calls.path)

		operation := testbed.JSON(operations.(map[string]any))
		arguments := operation.Obj("post.requestBody.content.application/json.schema.properties")
		_, writes := arguments["idempotency_key"]
		require.Equal(t, writes, calls.args["idempotency_key"] != nil, "%s is safe to retry if it writes", tool)
		common := []string{"team", "as", "ack", "idempotency_key"}
		for name := range arguments {
			require.Contains(t, append(fieldNames(argsType), common...), name, tool)
		}
	}
	require.Greater(t, tools, 30)
}

func TestTypedMethodsDoAJob(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ctx, lead, ada := t.Context(), clientOf(team.Lead), clientOf(team.Member("ada"))

	subject := wire.TaskCreateArgs{Subject: "Design the schema"}
	created, err := lead.TaskCreate(ctx, subject, client.IdempotencyKey("schema"))
	require.NoError(t, err)
	again, err := lead.TaskCreate(ctx, subject, client.IdempotencyKey("schema"))
	require.NoError(t, err)
	require.Equal(t, created.Task.ID, again.Task.ID)

	hold, err := lead.SendMessage(ctx, wire.SendMessageArgs{To: "ada", Body: "Use UUIDs.", Hold: true})
	require.NoError(t, err)
	_, err = ada.TaskClaim(ctx, wire.TaskClaimArgs{})
	require.True(t, client.Refused(err, wire.CodeSteerPending), err)
	claimed, err := ada.TaskClaim(ctx, wire.TaskClaimArgs{}, client.Ack(hold.ID))
	require.NoError(t, err)
	require.Equal(t, wire.TaskInProgress, claimed.Task.Status)

	_, err = ada.WriteBlackboard(ctx, wire.WriteBlackboardArgs{Key: "schema", Value: "caf\xe9"})
	require.ErrorContains(t, err, "Value is not valid UTF-8")
	_, err = ada.WriteBlackboard(ctx, wire.WriteBlackboardArgs{Key: "schema", Value: ""})
	require.NoError(t, err)
	outcome, err := lead.SafeWait(ctx, wire.SafeWaitArgs{Keys: []string{"schema"}})
	require.NoError(t, err)
	require.Equal(t, "schema", outcome.Met[0].Name)
}

func TestAWriteThatWaitsOutlastsARestart(t *testing.T) {
	t.Parallel()
	server := testbed.Start(t, testbed.SQLite)
	team := server.NewTeam(t, "ada", "bob")
	ctx, user := t.Context(), clientOf(team.User)

	var waits sync.WaitGroup
	waits.Go(func() {
		claimed, err := clientOf(team.Member("ada")).TaskClaim(ctx, wire.TaskClaimArgs{Waiting: wire.Waiting{Watch: true}})
		if assert.NoError(t, err) && assert.Equal(t, safewait.ReasonCondition, claimed.Reason) {
			assert.Equal(t, "Ship it", claimed.Task.Subject)
		}
	})
	waits.Go(func() {
		answer, err := clientOf(team.Member("bob")).Ask(ctx, wire.AskArgs{To: "user", Body: "Which port?"})
		if assert.NoError(t, err) && assert.NotNil(t, answer.Reply) {
			assert.Equal(t, "7700", answer.Reply.Body)
		}
	})
	var status *wire.TeamStatus
	bothWait := func() bool {
		var err error
		status, err = user.TeamStatus(ctx, wire.TeamStatusArgs{})
		require.NoError(t, err)
		return status.Members[1].Presence == wire.PresenceWaiting && status.Members[2].Presence == wire.PresenceWaiting
	}
	testbed.Until(t, "both wait", bothWait)
	server.Restart(t)
	testbed.Until(t, "both wait again", bothWait)

	require.Len(t, status.NeedsUser, 1)
	_, err := user.SendMessage(ctx, wire.SendMessageArgs{ReplyTo: status.NeedsUser[0].ID, Body: "7700"})
	require.NoError(t, err)
	_, err = user.TaskCreate(ctx, wire.TaskCreateArgs{Subject: "Ship it"})
	require.NoError(t, err)
	waits.Wait()
}
