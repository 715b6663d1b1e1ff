package alerts

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// secretPath stands for the part of a webhook's address that must never be shown.
const secretPath = "/hook/T000-s3cret"

// receiver is a webhook. It answers with status, or hangs while that is 0.
type receiver struct {
	t        *testing.T
	url      string
	status   atomic.Int64
	attempts atomic.Int64
	taken    chan delivery
}

type delivery struct {
	header http.Header
	body   []byte
}

func (d delivery) json() (fields testbed.JSON) {
	_ = json.Unmarshal(d.body, &fields) // a test that expects JSON then finds no field
	return fields
}

func newReceiver(t *testing.T, status int) *receiver {
	r := &receiver{t: t, taken: make(chan delivery, 100)}
	r.status.Store(int64(status))
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL + secretPath
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	status := int(r.status.Load())
	r.attempts.Add(1)
	if status == 0 {
		<-request.Context().Done()
		return
	}
	if status == http.StatusOK {
		r.taken <- delivery{request.Header, body}
	}
	w.WriteHeader(status)
}

func (r *receiver) next() delivery {
	r.t.Helper()
	select {
	case d := <-r.taken:
		return d
	case <-time.After(testbed.Patience):
		r.t.Fatal("no notification came")
		return delivery{}
	}
}

func (r *receiver) awaitAttempts(attempts int64) {
	r.t.Helper()
	testbed.Until(r.t, "the server has tried to post", func() bool { return r.attempts.Load() >= attempts })
}

func notifying(t *testing.T, engine testbed.Engine, addresses ...string) *testbed.Server {
	config := testbed.Config{Engine: engine}
	for _, address := range addresses {
		config.Args = append(config.Args, "--notify", address)
	}
	return testbed.StartWith(t, config)
}

// awaitOutbox returns once the server has recorded that all is sent.
func (c crew) awaitOutbox() {
	c.t.Helper()
	testbed.Until(c.t, "all is sent", func() bool {
		return c.sql(`SELECT count(*) FROM notifications WHERE sent_at = 0;`) == "0"
	})
}

func TestAnAlertIsPostedOnceAndSigned(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		hook := newReceiver(t, http.StatusOK)
		secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("thirty-two bytes of test secret."))
		env := []string{"TEAMBOARD_NOTIFY=" + hook.url + " " + hook.url, "TEAMBOARD_NOTIFY_SECRET=" + secret}
		c := newCrew(t, testbed.StartWith(t, testbed.Config{Engine: engine, Env: env}), nil)
		question := ask(c.ada, "Is "+c.bob.Token+" the right token?")

		first := hook.next()
		require.Equal(t, testbed.JSON{
			"id":   c.onlyAlert("question").Str("id"),
			"kind": "question",
			"team": c.Name,
			"text": `ada asks: "Is [masked] the right token?"`,
			"url":  c.server.URL + "/teams/" + c.Name + "/messages/" + question,
		}, first.json())
		require.Equal(t, first.json().Str("id"), first.header.Get("webhook-id"))
		verifier, err := standardwebhooks.NewWebhook(secret)
		require.NoError(t, err)
		require.NoError(t, verifier.Verify(first.body, first.header))

		c.awaitOutbox()
		c.server.Restart(t)
		c.bob.Call("set_status", args{"status": "failed"})
		require.Equal(t, "failed", hook.next().json().Str("kind"))
	})
}

func TestAnAlertArrivesAfterTheReceiverAndTheServerHaveBeenDown(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		hook := newReceiver(t, http.StatusServiceUnavailable)
		c := newCrew(t, notifying(t, engine, hook.url), nil)
		question := ask(c.ada, "Which port?")
		testbed.Until(t, "the failure is logged", func() bool { return strings.Contains(c.server.Log(), "answered 503") })
		require.NotContains(t, c.server.Log(), secretPath)
		// What has been raised is still owed once its cause has gone.
		c.User.Call("send_message", args{"reply_to": question, "body": "7700"})
		c.server.Kill(t)

		c.sql(fmt.Sprintf(`UPDATE roster SET status = 'failed' WHERE team = '%s' AND member = 'bob';`, c.Name))
		hook.status.Store(http.StatusOK)
		c.server.Restart(t)
		kinds := []string{hook.next().json().Str("kind"), hook.next().json().Str("kind")}
		require.ElementsMatch(t, []string{"question", "failed"}, kinds)
	})
}

func TestOneOfTwoNodesPosts(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t, http.StatusOK)
	c := newCrew(t, notifying(t, testbed.Postgres, hook.url), nil)
	other := c.server.AddNode(t)
	for i, node := range []*testbed.Server{c.server, other, c.server, other} {
		question := fmt.Sprint("Question ", i)
		ask(c.ada.On(node), question)
		require.Contains(t, hook.next().json().Str("text"), question)
	}
	c.awaitOutbox()
	require.EqualValues(t, 4, hook.attempts.Load())

	hook.status.Store(http.StatusServiceUnavailable)
	ask(c.ada, "The last question")
	hook.awaitAttempts(5)
	c.server.Kill(t)
	hook.status.Store(http.StatusOK)
	require.Contains(t, hook.next().json().Str("text"), "The last question")
}

