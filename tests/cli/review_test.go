package cli_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestAPersonReviewsATask(t *testing.T) {
	team := newTeam(t, "ada")
	user, ada := as(t, team.User), team.Member("ada")
	user.ok("team", "update", "--review", "user")
	team.User.Call("team_update", testbed.Args{"merge_queue": true})
	team.Lead.Call("task_create", testbed.Args{"subject": "Export CSV"})
	route := func(name string, given testbed.JSON) {
		given["team"] = team.Name
		response := team.User.Request("POST", "/v1/agent/"+name, given.String())
		require.Equal(t, 200, response.Status, response.Body)
	}
	submit := func(round int) {
		route("assign", testbed.JSON{"member": "ada"})
		ada.Call("task_update", testbed.Args{"task_id": "t1", "status": "completed"})
		check := testbed.Args{"ok": true, "output": "12 tests pass"}
		route("evidence", testbed.JSON{
			"task_id": "t1", "round": round, "outcome": "passed", "diff": "+a,b\n+\x1b[2J",
			"evidence": testbed.Args{"branch": "export", "commit": "c1", "files": "csv.go", "check": check},
		})
	}

	submit(1)
	require.Regexp(t, `t1 +ada +user +1 +passed +Export CSV`, user.ok("review"))
	shown := user.ok("review", "show", "t1")
	require.Regexp(t, `(?s)csv\.go.*12 tests pass.*\+a,b`, shown)
	require.NotContains(t, shown, "\x1b")
	require.Contains(t, user.fails("review", "reject", "t1"), "say what the owner must change")
	require.Contains(t, user.ok("review", "reject", "t1", "Quote", "commas."), "back to ada")

	submit(2)
	require.Contains(t, user.ok("review", "t1"), "Quote commas.")
	require.Contains(t, user.fails("review", "accept", "t1", "--round", "1"), "Round 1 of t1 is over")
	require.Contains(t, user.ok("review", "accept", "t1"), "Accepted t1")
	require.Equal(t, "merge", user.json("review", "show", "t1").Str("task.stage"))
}
