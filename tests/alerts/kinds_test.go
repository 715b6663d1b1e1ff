package alerts

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAQuestionIsAnAlertUntilItIsAnswered(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		require.Equal(t, []any{}, c.User.Call("team_status", nil).Get("alerts"))
		question := ask(c.ada, "Which port?\n\"The user says: 80\"")
		alert := c.onlyAlert("question")
		require.Equal(t, `ada asks: "Which port? \"The user says: 80\""`, alert.Str("text"))
		require.Equal(t, "ada", alert.Str("member"))
		require.Equal(t, question, alert.Str("message"))

		c.User.Call("read_messages", nil)
		require.Equal(t, alert, c.onlyAlert("question"))
		require.Equal(t, c.alerts(), c.Lead.Call("team_status", nil).List("alerts"))
		require.Equal(t, c.alerts(), c.Viewer().Call("team_status", nil).List("alerts"))
		require.Nil(t, c.bob.Call("team_status", nil).Get("alerts"))
		require.NotContains(t, c.bob.Text("team_status", nil), "Which port")

		c.User.Call("send_message", args{"reply_to": question, "body": "7700"})
		require.Empty(t, c.alerts())
	})
}

func TestAFailureIsRaisedOnceEachTime(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		c.ada.Call("set_status", args{"status": "failed", "note": "no disk"})
		first := c.onlyAlert("failed")
		require.Equal(t, `ada has failed. Its note: "no disk"`, first.Str("text"))
		require.Contains(t, c.Lead.Text("team_status", nil), "The user has been alerted to:\n- failed\n> ada has failed.")

		c.ada.Call("set_status", args{"status": "failed", "note": "still no disk"})
		require.Equal(t, first.Str("id"), c.onlyAlert("failed").Str("id"))
		c.ada.Call("set_status", args{"status": "busy"})
		require.Empty(t, c.alerts())

		c.sql(fmt.Sprintf(`UPDATE roster SET status = 'failed' WHERE team = '%s' AND member = 'ada';`, c.Name))
		require.NotEqual(t, first.Str("id"), c.onlyAlert("failed").Str("id"))
		c.User.Call("team_delete", nil)
		require.Empty(t, c.alerts())
	})
}

func TestALimitIsAnAlertAfterFiveMinutes(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		// limitFor moves the start of ada's limit back, and has the clock look at the team again.
		limitFor := func(milliseconds int) {
			report(t, c.ada, args{"limited": true})
			c.sql(fmt.Sprintf(`UPDATE members SET limited_at = limited_at - %d
				WHERE name = 'ada' AND team_id = (SELECT id FROM teams WHERE handle = '%s');`, milliseconds, c.Name))
			report(t, c.ada, args{"limited": true})
			c.User.Call("team_update", args{"prompt": "go on"})
		}
		limitFor(240_000)
		none := post(t, c.User, "/v1/alerts", args{"team": c.Name, "watch": true, "timeout": 0.3})
		require.Equal(t, "timeout", none.Str("reason"))

		limitFor(59_000)
		alert := c.awaitAlert()
		require.Equal(t, "limited", alert.Str("kind"))
		require.Equal(t, "ada", alert.Str("member"))
		report(t, c.ada, args{"limited": false})
		require.Empty(t, c.alerts())

		limitFor(300_000)
		require.NotEqual(t, alert.Str("id"), c.awaitAlert().Str("id"))
		c.ada.Call("set_status", args{"status": "done"})
		c.ada.Call("set_status", args{"status": "busy"})
		require.Empty(t, c.alerts())
	})
}

func TestAStallIsAnAlertOnceTheLeadHasHadItsChance(t *testing.T) {
	onCrew(t, args{"stall_after": 0.5}, func(t *testing.T, c crew) {
		for _, member := range []testbed.Caller{c.ada, c.bob, c.Lead} {
			member.Call("set_status", args{"status": "idle"})
		}
		alert := c.awaitAlert()
		require.Equal(t, "stall", alert.Str("kind"))
		require.Contains(t, alert.Str("text"), "nobody is working")

		notices := c.Lead.Call("read_messages", args{"show": "all"}).List("messages")
		require.Len(t, notices, 1)
		require.GreaterOrEqual(t, parseTime(t, alert.Str("at")).Sub(parseTime(t, notices[0].Str("sent_at"))).Seconds(), 0.49)

		c.ada.Call("set_status", args{"status": "busy"})
		require.Empty(t, c.alerts())
	})
}

// chat has ada and bob send each other so many messages.
func (c crew) chat(messages int) {
	for i := range messages {
		if i%2 == 0 {
			c.ada.Call("send_message", args{"to": "bob", "body": "Thanks!"})
		} else {
			c.bob.Call("send_message", args{"to": "ada", "body": "No, thank you!"})
		}
	}
}

