package teamboard_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/teamboard/teamboard"
	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/safewait"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type args = map[string]any

func open(t *testing.T, cfg teamboard.Config) *teamboard.Server {
	t.Helper()
	server, err := teamboard.Open(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

// newTeam makes the team apollo, and returns the operator's client and the lead's token.
func newTeam(t *testing.T, server *teamboard.Server) (user *client.Client, leadToken string) {
	t.Helper()
	user = server.Client(server.OperatorToken())
	var team struct{ Members []struct{ Token string } }
	require.NoError(t, user.Call(t.Context(), "team_create", args{"name": "apollo"}, &team))
	return user, team.Members[0].Token
}

func untilLeadWaits(t *testing.T, user *client.Client) {
	t.Helper()
	testbed.Until(t, "the lead waits", func() bool {
		var status struct{ Members []struct{ Presence string } }
		require.NoError(t, user.Call(t.Context(), "team_status", nil, &status))
		return status.Members[0].Presence == "waiting"
	})
}

func TestTwoServersInOneProcessShareNothing(t *testing.T) {
	first := open(t, teamboard.Config{Data: t.TempDir()})
	second := open(t, teamboard.Config{Data: t.TempDir()})
	firstUser, firstLead := newTeam(t, first)
	secondUser, _ := newTeam(t, second)

	_, err := firstUser.Put(t.Context(), "plan", "first")
	require.NoError(t, err)
	_, _, err = secondUser.Get(t.Context(), "plan")
	require.ErrorContains(t, err, "not_found")
	for _, token := range []string{first.OperatorToken(), firstLead} {
		_, err = second.Client(token).Whoami(t.Context())
		require.ErrorContains(t, err, "unauthenticated")
	}

	require.NoError(t, first.Close())
	_, err = secondUser.Put(t.Context(), "plan", strings.Repeat("x", 1<<20))
	require.NoError(t, err)
	_, err = secondUser.Put(t.Context(), "plan", strings.Repeat("x", 4<<20))
	require.ErrorContains(t, err, "too_large")
}

func TestAFolderHasOneServerAtATime(t *testing.T) {
	cfg := teamboard.Config{Data: t.TempDir()}
	start, started := context.WithCancel(t.Context())
	first, err := teamboard.Open(start, cfg)
	started()
	require.NoError(t, err)
	user, _ := newTeam(t, first)
	_, err = user.Put(t.Context(), "plan", "kept")
	require.NoError(t, err)

	_, err = teamboard.Open(t.Context(), cfg)
	require.ErrorContains(t, err, "already running")

	require.NoError(t, first.Close())
	second := open(t, cfg)
	value, _, err := second.Client(first.OperatorToken()).Get(t.Context(), "plan")
	require.NoError(t, err)
	require.Equal(t, "kept", value)
}

func TestOpenRefusesABadConfig(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	data := t.TempDir()
	for cause, cfg := range map[string]teamboard.Config{
		"Config.Data":              {},
		"TEAMBOARD_OPERATOR_TOKEN": {Data: data, DB: "postgres://127.0.0.1:1/none"},
		"it is blank":              {Data: data, OperatorToken: " "},
		"cannot be negative":       {Data: data, History: -1},
	} {
		_, err := teamboard.Open(t.Context(), cfg)
		require.ErrorContains(t, err, cause)
	}
}

func TestCloseEndsEveryWaitAndLeavesNoGoroutine(t *testing.T) {
	for _, engine := range []testbed.Engine{testbed.SQLite, testbed.Postgres} {
		t.Run(string(engine), func(t *testing.T) {
			cfg := teamboard.Config{Data: t.TempDir()}
			if engine == testbed.Postgres {
				cfg.DB = testbed.NewDatabase(t)
				cfg.OperatorToken = rand.Text()
			}
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			posted := make(chan bool, 1)
			hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body) // only then does net/http notice a hang-up
				posted <- true
				<-r.Context().Done()
			}))
			defer hanging.Close()
			cfg.Notify = []string{hanging.URL}
			server := open(t, cfg)
			user, leadToken := newTeam(t, server)

			lead := server.Client(leadToken)
			_, err := lead.Ask(t.Context(), wire.AskArgs{To: "user", Body: "Which port?", Timeout: new(0.001)})
			require.NoError(t, err)
			<-posted
			line := wire.ActivityLine{Kind: wire.ActivitySaid, Text: "Waiting."}
			require.NoError(t, lead.Report(t.Context(), wire.ReportArgs{Activity: []wire.ActivityLine{line}}))

			var running sync.WaitGroup
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(t, err)
			running.Go(func() { assert.NoError(t, server.Serve(listener)) })
			host := httptest.NewServer(server.Handler())
			defer host.Close()

			clients := []*client.Client{
				lead,
				{URL: "http://" + listener.Addr().String(), Token: leadToken, HTTP: host.Client()},
				{URL: host.URL, Token: leadToken, HTTP: host.Client()},
			}
			for _, lead := range clients {
				running.Go(func() {
					var result client.WaitResult
					assert.NoError(t, lead.Call(t.Context(), "safe_wait", nil, &result))
					assert.Equal(t, safewait.ReasonShutdown, result.Reason)
				})
			}
			untilParked(t, user, len(clients))
			untilLeadWaits(t, user)

			require.NoError(t, server.Close())
			running.Wait()
			require.ErrorIs(t, user.Write(t.Context(), "set_status", nil, nil), http.ErrServerClosed)
			_, err = clients[2].Whoami(t.Context())
			require.ErrorContains(t, err, "unavailable")
		})
	}
}

// untilParked counts the waits of every server in the process.
func untilParked(t *testing.T, user *client.Client, waits int) {
	t.Helper()
	testbed.Until(t, "the waits have parked", func() bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, user.URL+"/metrics", nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+user.Token)
		response, err := user.HTTP.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return strings.Contains(string(text), fmt.Sprintf("\nteamboard_waits_parked %d\n", waits))
	})
}

// In a crowd of waits the server takes connections over to save memory, but it must leave a host's alone.
func TestHandlerLeavesConnectionsWithTheHost(t *testing.T) {
	const crowd = 1300
	server := open(t, teamboard.Config{Data: t.TempDir()})
	user, _ := newTeam(t, server)
	var waits sync.WaitGroup
	wait := func(c *client.Client) {
		waits.Go(func() { assert.NoError(t, c.Call(t.Context(), "safe_wait", args{"keys": "go"}, nil)) })
	}
	for range crowd {
		wait(user)
	}
	untilParked(t, user, crowd)

	var seenByHost atomic.Int64
	handler := server.Handler()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seenByHost.Add(1)
		handler.ServeHTTP(w, r)
	}))
	defer host.Close()
	guest := &client.Client{URL: host.URL, Token: user.Token, HTTP: host.Client()}
	wait(guest)
	untilParked(t, user, crowd+1)
	_, err := user.Put(t.Context(), "go", "now")
	require.NoError(t, err)
	waits.Wait()

	_, err = guest.Whoami(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 2, seenByHost.Load())
}
