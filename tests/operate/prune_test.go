package operate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// onEachEngine starts a server that keeps the default history, so that a test can set the scene in its own time.
func onEachEngine(t *testing.T, test func(t *testing.T, s *testbed.Server)) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) { test(t, testbed.Start(t, engine)) })
}

func keepOneSecond(t *testing.T, s *testbed.Server) {
	s.Args = []string{"--history", "1s"}
	s.Restart(t)
}

func awaitPruned(t *testing.T, s *testbed.Server) {
	t.Helper()
	testbed.Until(t, "each log has one row", func() bool {
		return number(t, s, "SELECT (SELECT count(*) FROM log) - (SELECT count(*) FROM teams)") == 0
	})
}

const eightDays = "691200000" // in milliseconds

// age makes all that has happened so far eight days old.
func age(t *testing.T, s *testbed.Server) {
	s.Stop(t)
	query(t, s, strings.ReplaceAll(`UPDATE log SET at = at - D; UPDATE replays SET at = at - D;
		UPDATE receipts SET delivered_at = delivered_at - D WHERE delivered_at > 0; UPDATE receipts SET consumed_at = consumed_at - D WHERE consumed_at > 0`, "- D", "- "+eightDays))
}

func TestPruningKeepsAWeekAndTheCursorAtItsStart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t, "ada", "bob")
		ada, bob := team.Member("ada"), team.Member("bob")
		put(ada, "old", "apple")
		put(ada, "gone", "cherry")
		require.Len(t, ada.Call("search_blackboard", args{"query": "cherry"}).List("matches"), 1)
		glance(bob, "")
		expired := cursor(team)
		put(ada, "old", "banana")
		team.Lead.Call("delete_blackboard", args{"key": "gone"})
		for _, line := range []string{"one", "two"} {
			ada.Call("write_blackboard", args{"key": "diary", "value": line, "mode": "append"})
		}
		team.Lead.Call("write_blackboard", sampleWrite)
		boundary := cursor(team)
		age(t, s)
		// Written while the server is down, so that all of it is there when pruning begins.
		query(t, s, "UPDATE board SET value = value || '!' WHERE key = 'diary'")
		s.Restart(t)
		testbed.Until(t, "the old rows are gone", func() bool {
			return query(t, s, "SELECT (SELECT count(*) FROM log), (SELECT count(*) FROM marks), (SELECT count(*) FROM replays)") == "2|0|0"
		})

		require.Contains(t, bob.Fail("cursor_expired", "list_blackboard", args{"since": expired}).Str("message"), "without since")
		require.Equal(t, 410, team.User.Request("GET", "/v1/teams/"+team.Name+"/events?since="+expired, "").Status)
		require.Equal(t, []string{"diary"}, glance(team.User, boundary).Pluck("changes", "key"))

		afresh := glance(bob, "")
		require.Contains(t, afresh.Str("warnings.0"), "no longer kept")
		require.Equal(t, []string{"diary", "old", "once"}, afresh.Pluck("keys", "key"))
		require.Equal(t, 2, put(ada, "gone", "back"), "versions never repeat")
		next := glance(bob, "")
		require.Equal(t, []string{"gone"}, next.Pluck("changes", "key"))
		require.Empty(t, next.Strings("warnings"))

		for _, key := range []string{"old", "gone", "diary"} {
			ada.Fail("not_found", "read_blackboard", args{"key": key, "version": 1})
		}
		require.Equal(t, "one\ntwo", ada.Call("read_blackboard", args{"key": "diary", "version": 2}).Str("value"), "it is old, but was replaced lately")
		for word, keys := range map[string][]string{"banana": {"old"}, "apple": nil, "cherry": nil, "two": {"diary"}} {
			require.Equal(t, keys, ada.Call("search_blackboard", args{"query": word}).Pluck("matches", "key"), word)
		}
	})
}

