package operate

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const aYear = "31536000000" // in milliseconds

func TestClockThatIsFarAheadAtTheStartPrunesNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t)
		since := cursor(team)
		put(team.Lead, "k", "one")
		put(team.Lead, "k", "two")
		team.Lead.Call("write_blackboard", sampleWrite)
		s.Stop(t)
		// To the server this is a clock that has jumped a year. The idempotency key is old by either time.
		query(t, s, "UPDATE log SET at = at - "+aYear+"; UPDATE replays SET at = 1")
		s.Restart(t)
		testbed.Until(t, "a round has run", func() bool { return number(t, s, "SELECT count(*) FROM replays") == 0 })

		require.Len(t, glance(team.User, since).List("changes"), 2)
		require.Equal(t, "one", team.Lead.Call("read_blackboard", args{"key": "k", "version": 1}).Str("value"))
		testbed.Until(t, "the log says why", func() bool { return strings.Contains(s.Log(), "clock has jumped") })
	})
}

func TestChangesFromAClockThatWasAheadAreStillPruned(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t)
		for range 60 {
			put(team.Lead, "early", "v")
		}
		put(team.Lead, "k", "v")
		query(t, s, "UPDATE log SET at = at + "+aYear+" WHERE name = 'early'")
		keepOneSecond(t, s)
		awaitPruned(t, s)
		require.Zero(t, number(t, s, "SELECT count(*) FROM versions"))
	})
}

func TestRevokedTokensArePruned(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		team := s.NewTeam(t, "ada")
		harness := s.Operator(t).Call("token_create", args{"kind": "harness"})
		s.Operator(t).Call("token_revoke", args{"id": harness.Str("id")})
		team.Lead.Call("shutdown_request", args{"member_name": "ada"})
		keepOneSecond(t, s)
		testbed.Until(t, "only the lead's is left", func() bool { return number(t, s, "SELECT count(*) FROM tokens") == 1 })

		s.Caller(t, harness.Str("token")).Fail("unauthenticated", "team_list", nil)
		team.Member("ada").Fail("unauthenticated", "team_status", nil)
		require.NotEqual(t, harness.Str("id"), team.Lead.Call("token_create", args{"member": "lead"}).Str("id"))
	})
}
