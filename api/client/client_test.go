package client_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/safewait"
)

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	t.Cleanup(cancel)
	return ctx
}

func refusal(t *testing.T, err error) *client.Error {
	t.Helper()
	refused, ok := errors.AsType[*client.Error](err)
	require.True(t, ok, "%v", err)
	return refused
}

// through returns c behind a proxy whose handler decides what becomes of each request, counted from 1.
func through(t *testing.T, c *client.Client, handle func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler)) *client.Client {
	target, err := url.Parse(c.URL)
	require.NoError(t, err)
	var count atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handle(count.Add(1), w, r, testbed.Relay(httputil.NewSingleHostReverseProxy(target)))
	}))
	t.Cleanup(proxy.Close)
	proxied := *c
	proxied.URL = proxy.URL
	return &proxied
}

// loseAnswer lets the server act on a request, then cuts the connection.
func loseAnswer(r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// The operator's watch starts from now, so only the client's own cursor can cover the gap.
func TestWaitResumesFromItsCursorAcrossARestart(t *testing.T) {
	for name, stop := range map[string]func(*testbed.Server, testing.TB){
		"shutdown": func(s *testbed.Server, t testing.TB) { s.Stop(t) },
		"crash":    (*testbed.Server).Kill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testbed.Start(t, testbed.SQLite)
			team := server.NewTeam(t)
			user := clientOf(team.User)
			retrying := make(chan error, 100)
			user.OnRetry = func(cause error) { retrying <- cause }
			var requests atomic.Int64
			ctx := httptrace.WithClientTrace(patient(t), &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { requests.Add(1) }})

			var woken client.WaitResult
			var waiting errgroup.Group
			waiting.Go(func() error { return user.Wait(ctx, "list_blackboard", nil, &woken) })
			testbed.Until(t, "the wait has a cursor and parks", func() bool { return requests.Load() > 1 })
			stop(server, t)
			testbed.Until(t, "the wait finds the server gone", func() bool { return len(retrying) > 0 })
			out, err := server.SQL(t, fmt.Sprintf("INSERT INTO board (team, key, value, written_by) VALUES ('%s', 'meanwhile', 'v', 'ci');", team.Name))
			require.NoError(t, err, out)
			server.Restart(t)

			require.NoError(t, waiting.Wait())
			require.Equal(t, safewait.ReasonCondition, woken.Reason)
			require.Len(t, woken.Changes, 1)
			require.Equal(t, "meanwhile", woken.Changes[0].Key)
		})
	}
}

func TestWaitAsksAgainForALostAnswer(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	lead := through(t, clientOf(team.Lead), func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch n {
		case 2:
			_, _ = clientOf(team.Member("ada")).Put(r.Context(), "k", "v")
			loseAnswer(r, server)
		case 3:
			http.Error(w, `{"error":{"code":"unavailable","message":"try again"}}`, http.StatusServiceUnavailable)
		default:
			server.ServeHTTP(w, r)
		}
	})
	var woken client.WaitResult
	require.NoError(t, lead.Wait(patient(t), "list_blackboard", nil, &woken))
	require.Equal(t, "k", woken.Changes[0].Key)
}

func TestWaitPassesOnWhatAStoppingServerWillNotRepeat(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]safewait.Reason{
		`{"reason":"shutdown","changes":[{"type":"key.written"}]}`:       safewait.ReasonCondition,
		`{"reason":"shutdown","messages":[{"id":"m1"}]}`:                 safewait.ReasonCondition,
		`{"reason":"shutdown","steers":[{"id":"m1","source":"system"}]}`: safewait.ReasonSteer,
	} {
		stopping := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) }))
		var got client.WaitResult
		require.NoError(t, (&client.Client{URL: stopping.URL}).Wait(patient(t), "team_status", nil, &got))
		require.Equal(t, want, got.Reason, answer)
		stopping.Close()
	}
}

