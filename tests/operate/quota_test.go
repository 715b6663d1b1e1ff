package operate

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestTeamStoresNoMoreThanItsQuota(t *testing.T) {
	t.Parallel()
	testbed.EachEngine(t, func(t *testing.T, engine testbed.Engine) {
		s := testbed.StartWith(t, testbed.Config{Engine: engine, Args: []string{"--team-quota", "1MB"}})
		team := s.NewTeam(t, "ada")
		ada := team.Member("ada")
		text := func(i int) string { return strings.Repeat(fmt.Sprint(i%10), 60_000) }
		first := args{"key": "k", "value": text(0), "idempotency_key": "first"}
		ada.Call("write_blackboard", first)
		// Earlier versions, messages and tasks all count.
		for i := 1; i < 14; i++ {
			put(ada, "k", text(i))
		}
		ada.Call("send_message", args{"to": "lead", "body": text(0)})
		team.Lead.Call("task_create", args{"subject": "s", "description": text(0)})

		requireFull := func() {
			before := cursor(team)
			refusal := ada.Fail("too_large", "write_blackboard", args{"key": "more", "value": text(0)})
			require.Contains(t, refusal.Str("message"), "--team-quota")
			require.Equal(t, 1_000_000, refusal.Int("limit"))
			ada.Fail("too_large", "send_message", args{"to": "lead", "body": text(0)})
			team.Lead.Fail("too_large", "task_create", args{"subject": "s", "description": text(0)})
			raw := ada.Request(http.MethodPut, "/v1/teams/"+team.Name+"/blackboard/more", text(0))
			require.Equal(t, "too_large", raw.Code())
			require.Equal(t, before, cursor(team))
		}
		requireFull()
		s.Restart(t)
		requireFull()

		file := filepath.Join(s.DataDir, "drop", team.Name, "ada", "more")
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
		require.NoError(t, os.WriteFile(file, []byte(text(0)), 0o600))
		require.Contains(t, ada.Call("safe_wait", nil).Str("steer_content"), "quota")

		// A full team can still be read, steered and wound down, and holds up no other.
		require.Equal(t, 1, ada.Call("write_blackboard", first).Int("version"))
		team.User.Call("send_message", args{"to": "ada", "body": text(0), "mode": "steer"})
		ada.Call("set_status", args{"status": "blocked", "note": "The team is full"})
		team.Lead.Call("delete_blackboard", args{"key": "k"})
		put(s.NewTeam(t).Lead, "k", text(0))

		s.Args = append(s.Args, "--history", "1s")
		s.Restart(t)
		testbed.Until(t, "pruning has made room", func() bool {
			return ada.Go("write_blackboard", args{"key": "more", "value": text(0)}).Response().Code() == ""
		})
	})
}

func TestFullTeamCannotGrowWithoutEndByUpdatingATask(t *testing.T) {
	t.Parallel()
	s := testbed.StartWith(t, testbed.Config{Args: []string{"--team-quota", "1MB"}})
	lead := s.NewTeam(t).Lead
	lead.Call("task_create", args{"subject": "s", "description": strings.Repeat("x", 60_000)})
	// Each result has the description, and is kept for a repeat.
	accepted := 0
	for ; accepted < 50; accepted++ {
		update := args{"task_id": "t1", "progress_current": accepted, "idempotency_key": fmt.Sprint(accepted)}
		if lead.Go("task_update", update).Response().Code() == "too_large" {
			break
		}
	}
	require.InDelta(t, 2_000_000/60_000, accepted, 3)
	lead.Call("set_status", args{"status": "blocked", "note": "the team is full", "idempotency_key": "status"})
	lead.Call("team_delete", nil)
}

func TestQuotaNeedsAUnit(t *testing.T) {
	t.Parallel()
	for _, size := range []string{"10", "-1GB", "1,5GB", "lots"} {
		refuses(t, "with its unit", nil, append(serveOn(t.TempDir()), "--team-quota", size)...)
	}
	unlimited := testbed.StartWith(t, testbed.Config{Env: []string{"TEAMBOARD_TEAM_QUOTA=none"}})
	put(unlimited.NewTeam(t).Lead, "k", "v")
}
