package operate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/testbed"
)

// rowCounts has a line for each table of the schema but those left out.
func rowCounts(t *testing.T, s *testbed.Server, but ...string) []string {
	t.Helper()
	schema, err := db.CurrentSchema()
	require.NoError(t, err)
	var script []string
	for _, table := range schema.Tables {
		if !slices.Contains(but, table.Name) {
			script = append(script, fmt.Sprintf("SELECT '%s', count(*) FROM %[1]s", table.Name))
		}
	}
	return strings.Fields(query(t, s, strings.Join(script, ";")))
}

func TestPurgeReachesEveryTable(t *testing.T) {
	t.Parallel()
	schema, err := db.CurrentSchema()
	require.NoError(t, err)
	var unreached []string
	for _, table := range schema.Tables {
		if !slices.ContainsFunc(table.Columns, func(c string) bool { return slices.Contains([]string{"team_id", "entry_id", "token_id", "docid"}, c) }) {
			unreached = append(unreached, table.Name)
		}
	}
	require.Equal(t, []string{"dropped_files", "purges", "teams"}, unreached, "give a table that holds a team's data a team_id, with an index")
}

func TestPurgeErasesOneTeamWhole(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		kept, _ := newSample(t, s)
		s.Restart(t) // stores the signs of life
		query(t, s, "CREATE TABLE theirs (team_id BIGINT); INSERT INTO theirs VALUES (2)")
		before := rowCounts(t, s, "purges", "outside")
		_, doomed := newSample(t, s)
		for i := range 120 {
			put(doomed.Lead, fmt.Sprint("k", i%60), "many")
		}
		doomed.Lead.Call("search_blackboard", args{"query": "many"})
		user := s.Operator(t)

		refuses(t, "is open", user.Env(), "team", "purge", doomed.Name)
		doomed.Lead.Call("team_delete", nil)
		refuses(t, "Only the operator", doomed.Lead.Env(), "team", "purge", doomed.Name)
		require.Contains(t, succeeds(t, user.Env(), "team", "purge", doomed.Name), "Purged "+doomed.Name)

		require.Equal(t, before, rowCounts(t, s, "purges", "outside"))
		require.Equal(t, 1, number(t, s, "SELECT count(*) FROM theirs"))
		require.Equal(t, []string{kept.Team}, user.Call("team_list", nil).Pluck("teams", "name"))
		doomed.Lead.Fail("unauthenticated", "list_blackboard", nil)
		doomed.User.Fail("not_found", "list_blackboard", nil)
		user.Fail("not_found", "team_purge", args{"name": doomed.Name})
		kept.check(t, s)

		// The purged team was the last that another program wrote to.
		successor := s.NewTeamWith(t, args{"name": doomed.Name})
		require.Empty(t, successor.Lead.Call("search_blackboard", args{"query": "many"}).List("matches"))
		watch := successor.Lead.Park("list_blackboard", args{"watch": true})
		query(t, s, "INSERT INTO board (team, key, value) VALUES ('"+doomed.Name+"', 'k', 'v')")
		require.Equal(t, "condition", watch.Result().Str("reason"))
	})
}

func TestInterruptedPurgeIsFinishedAtTheNextStart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		empty := rowCounts(t, s, "purges", "outside", "replays")
		_, doomed := newSample(t, s)
		doomed.Lead.Call("team_delete", nil)
		// A trigger stops the purge part of the way, as a crash would.
		jam, free := "CREATE TRIGGER jam BEFORE DELETE ON tasks BEGIN SELECT RAISE(ABORT, 'jammed'); END", "DROP TRIGGER jam"
		if s.Engine == testbed.Postgres {
			jam = "CREATE FUNCTION jam() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN RAISE 'jammed'; END $$; CREATE TRIGGER jam BEFORE DELETE ON tasks EXECUTE FUNCTION jam()"
			free += " ON tasks"
		}
		query(t, s, jam)
		purge := args{"name": doomed.Name, "idempotency_key": "once"}
		require.NotEmpty(t, s.Operator(t).Go("team_purge", purge).Response().Code())
		require.Empty(t, s.Operator(t).Call("team_list", nil).List("teams"), "no half team is ever seen")
		doomed.Lead.Fail("unauthenticated", "task_list", nil)
		s.Kill(t)
		require.Equal(t, 2, number(t, s, "SELECT count(*) FROM tasks"))
		query(t, s, free)
		s.Restart(t)
		testbed.Until(t, "all is erased", func() bool { return slices.Equal(empty, rowCounts(t, s, "purges", "outside", "replays")) })
		require.Equal(t, doomed.Name+"~1", s.Operator(t).Call("team_purge", purge).Str("team"))
	})
}

func TestMembersOfATeamThatNeverCameAreErased(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		empty := rowCounts(t, s, "outside")
		var members []string
		for i := range 300 {
			members = append(members, fmt.Sprint("member", i))
		}
		s.Operator(t).Fail("not_found", "team_create", args{"name": "large", "members": members, "review": "stranger"})
		require.Empty(t, s.Operator(t).Call("token_list", nil).List("tokens"))
		s.Kill(t)
		require.Equal(t, 302, number(t, s, "SELECT count(*) FROM members"))
		query(t, s, "UPDATE purges SET at = 1")
		s.Restart(t)
		testbed.Until(t, "all is erased", func() bool { return slices.Equal(empty, rowCounts(t, s, "outside")) })
	})
}
