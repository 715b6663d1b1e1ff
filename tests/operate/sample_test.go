package operate

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// sample is what the users of a small installation hold: whatever is done to its database, these must go on working.
type sample struct {
	Team                       string
	Lead, Ada, Viewer, Revoked string // tokens
	Cursor                     string
	Steer                      string
}

const sampleText = "naïve 設計 \"quoted\" \\ \t\r\n😀"

var sampleWrite = args{"key": "once", "value": "v", "idempotency_key": "first"}

// newSample makes a team that has some of everything.
func newSample(t *testing.T, s *testbed.Server) (sample, *testbed.Team) {
	t.Helper()
	team := s.NewTeamWith(t, args{"prompt": "Ship it", "offline_after": 86400}, "ada", "bob")
	lead, ada, bob := team.Lead, team.Member("ada"), team.Member("bob")
	put(ada, "notes", "first")
	ada.Call("write_blackboard", args{"key": "notes", "value": "second", "mode": "append"})
	put(ada, "notes", sampleText)
	put(ada, "gone", "soon")
	lead.Call("delete_blackboard", args{"key": "gone"})
	lead.Call("write_blackboard", sampleWrite)
	lead.Call("task_create_batch", args{"tasks": []args{{"subject": "Survey", "inputs": "notes"}, {"subject": "Build", "blocked_by": "#0"}}})
	ada.Call("task_claim", args{"task_id": "t1"})
	ada.Call("reserve_paths", args{"paths": "src"})
	ada.Call("search_blackboard", args{"query": "naive"})
	glance(bob, "")
	revoked := lead.Call("token_create", args{"member": "bob"})
	lead.Call("token_revoke", args{"id": revoked.Str("id")})
	kept := sample{Team: team.Name, Lead: lead.Token, Ada: ada.Token, Viewer: team.Viewer().Token, Revoked: revoked.Str("token"), Cursor: cursor(team)}
	query(t, s, "INSERT INTO board (team, key, value, written_by) VALUES ('"+team.Name+"', 'ci/status', 'green', 'ci')")
	lead.Call("send_message", args{"to": "ada", "body": "No hurry"})
	kept.Steer = lead.Call("send_message", args{"to": "ada", "body": "Use four tables", "hold": true}).Str("id")
	return kept, team
}

// check finds all of the sample on a server, and goes on working there.
func (k sample) check(t *testing.T, s *testbed.Server) {
	t.Helper()
	lead, ada, viewer := s.Caller(t, k.Lead), s.Caller(t, k.Ada), s.Caller(t, k.Viewer)
	s.Caller(t, k.Revoked).Fail("unauthenticated", "team_status", nil)
	require.Equal(t, []string{"ci/status", "notes", "once"}, viewer.Call("list_blackboard", nil).Pluck("keys", "key"))
	for i, value := range []string{"first", "first\nsecond", sampleText} {
		read := viewer.Call("read_blackboard", args{"key": "notes", "version": i + 1})
		require.Equal(t, []string{value, "ada"}, []string{read.Str("value"), read.Str("written_by")})
	}
	require.Equal(t, []string{"notes"}, viewer.Call("search_blackboard", args{"query": "naive 設計"}).Pluck("matches", "key"))
	require.Equal(t, []string{"ci/status"}, glance(viewer, k.Cursor).Pluck("changes", "key"))
	status := viewer.Call("team_status", nil)
	require.Equal(t, []string{"lead", "ada", "bob"}, status.Pluck("members", "name"))
	require.Equal(t, "Ship it", status.Str("prompt"))
	require.Equal(t, []int{1, 1}, []int{status.Int("tasks.pending"), status.Int("tasks.in_progress")})

	require.Equal(t, k.Steer, ada.Fail("steer_pending", "write_blackboard", args{"key": "k", "value": "v"}).Str("steers.0.id"))
	require.Equal(t, []string{"No hurry"}, ada.Call("read_messages", args{"ack": k.Steer}).Pluck("messages", "body"))
	require.Equal(t, 2, put(ada, "gone", "back"))
	lead.Fail("task_blocked", "task_claim", args{"task_id": "t2"})
	put(lead, "notes", "changed")
	ada.Fail("stale_input", "task_update", args{"task_id": "t1", "status": "completed"})

	// New rows must get ids that are free, and triggers must fire.
	added := s.Caller(t, lead.Call("team_add_member", args{"name": "cy"}).Str("token"))
	put(added, "fresh", "v")
	require.Equal(t, []string{"ci/status", "gone", "notes", "fresh"}, glance(viewer, k.Cursor).Pluck("changes", "key"))
	s.NewTeamWith(t, args{"name": "another"})
}