func TestPruningKeepsEveryMessageThatIsOwed(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t)
		lead := team.Lead
		send := func(to, mode, body string) string {
			return lead.Call("send_message", args{"to": to, "mode": mode, "body": body}).Str("id")
		}
		send("*", "followup", "to nobody")
		ada, bob := team.Add(args{"name": "ada"}), team.Add(args{"name": "bob"})
		order := func(body string) {
			id := send("ada", "steer", body)
			ada.Call("read_messages", nil)
			ada.Call("ack_messages", args{"ids": id})
		}
		send("ada", "followup", "read")
		send("*", "followup", "read by one")
		lead.Call("send_message", args{"body": "ignored", "mode": "steer", "replaces": send("ada", "steer", "replaced")})
		for i := range 5 {
			order(fmt.Sprint("order ", i))
		}
		question := ada.Call("ask", args{"to": "user", "body": "open", "timeout": 0.001}).Str("id")
		send("ada", "followup", "queued")
		left := func() []string {
			awaitPruned(t, s)
			return team.User.Call("read_messages", args{"show": "team"}).Pluck("messages", "body")
		}
		keepOneSecond(t, s)
		require.ElementsMatch(t, []string{"read by one", "ignored", "order 2", "order 3", "order 4", "open", "queued"}, left())
		require.Equal(t, []string{question}, team.User.Call("team_status", nil).Pluck("needs_user", "id"))
		require.Equal(t, 1, ada.Call("team_status", nil).Int("unread"))
		briefing := ada.Call("briefing", nil)
		require.Equal(t, []string{"order 4", "order 3", "order 2"}, briefing.Pluck("past_steers", "body"))
		require.Equal(t, []string{"ignored"}, briefing.Pluck("steers", "body"))
		require.Equal(t, []string{"queued"}, briefing.Pluck("messages", "body"))

		// Each goes once it is finished in its turn.
		ada.Call("ack_messages", args{"ids": briefing.Str("steers.0.id")})
		order("order 5")
		require.Equal(t, []string{"read by one"}, bob.Call("read_messages", nil).Pluck("messages", "body"))
		team.User.Call("ack_messages", args{"ids": question})
		require.ElementsMatch(t, []string{"order 3", "order 4", "order 5"}, left())
		require.Equal(t, "3|0", query(t, s, "SELECT count(*), (SELECT sum(unread + queued + queued_bytes + steers + holds) FROM inboxes) FROM receipts"))
	})
}

func TestPruningNeitherEndsNorRevivesAStall(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeamWith(t, args{"stall_after": 0.05}, "ada")
		ada := team.Member("ada")
		stall := func() string { return team.User.Call("team_status", nil).Str("stall.why") }
		team.Lead.Call("set_status", args{"status": "idle"})
		ada.Call("set_status", args{"status": "idle"})
		testbed.Until(t, "the team stalls", func() bool { return stall() != "" })
		keepOneSecond(t, s)
		awaitPruned(t, s)
		require.NotEmpty(t, stall())
		require.Len(t, team.Lead.Call("read_messages", nil).List("messages"), 1, "no second notice")

		ada.Call("set_status", args{"status": "busy"})
		// Changes that end no stall push the one that did out of the log.
		ada.Call("reserve_paths", args{"paths": "src"})
		ada.Call("release_paths", nil)
		awaitPruned(t, s)
		require.Empty(t, stall())
		ada.Call("set_status", args{"status": "blocked"})
		testbed.Until(t, "the team stalls again", func() bool { return strings.Contains(stall(), "blocked") })
	})
}