func TestWaitEndsWithTheCauseIfTheServerStaysAway(t *testing.T) {
	t.Parallel()
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	c := &client.Client{URL: gone.URL}
	require.ErrorContains(t, c.Wait(patient(t), "safe_wait", map[string]any{"timeout": 0.05}, nil), "no server at")

	ctx, cancel := context.WithCancel(t.Context())
	c.OnRetry = func(error) { cancel() }
	err := c.Wait(ctx, "safe_wait", nil, nil)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorContains(t, err, "no server at")
	require.ErrorContains(t, c.Wait(t.Context(), "task_claim", nil, nil), "safely repeat")
}

func TestWriteHappensOnceThoughAnswersAreLost(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t)
	lead := through(t, clientOf(team.Lead), func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch n {
		case 1, 3:
			loseAnswer(r, server)
		case 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			server.ServeHTTP(w, r)
		}
	})
	args := map[string]any{"key": "log", "value": "line", "mode": "append"}
	for range 2 {
		require.NoError(t, lead.Write(patient(t), "write_blackboard", args, nil))
	}
	value, version, err := lead.Get(patient(t), "log")
	require.NoError(t, err)
	require.Equal(t, "line\nline", value)
	require.EqualValues(t, 2, version)
	require.Len(t, args, 3, "the caller's map is left alone")

	args["expected_version"] = 1
	require.Equal(t, "version_conflict", refusal(t, lead.Write(patient(t), "write_blackboard", args, nil)).Code)
}

func TestStreamAsksAgainForAnEventThatWasCutShort(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"":   ": hello\nid: c0\n\n",
			"c0": "id: c1\r\ndata: {\"key\":\r\ndata: \"a\"}\r\n\r\nid: c2\ndata: {\"key\":\"b\"}\n",
			"c1": "id: c2\ndata: {\"key\":\"b\"}\n\n",
			"c2": "id: c3\ndata: {\"key\":\"c\"}\n\n",
		}[r.Header.Get("Last-Event-ID")])
	}))
	defer server.Close()
	stream, err := (&client.Client{URL: server.URL, Team: "apollo"}).Events(patient(t), "")
	require.NoError(t, err)
	defer stream.Close()
	for _, want := range []string{"a", "b", "c"} {
		change, err := stream.Next()
		require.NoError(t, err)
		require.Equal(t, want, change.Key)
	}
	require.Equal(t, "c3", stream.Cursor())
}

func TestRawValuesUnderAnyKey(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeamWith(t, testbed.Args{"name": "équipe 100% " + testbed.UniqueName()})
	lead := clientOf(team.Lead)
	lead.Team = ""
	for _, key := range []string{"a/b", "a%2Fb", "100%", "what? #1+2", "日本語/メモ"} {
		version, err := lead.Put(patient(t), key, key+"\r\n")
		require.NoError(t, err, key)
		require.Equal(t, key+"\r\n", team.Lead.Call("read_blackboard", testbed.Args{"key": key}).Str("value"))
		_, err = lead.PutIf(patient(t), key, "next", version)
		require.NoError(t, err, key)
		_, err = lead.PutIf(patient(t), key, "stale", version)
		require.Equal(t, "version_conflict", refusal(t, err).Code)
		value, _, err := lead.Get(patient(t), key)
		require.NoError(t, err)
		require.Equal(t, "next", value)
	}
}

func TestConcurrentCallersKeepTheirConnections(t *testing.T) {
	t.Parallel()
	const callers, rounds = 32, 3
	arrived, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- struct{}{}
		<-release
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	var dials atomic.Int64
	ctx := httptrace.WithClientTrace(patient(t), &httptrace.ClientTrace{ConnectStart: func(_, _ string) { dials.Add(1) }})
	c := &client.Client{URL: server.URL}
	for range rounds {
		var calls errgroup.Group
		for range callers {
			calls.Go(func() error { return c.Call(ctx, "safe_wait", nil, nil) })
			<-arrived
		}
		for range callers {
			release <- struct{}{}
		}
		require.NoError(t, calls.Wait())
	}
	require.Less(t, dials.Load(), int64(2*callers), "net/http's default would dial anew for all but two in each round")
}

func TestARedirectIsReportedNotFollowed(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusMovedPermanently))
	defer server.Close()
	refused := refusal(t, (&client.Client{URL: server.URL}).Call(patient(t), "team_list", nil, nil))
	require.Empty(t, refused.Code)
	require.Contains(t, refused.Message, `redirects to "/elsewhere"`)
}
