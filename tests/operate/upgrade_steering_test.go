package operate

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// Format 1 let a lead leave the user out of steer_sources.
func TestUpgradeLetsTheUserSteerEveryStoredTeam(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		for stored, want := range map[string][]string{"": {"user"}, "lead,system": {"user", "lead", "system"}} {
			files := sampleFiles{engine, 1}
			var saved fixture
			require.NoError(t, json.Unmarshal(contents(t, files.fixture()), &saved))
			config := files.copy(t)
			query(t, &testbed.Server{Config: config}, "UPDATE teams SET steer_sources = '"+stored+"'")

			status := testbed.StartWith(t, config).Operator(t).Call("team_status", testbed.Args{"team": saved.Team})
			require.Equal(t, want, status.Strings("settings.steer_sources"))
		}
	})
}
