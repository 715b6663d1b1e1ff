package api

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// terminal reports a session's state, as a hook does.
func (a agent) terminal(state string, more args) {
	a.t.Helper()
	answer := a.Request("POST", "/v1/agent/terminal", obj(with(args{"state": state}, more)).String())
	require.Equal(a.t, http.StatusOK, answer.Status, answer.JSON())
}

func TestStatusFollowsTheTerminal(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		require.NotContains(t, c.user.member("ada"), "listening", "nothing is known without a hook")
		steer := c.lead.steer("ada", "stay queued")
		for _, step := range []struct {
			state string
			more  args
			shown args
		}{
			{"working", args{"listening": true}, args{"status": "busy", "listening": true}},
			{"permission", args{"detail": "Bash"}, args{"status": "blocked", "listening": false}},
			{"background", args{"listening": true}, args{"status": "busy", "note": ""}},
			{"error", args{"detail": "rate_limit"}, args{"status": "blocked", "note": "its model has failed: rate_limit"}},
			{"exited", nil, args{"status": "idle", "note": "its session has ended", "listening": false}},
			{"idle", args{"listening": true}, args{"status": "idle", "note": "", "listening": true}},
		} {
			c.ada.terminal(step.state, step.more)
			has(t, c.user.member("ada"), step.shown)
		}
		require.Equal(t, "queued", c.user.stateOf(steer))

		for _, own := range []string{"blocked", "done"} {
			c.ada.Call("set_status", args{"status": own, "note": "my own"})
			for _, state := range []string{"working", "permission", "idle"} {
				c.ada.terminal(state, nil)
				has(t, c.user.member("ada"), args{"status": own, "note": "my own"})
			}
		}
	})
}

func TestASenderIsToldWhoCannotHear(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		steer := func() obj { return c.lead.Call("send_message", args{"to": "ada", "mode": "steer", "body": "go"}) }
		c.ada.terminal("idle", nil)
		sent := steer()
		has(t, sent, args{"recipients.0.listening": false})
		require.Regexp(t, `ada is not listening.*type a prompt`, sent.Str("warnings.0"))
		require.Contains(t, c.user.member("ada").Str("not_listening"), "type a prompt")

		c.ada.GoRequest("POST", "/v1/agent/peek", `{"modes": ["question"], "watch": true}`)
		c.ada.AwaitPresence("waiting")
		sent = steer()
		has(t, sent, args{"recipients.0.listening": true})
		require.Empty(t, sent.Strings("warnings"))
	})
}

func TestAPromptInATerminalIsAnAlert(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		alerts := func() []obj { return c.user.Call("team_status", nil).List("alerts") }
		c.ada.terminal("permission", args{"detail": "Bash"})
		raised := alerts()
		require.Len(t, raised, 1)
		has(t, raised[0], args{"kind": "permission", "member": "ada"})
		require.Contains(t, raised[0].Str("text"), "Bash")

		c.ada.terminal("permission", args{"detail": "Bash"})
		require.Equal(t, raised, alerts(), "it is raised once")
		c.ada.terminal("working", nil)
		require.Empty(t, alerts())
	})
}

func TestTheLeadsWakingEndsNoStall(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		rest(c.lead, c.ada, c.bob)
		c.impatient()
		testbed.Until(t, "the team stalls", func() bool { return c.stall() != "" })

		c.lead.terminal("working", nil)
		c.lead.terminal("idle", nil)
		c.lead.setStatus("busy") // as the runner does for a lead
		c.lead.setStatus("idle")
		require.NotEmpty(t, c.stall())
		time.Sleep(3 * stallAfter)
		require.Len(t, c.lead.received("system"), 1)

		c.ada.terminal("working", nil)
		require.Empty(t, c.stall())
	})
}

func TestAFileHasOneHolderWhateverItsSpelling(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Call("reserve_paths", args{"paths": []string{"src/App.tsx", "Docs/Ärger", "/work/app/go.mod"}})
		for _, path := range []string{
			"src/app.tsx", "SRC", "docs/äRGER/a.md", "/work/app/src/App.tsx", "go.mod", "/WORK/app/go.mod",
		} {
			c.bob.Fail("reserved", "reserve_paths", args{"paths": path})
		}
		c.bob.Call("reserve_paths", args{"paths": []string{"src/apps.tsx", "docs/arger", "/work/app/README.md"}})

		renewed := c.ada.Call("reserve_paths", args{"paths": []string{"SRC/app.tsx", "src/APP.tsx"}})
		require.Equal(t, []string{"SRC/app.tsx"}, renewed.Strings("paths"))
		require.Equal(t, []string{"SRC/app.tsx"}, c.ada.Call("release_paths", args{"paths": "Src"}).Strings("paths"))
		c.bob.Call("reserve_paths", args{"paths": "src/App.tsx"})
	})
}
