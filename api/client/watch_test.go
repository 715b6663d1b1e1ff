package client_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/api/client"
	"github.com/teamboard/teamboard/internal/testbed"
	"github.com/teamboard/teamboard/safewait"
)

func watching(t *testing.T, c *client.Client, prefix, since string) *client.Watcher {
	t.Helper()
	watcher, err := c.Watch(patient(t), prefix, since)
	require.NoError(t, err)
	t.Cleanup(watcher.Close)
	return watcher
}

func next(t *testing.T, watcher *client.Watcher, ack ...string) client.WaitResult {
	t.Helper()
	news, err := watcher.Next(ack...)
	require.NoError(t, err)
	return news
}

// requireVersions fails unless the next changes are exactly these versions of one key. It returns the cursor after them.
func requireVersions(t *testing.T, watcher *client.Watcher, first, last int64) (cursor string) {
	t.Helper()
	for first <= last {
		news := next(t, watcher)
		require.Equal(t, safewait.ReasonCondition, news.Reason)
		for _, change := range news.Changes {
			require.Equal(t, first, change.Version)
			first++
		}
		cursor = news.Cursor
	}
	require.Equal(t, last+1, first)
	return cursor
}

// writeAtOnce has another program write that many new keys in one commit.
func writeAtOnce(t *testing.T, server *testbed.Server, team *testbed.Team, keys int) {
	out, err := server.SQL(t, fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO board (team, key, value, written_by) SELECT '%s', 'k' || i, 'v', 'ci' FROM n ORDER BY i;`, keys, team.Name))
	require.NoError(t, err, out)
}

func steerAda(team *testbed.Team, body string) {
	team.User.Call("send_message", testbed.Args{"to": "ada", "mode": "steer", "body": body})
}

func TestWatcherGetsEachChangeOnceAcrossCutsAndRestarts(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Start(t, engine)
		team := server.NewTeam(t, "ada")
		proxy := testbed.NewProxy(t, server.URL)
		ada, lead := clientOf(team.Member("ada")), clientOf(team.Lead)
		ada.URL = proxy.URL
		watcher := watching(t, ada, "news/", "")

		const each = 40
		faults := []func(){
			func() {},
			proxy.Cut,
			func() { server.Stop(t); server.Restart(t) },
			func() { server.Kill(t); server.Restart(t) },
		}
		ctx := patient(t)
		var written int64
		var cursor string
		for _, fault := range faults {
			var writers errgroup.Group
			for range each {
				writers.Go(func() error {
					return lead.Write(ctx, "write_blackboard", testbed.Args{"key": "news/k", "value": "v"}, nil)
				})
				writers.Go(func() error {
					return lead.Write(ctx, "write_blackboard", testbed.Args{"key": "other", "value": "v"}, nil)
				})
			}
			fault()
			cursor = requireVersions(t, watcher, written+1, written+each)
			require.NoError(t, writers.Wait())
			written += each
		}

		team.Member("ada").Call("write_blackboard", testbed.Args{"key": "news/own", "value": "v"})
		team.Lead.Call("write_blackboard", testbed.Args{"key": "news/k", "value": "v"})
		requireVersions(t, watcher, written+1, written+1)
		requireVersions(t, watching(t, ada, "news/", cursor), written+1, written+1)
	})
}

func TestASteerPassesAWatchersBacklogAndStaysUntilAcked(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Shared(t, engine)
		team := server.NewTeam(t, "ada")
		ada := team.Member("ada")
		watcher := watching(t, clientOf(ada), "", "")
		ada.AwaitPresence("waiting")

		const backlog = 1600
		writeAtOnce(t, server, team, backlog)
		steerAda(team, "Stop.")
		var changes []client.Change
		collect := func(news client.WaitResult) client.WaitResult {
			changes = append(changes, news.Changes...)
			return news
		}
		news := collect(next(t, watcher))
		if news.Reason != safewait.ReasonSteer { // the stream had ended, full, before the steer was sent
			news = collect(next(t, watcher))
		}
		require.Equal(t, safewait.ReasonSteer, news.Reason)
		require.Equal(t, "Stop.", news.Steers[0].Body)
		require.Less(t, len(changes), backlog)
		require.Len(t, ada.Call("task_list", nil).List("steers"), 1, "to be shown a steer is not to ack it")

		collect(next(t, watcher, news.Steers[0].ID))
		require.Empty(t, ada.Call("task_list", nil).List("steers"))
		team.User.Call("team_delete", nil)
		for news.Reason != safewait.ReasonClosed {
			news = collect(next(t, watcher))
		}
		require.Equal(t, backlog+1, len(changes))
		for i, change := range changes[:backlog] {
			require.Equal(t, fmt.Sprint("k", i+1), change.Key)
		}
		require.Equal(t, "team.closed", changes[backlog].Type)
		_, err := watcher.Next()
		require.ErrorIs(t, err, io.EOF)
	})
}

func TestAWatcherHearsASteerWhoseAnswerWasLost(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := through(t, clientOf(team.Member("ada")), func(n int64, w http.ResponseWriter, r *http.Request, server http.Handler) {
		if n == 2 {
			loseAnswer(r, server)
		}
		server.ServeHTTP(w, r)
	})
	watcher := watching(t, ada, "", "")
	steerAda(team, "first")
	first := next(t, watcher).Steers[0]
	steerAda(team, "second")
	news := next(t, watcher, first.ID)
	require.Len(t, news.Steers, 1)
	require.Equal(t, "second", news.Steers[0].Body)
}

func TestAWatcherCanAckWhileItsStreamIsOpen(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t, "ada")
	ada := team.Member("ada")
	watcher := watching(t, clientOf(ada), "", "")
	steerAda(team, "Look at k.")
	id := next(t, watcher).Steers[0].ID
	team.Lead.Call("write_blackboard", testbed.Args{"key": "k", "value": "v"})
	require.Len(t, next(t, watcher).Changes, 1)

	team.Lead.Call("write_blackboard", testbed.Args{"key": "k", "value": "v"})
	news := next(t, watcher, id)
	require.Empty(t, news.Steers)
	require.Len(t, news.Changes, 1)
	require.EqualValues(t, 2, news.Changes[0].Version)
	require.Empty(t, ada.Call("task_list", nil).List("steers"))
}

func TestAWatcherGetsNothingWrittenAfterItsTokenIsRevoked(t *testing.T) {
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		server := testbed.Shared(t, engine)
		team := server.NewTeam(t, "ada")
		for _, kind := range []testbed.Args{{"member": "ada"}, {"kind": "viewer"}, {"kind": "viewer", "team": "*"}} {
			token := team.User.Call("token_create", kind)
			c := &client.Client{URL: server.URL, Token: token.Str("token"), Team: team.Name}
			watcher := watching(t, c, "", "")
			for range 2 { // the hub leaves the first change to a lone watcher's own look
				team.Lead.Call("write_blackboard", testbed.Args{"key": "before", "value": "v"})
				require.Equal(t, "before", next(t, watcher).Changes[0].Key)
			}

			team.User.Call("token_revoke", testbed.Args{"id": token.Str("id")})
			team.Lead.Call("write_blackboard", testbed.Args{"key": "after", "value": "v"})
			_, err := watcher.Next()
			require.Equal(t, http.StatusUnauthorized, refusal(t, err).Status, "%v", kind)
		}
	})
}

func TestWatchRefusesABadCursorAtOnce(t *testing.T) {
	t.Parallel()
	team := testbed.Shared(t, testbed.SQLite).NewTeam(t)
	_, err := clientOf(team.Lead).Watch(patient(t), "", "nonsense")
	require.Equal(t, "cursor_invalid", refusal(t, err).Code)
}
