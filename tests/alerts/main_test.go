// Package alerts tests, from outside and on both engines, how the user learns what agents do, cost and need.
package alerts

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = testbed.Args

// crew is a team of a lead, ada and bob.
type crew struct {
	*testbed.Team
	t        *testing.T
	server   *testbed.Server
	ada, bob testbed.Caller
}

func newCrew(t *testing.T, server *testbed.Server, settings args) crew {
	t.Helper()
	team := server.NewTeamWith(t, settings, "ada", "bob")
	return crew{Team: team, t: t, server: server, ada: team.Member("ada"), bob: team.Member("bob")}
}

// onCrew runs a test on each engine's shared server, with a new crew that has these settings.
func onCrew(t *testing.T, settings args, test func(t *testing.T, c crew)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		test(t, newCrew(t, testbed.Shared(t, engine), settings))
	})
}

func encode(body args) string {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return string(encoded)
}

// post calls a route that must succeed.
func post(t *testing.T, caller testbed.Caller, path string, body args) testbed.JSON {
	t.Helper()
	response := caller.Request("POST", path, encode(body))
	require.Equal(t, 200, response.Status, response.JSON())
	return response.JSON()
}

func report(t *testing.T, member testbed.Caller, body args) {
	t.Helper()
	post(t, member, "/v1/agent/report", body)
}

func (c crew) alerts() []testbed.JSON { return c.User.Call("team_status", nil).List("alerts") }

func (c crew) kinds() []string { return c.User.Call("team_status", nil).Pluck("alerts", "kind") }

// onlyAlert returns the one alert that stands, which must be of this kind.
func (c crew) onlyAlert(kind string) testbed.JSON {
	c.t.Helper()
	alerts := c.alerts()
	require.Len(c.t, alerts, 1)
	require.Equal(c.t, kind, alerts[0].Str("kind"))
	require.NotEmpty(c.t, alerts[0].Str("at"))
	return alerts[0]
}

// awaitAlert sleeps until the team has an alert, and returns it.
func (c crew) awaitAlert() testbed.JSON {
	c.t.Helper()
	list := post(c.t, c.User, "/v1/alerts", args{"team": c.Name, "watch": true, "timeout": testbed.Patience.Seconds()})
	require.Equal(c.t, "condition", list.Str("reason"))
	return list.Obj("alerts.0")
}

// ask puts a question to the user without waiting, and returns its id.
func ask(member testbed.Caller, question string) string {
	return member.Call("ask", args{"to": "user", "body": question, "timeout": 0.001}).Str("id")
}

func (c crew) sql(statement string) string {
	c.t.Helper()
	out, err := c.server.SQL(c.t, statement)
	require.NoError(c.t, err, out)
	return out
}
