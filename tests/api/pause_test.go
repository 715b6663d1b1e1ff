package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestPauseBindsUntilTheOperatorLiftsIt(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", nil)
		c.lead.Call("team_update", args{"steer_sources": "lead"})
		c.lead.Fail("forbidden", "team_update", args{"paused": true})
		members := []agent{c.lead, c.ada, c.bob}
		steersEveryone := func(paused bool, words string) {
			t.Helper()
			var waits []*testbed.Pending
			for _, member := range members {
				waits = append(waits, member.Park("safe_wait", args{"keys": "never"}))
			}
			c.user.Call("team_update", args{"paused": paused})
			for i, member := range members {
				steer := endsWith(t, "steer", waits[i]).Obj("steers.0")
				require.Regexp(t, words, steer.Str("body"))
				member.Call("ack_messages", args{"ids": steer.Str("id")})
			}
		}

		steersEveryone(true, `(?i)paused.*end your turn`)
		has(t, c.ada.Call("team_status", nil), args{"state": "paused", "paused": true})
		for tool, given := range writesBesidesTalk(task) {
			c.ada.Fail("team_paused", tool, given)
			c.lead.Fail("team_paused", tool, given)
		}
		require.NotEmpty(t, c.lead.Go("team_update", args{"paused": false}).Response().Code())
		c.ada.followup("user", "good night")
		c.ada.setStatus("idle")
		c.user.write("plan", "for tomorrow")

		steersEveryone(false, `(?i)go on`)
		has(t, c.ada.Call("team_status", nil), args{"state": "open"})
		c.ada.claim(task)
	})
}

func TestPauseStopsTheClocks(t *testing.T) {
	const night = time.Second
	onCrew(t, func(t *testing.T, c crew) {
		task := c.lead.newTask("survey", nil)
		c.ada.claim(task)
		for _, member := range []agent{c.lead, c.ada, c.bob} {
			member.setStatus("idle")
		}
		expires := isTime(t, c.ada.Call("reserve_paths", args{"paths": "src", "ttl": 600}).Str("expires_at"))
		c.user.Call("team_update", args{"paused": true})
		c.user.Call("team_update", args{"offline_after": night.Seconds() / 2, "stall_after": 0.1})
		time.Sleep(night)
		morning := c.user.Call("team_status", nil)
		has(t, morning, args{"stall": nil})
		require.NotContains(t, morning.Pluck("members", "presence"), "offline")
		has(t, c.user.task(task), args{"status": "in_progress", "owner": "ada"})

		resumed := time.Now()
		c.user.Call("team_update", args{"paused": false})
		c.ada.AwaitPresence("offline")
		require.Greater(t, time.Since(resumed), night/4, "the night does not count against ada")
		held := c.bob.Request("POST", "/v1/agent/peek", `{"paths":["src"]}`).JSON()
		require.GreaterOrEqual(t, isTime(t, held.Str("reserved.0.expires_at")).Sub(expires), night)
	})
}