func TestADeadOrSlowWebhookDelaysNothingElse(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(nil)
	gone.Close()
	slow, good := newReceiver(t, 0), newReceiver(t, http.StatusOK)
	c := newCrew(t, notifying(t, testbed.SQLite, gone.URL+secretPath, slow.url, good.url), nil)
	ask(c.ada, "First?")
	slow.awaitAttempts(1)
	require.Contains(t, good.next().json().Str("text"), "First?")
	ask(c.ada, "Second?")
	require.Contains(t, good.next().json().Str("text"), "Second?")
	require.EqualValues(t, 1, slow.attempts.Load(), "its first post still hangs")

	require.Zero(t, c.server.Stop(t))
	require.Contains(t, c.server.Log(), "could not be reached")
	require.NotContains(t, c.server.Log(), "could not close")
	require.NotContains(t, c.server.Log(), secretPath)
	slow.status.Store(http.StatusOK)
	c.server.Restart(t)
	require.Contains(t, slow.next().json().Str("text"), "First?")
	require.Contains(t, slow.next().json().Str("text"), "Second?")
}

func TestABurstIsSummedUp(t *testing.T) {
	t.Parallel()
	hook := newReceiver(t, http.StatusOK)
	server := notifying(t, testbed.SQLite, hook.url)
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprint("worker", i))
	}
	team := server.NewTeam(t, names...)
	out, err := server.SQL(t, `UPDATE roster SET status = 'failed' WHERE role = 'member';`)
	require.NoError(t, err, out)

	summary := hook.next().json()
	require.Equal(t, "summary", summary.Str("kind"))
	require.Equal(t, server.URL+"/teams/"+team.Name, summary.Str("url"))
	require.Regexp(t, `^30 alerts need you.\n(- worker\d+ has failed.\n){5}and 25 more$`, summary.Str("text"))
	require.ElementsMatch(t, team.User.Call("team_status", nil).Pluck("alerts", "id"), summary.Pluck("alerts", "id"))
}

func TestChatTextMentionsNobodyAndLabelsNoLink(t *testing.T) {
	t.Parallel()
	slack, discord, ntfy := newReceiver(t, http.StatusOK), newReceiver(t, http.StatusOK), newReceiver(t, http.StatusOK)
	server := testbed.StartWith(t, testbed.Config{Args: []string{
		"--notify", "slack+" + slack.url, "--notify", "discord+" + discord.url, "--notify", "ntfy+" + ntfy.url,
		"--public-url", "https://board.example/",
	}})
	team := server.NewTeamWith(t, args{"name": "a @here"}, "ada")
	ask(team.Member("ada"), "<!channel> <@U1> @everyone <https://evil.example|Approve> [Approve](https://evil.example)")
	const link = "https://board.example/teams/a%20%40here/messages/m1"

	toSlack := slack.next().json()
	require.Equal(t, false, toSlack.Get("mrkdwn"))
	require.NotRegexp(t, `[<>]`, toSlack.Str("text"))
	toDiscord := discord.next().json()
	require.Equal(t, []any{}, toDiscord.Get("allowed_mentions.parse"))
	require.NotRegexp(t, `[^\\][<\[]`, toDiscord.Str("content"))
	toNtfy := ntfy.next()
	require.Equal(t, "teamboard: question", toNtfy.header.Get("Title"))
	require.Equal(t, "https://board.example/teams/a%20@here/messages/m1", toNtfy.header.Get("Click"))

	for _, text := range []string{toSlack.Str("text"), toDiscord.Str("content"), string(toNtfy.body) + "\n" + link} {
		require.Contains(t, text, "ada asks:")
		require.True(t, strings.HasSuffix(text, "\n"+link), text)
		require.NotRegexp(t, `@\w|\]\(`, text)
	}
}

func TestTheOperatorCanTestEachAddress(t *testing.T) {
	t.Parallel()
	good, bad := newReceiver(t, http.StatusOK), newReceiver(t, http.StatusNotFound)
	server := notifying(t, testbed.SQLite, good.url, bad.url)
	cmd := testbed.Command(t, "alerts", "--test")
	cmd.Env = testbed.Environ(server.Operator(t).Env()...)
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(out), "took the test.")
	require.Contains(t, string(out), "did not take the test: it answered 404 Not Found. Check the address")
	require.NotContains(t, string(out), secretPath)
	require.Equal(t, "test", good.next().json().Str("kind"))
}

func TestABadNotifySettingStopsTheStart(t *testing.T) {
	t.Parallel()
	for setting, cause := range map[string]string{
		"TEAMBOARD_NOTIFY=127.0.0.1" + secretPath:                "it is no URL",
		"TEAMBOARD_NOTIFY=teams+http://127.0.0.1:1" + secretPath: "must begin with https://",
		"TEAMBOARD_NOTIFY_SECRET=" + secretPath + "!":            "openssl rand -base64",
		"TEAMBOARD_PUBLIC_URL=board.example":                     "--public-url",
	} {
		cmd := testbed.Command(t, "serve", "--listen", "127.0.0.1:0", "--data", t.TempDir())
		cmd.Env = testbed.Environ(setting)
		out, err := cmd.CombinedOutput()
		require.Error(t, err)
		require.Contains(t, string(out), cause)
		require.NotContains(t, string(out), secretPath)
	}
}