func TestPruningTakesWhatHasEndedAndLeavesWhatRuns(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team, paused := s.NewTeam(t, "ada", "bob"), s.NewTeam(t)
		ada := team.Member("ada")
		ada.Call("reserve_paths", args{"paths": "brief", "ttl": 0.01})
		ada.Call("reserve_paths", args{"paths": "long"})
		ada.Call("write_blackboard", sampleWrite)
		ada.Call("safe_wait", args{"timeout": 1.1})
		paused.Lead.Call("reserve_paths", args{"paths": "frozen"})
		paused.User.Call("team_update", args{"paused": true})
		team.Lead.Call("shutdown_request", args{"member_name": "bob"})
		s.Stop(t)
		query(t, s, `UPDATE teams SET paused_at = paused_at - `+eightDays+` WHERE paused_at > 0;
			UPDATE reservations SET expires_at = expires_at - `+eightDays+` WHERE path = 'frozen';
			INSERT INTO leases SELECT id, team_id, name, CASE name WHEN 'ada' THEN 9000000000000 ELSE 1 END FROM members WHERE role = 'member'`)
		require.Equal(t, 1, number(t, s, "SELECT count(*) FROM waits"))
		keepOneSecond(t, s)
		parked := ada.Park("safe_wait", args{"keys": "go"})
		testbed.Until(t, "only what runs is left", func() bool {
			return query(t, s, `SELECT path FROM reservations ORDER BY 1; SELECT holder FROM leases; SELECT ended_at FROM waits`) == "frozen\nlong\nada\n0"
		})
		require.Equal(t, 3, number(t, s, "SELECT count(*) FROM secrets"), "the removed member's is gone")
		awaitPruned(t, s)
		require.Equal(t, 1, ada.Call("write_blackboard", sampleWrite).Int("version"), "an idempotency key holds for a day whatever the history")
		put(team.Lead, "go", "now")
		require.Equal(t, "condition", parked.Result().Str("reason"))
	})
}

// On PostgreSQL two nodes prune at once. There it is the rows that stop growing: autovacuum frees their space.
func TestDatabaseStopsGrowingUnderSteadyLoad(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		keepOneSecond(t, s)
		other := s
		if s.Engine == testbed.Postgres {
			other = s.AddNode(t)
		}
		team := s.NewTeam(t, "ada")
		ada := team.Member("ada").On(other)
		const rounds, calls, size = 6, 30, 20 << 10
		for round := range rounds {
			for i := range calls {
				text := strings.Repeat(fmt.Sprintf("%4d%3d ", round, i), size/8)
				put(ada, "k", text)
				team.Lead.Call("send_message", args{"to": "ada", "body": text})
				ada.Call("read_messages", nil)
			}
			require.Len(t, ada.Call("search_blackboard", args{"query": fmt.Sprint(round)}).List("matches"), 1)
			awaitPruned(t, s)
			require.Equal(t, "0|0|0|1", query(t, s, `SELECT (SELECT count(*) FROM versions), (SELECT count(*) FROM messages),
				(SELECT count(*) FROM receipts), (SELECT count(*) FROM search_docs)`))
		}
		require.NotContains(t, s.Log()+other.Log(), "could not")
		if s.Engine == testbed.SQLite {
			const oneRound = 2 * calls * size
			require.Less(t, number(t, s, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"), 2*oneRound)
			wal, err := os.Stat(filepath.Join(s.DataDir, "teamboard.db-wal"))
			require.NoError(t, err)
			require.Less(t, wal.Size(), int64(rounds*oneRound))
		}
	})
}

func TestHistoryNeedsAUnit(t *testing.T) {
	t.Parallel()
	for _, history := range []string{"7", "0", "0s", "-1h", "d", "week"} {
		refuses(t, "with its unit", nil, "serve", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--history", history)
	}
	s := testbed.StartWith(t, testbed.Config{Env: []string{"TEAMBOARD_HISTORY=30d"}})
	team := s.NewTeam(t)
	since := cursor(team)
	team.Lead.Call("write_blackboard", sampleWrite)
	put(team.Lead, "k", "v")
	age(t, s)
	s.Restart(t)
	testbed.Until(t, "a round has run", func() bool { return number(t, s, "SELECT count(*) FROM replays") == 0 })
	require.Len(t, glance(team.User, since).List("changes"), 2)
}
