package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/testbed"
)

func (a agent) fillInboxOf(name string) {
	for range 16 {
		a.followup(name, strings.Repeat("x", 64*kib))
	}
}

func TestOneSenderNeverBlocksTheOthers(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.fillInboxOf("user")
		c.ada.Fail("inbox_full", "send_message", args{"to": "user", "body": "more"})
		question := c.bob.Call("ask", args{"to": "user", "body": "Which one?", "timeout": 0.001}).Str("id")
		require.Contains(t, c.user.Call("team_status", nil).Pluck("needs_user", "id"), question)
	})
}

func TestOneRecipientNeverBlocksAMessageToEveryone(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.fillInboxOf("bob")
		c.bob.Call("set_status", args{"status": "done"})
		sent := c.lead.Call("send_message", args{"to": "*", "body": "news"})
		require.Contains(t, sent.Str("warnings.0"), "did not go to bob")
		require.Equal(t, []string{"news"}, c.ada.Call("read_messages", nil).Pluck("messages", "body"))
	})
}

func TestAMemberHoldsOnlySoManyPathsAndNotes(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		folder := func(n int) []string { return numbered(fmt.Sprintf("src/%d/%%d", n), wire.MaxLinks) }
		reserved := c.ada.Call("reserve_paths", args{"paths": folder(0), "note": strings.Repeat("x", 64*kib)})
		require.Contains(t, reserved.Str("warnings.0"), "cut short")
		const ofTeam = " FROM reservations WHERE team_id = (SELECT id FROM teams WHERE name = 'TEAM')"
		require.Equal(t, "1000", c.sql("SELECT count(*)"+ofTeam+" AND length(note) BETWEEN 100 AND 300;"))

		// As the first release could leave them: more than the limit.
		c.sql(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4100)
			INSERT INTO reservations (team_id, path, path_key, member_id, expires_at, note)
			SELECT team_id, 'old/' || i, 'old/' || i, member_id, expires_at, '' FROM n, (SELECT *` + ofTeam + ` LIMIT 1) one;`)
		says(t, c.ada.Fail("too_many", "reserve_paths", args{"paths": "another"}), "5000")
		unreservable := c.lead.newTask("edit", args{"paths": "another"})
		c.ada.Fail("too_many", "task_claim", args{"task_id": unreservable})
		c.ada.Call("reserve_paths", args{"paths": "old/1"})
		c.bob.Call("reserve_paths", args{"paths": "another"})

		released := c.ada.Call("release_paths", args{"paths": append(folder(0)[1:], "SRC/1")})
		require.Len(t, released.Strings("paths"), wire.MaxLinks-1)
		require.Len(t, released.Strings("warnings"), 1)
		c.ada.Call("reserve_paths", args{"paths": "src/1"})

		long := func(n int) args { return args{"paths": numbered(fmt.Sprint(n, "/%02000d"), 125)} }
		for n := range 4 {
			c.bob.Call("reserve_paths", long(n))
		}
		says(t, c.bob.Fail("too_many", "reserve_paths", long(4)), "1 MiB")

		deep := numbered("%d"+strings.Repeat("/a", 500), 100)
		says(t, c.ada.Fail("too_many", "reserve_paths", args{"paths": deep}), "20000")
	})
}

func TestAHarnessHasOnlySoManyOpenTeams(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	harness := s.Caller(t, s.Operator(t).Call("token_create", args{"kind": "harness"}).Str("token"))
	harness.Call("team_create", args{"name": "first"})
	out, err := s.SQL(t, `WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
		INSERT INTO teams (uid, name, handle, handle_key, creator, created_at, write_policy, max_members,
			offline_after, stall_after, steer_sources, prompt)
		SELECT i, i, i, i, creator, created_at, write_policy, max_members, offline_after, stall_after, steer_sources, ''
		FROM n, teams;`)
	require.NoError(t, err, out)

	says(t, harness.Fail("too_many", "team_create", args{"name": "next"}), "10000")
	s.Operator(t).Call("team_delete", args{"team": "first"})
	harness.Call("team_create", args{"name": "next"})
}

func TestAPromptCanBeEmptiedButNotByAccident(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"prompt": "Ship it"})
		c.lead.Call("team_update", args{"prompt": "", "max_members": 9})
		c.lead.Fail("invalid_argument", "team_update", args{"prompt": "Other", "clear_prompt": true})
		require.Equal(t, "Ship it", c.lead.Call("team_status", nil).Str("prompt"))
		c.lead.Call("team_update", args{"clear_prompt": true})
		require.Empty(t, c.lead.Call("team_status", nil).Str("prompt"))
	})
}