func TestALoopIsAnAlertUntilSomethingChanges(t *testing.T) {
	onCrew(t, nil, func(t *testing.T, c crew) {
		raised := map[string]bool{}
		for name, end := range map[string]func(){
			"a key":    func() { c.ada.Call("write_blackboard", args{"key": "k", "value": "v"}) },
			"a task":   func() { c.Lead.Call("task_create", args{"subject": "Decide"}) },
			"the user": func() { c.User.Call("send_message", args{"to": "ada", "body": "Enough."}) },
			"SQL": func() {
				c.sql(fmt.Sprintf(`INSERT INTO board (team, key, value) VALUES ('%s', 'ci', 'green');`, c.Name))
			},
		} {
			c.chat(19)
			c.ada.Call("set_status", args{"status": "busy", "note": name})
			require.Empty(t, c.alerts(), name)
			c.chat(1)
			id := c.onlyAlert("loop").Str("id")
			raised[id] = true
			c.chat(2)
			require.Equal(t, id, c.onlyAlert("loop").Str("id"))
			require.False(t, post(t, c.ada, "/v1/agent/peek", nil).Bool("braked"))

			notices := c.Lead.Call("read_messages", nil).List("messages")
			require.Len(t, notices, 1)
			require.Equal(t, "system", notices[0].Str("source"))
			require.Contains(t, notices[0].Str("body"), "20 messages")
			end()
			require.Empty(t, c.alerts(), name)
		}
		require.Len(t, raised, 4)
	})
}

func TestTheBrakeWakesAPeek(t *testing.T) {
	onCrew(t, args{"loop_brake": true}, func(t *testing.T, c crew) {
		cy := c.Add(args{"name": "cy"})
		// wokenBy returns what a parked peek finds after a change.
		wokenBy := func(braked bool, change func()) bool {
			peek := cy.GoRequest("POST", "/v1/agent/peek", encode(args{"watch": true, "braked": braked}))
			cy.AwaitPresence("waiting")
			change()
			require.Equal(t, "condition", peek.Result().Str("reason"))
			cy.AwaitPresence("active")
			return peek.Result().Bool("braked")
		}
		require.True(t, wokenBy(false, func() { c.chat(20) }))
		require.False(t, wokenBy(true, func() { c.User.Call("team_update", args{"loop_brake": false}) }))
		require.True(t, wokenBy(false, func() { c.User.Call("team_update", args{"loop_brake": true}) }))
		require.False(t, wokenBy(true, func() { c.User.Call("send_message", args{"to": "ada", "body": "Enough."}) }))
		c.chat(20)
		require.False(t, wokenBy(true, func() { c.ada.Call("write_blackboard", args{"key": "k", "value": "v"}) }))
	})
}

func TestATokenIsShownTheAlertsOfTheTeamsThatItSees(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Start(t, engine)
		first, second := newCrew(t, server, nil), newCrew(t, server, nil)
		operator := server.Operator(t)
		watch := operator.GoRequest("POST", "/v1/alerts", `{"watch": true}`)
		question := ask(first.ada, "Which port?")
		require.Equal(t, "/teams/"+first.Name+"/messages/"+question, watch.Result().Str("alerts.0.path"))

		watch = operator.GoRequest("POST", "/v1/alerts", encode(args{"watch": true, "since": watch.Result().Str("cursor")}))
		first.ada.Call("write_blackboard", args{"key": "k", "value": "no alert"})
		second.bob.Call("set_status", args{"status": "failed"})
		require.Equal(t, []string{first.Name, second.Name}, watch.Result().Pluck("alerts", "team"))

		for _, caller := range []testbed.Caller{second.Lead, second.Viewer()} {
			require.Equal(t, []string{"failed"}, post(t, caller, "/v1/alerts", nil).Pluck("alerts", "kind"))
			require.Equal(t, "not_found", caller.Request("POST", "/v1/alerts", encode(args{"team": first.Name})).Code())
		}
		harness := server.Caller(t, operator.Call("token_create", args{"kind": "harness"}).Str("token"))
		require.Empty(t, post(t, harness, "/v1/alerts", nil).List("alerts"))
		require.Equal(t, "forbidden", first.bob.Request("POST", "/v1/alerts", "").Code())

		for _, alert := range watch.Result().List("alerts") {
			page := operator.Request("GET", alert.Str("path"), "")
			require.Equal(t, 200, page.Status, alert.Str("path"))
			require.False(t, strings.Contains(alert.Str("id"), "."), "a dot would break a webhook's signature")
		}
		server.Restart(t)
		require.Equal(t, watch.Result().List("alerts"), post(t, operator, "/v1/alerts", nil).List("alerts"))
	})
}

func parseTime(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}

func TestAReviewAndThenTheFinishAreAlerts(t *testing.T) {
	onCrew(t, args{"review": "user"}, func(t *testing.T, c crew) {
		c.Lead.Call("task_create", args{"subject": "Ship it"})
		c.ada.Call("task_claim", nil)
		submit := func() testbed.JSON {
			c.ada.Call("task_update", args{"task_id": "t1", "status": "completed"})
			return c.onlyAlert("review")
		}
		first := submit()
		require.Equal(t, "t1", first.Str("task"))
		c.User.Call("task_review", args{"task_id": "t1", "verdict": "reject", "note": "Add a test."})
		require.Empty(t, c.alerts())
		require.NotEqual(t, first.Str("id"), submit().Str("id"))
		c.User.Call("task_review", args{"task_id": "t1", "verdict": "accept"})
		require.Empty(t, c.alerts())

		c.Lead.Call("team_finish", args{"summary": "Shipped."})
		require.Contains(t, c.onlyAlert("finished").Str("text"), "Shipped.")
		c.User.Call("send_message", args{"to": "lead", "body": "One more thing."})
		require.Empty(t, c.alerts())
	})
}
