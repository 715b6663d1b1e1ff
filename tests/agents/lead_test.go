//go:build agents && linux

package agents

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// Gemini CLI's hooks cannot tell a subagent from its lead, so there they stay silent.
func TestLeadAndSubagentHearOnlyTheirOwnSteers(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		r.setup(c)
		user := r.server.Operator(t)
		user.Team = testbed.UniqueName()
		lead := r.start(c, "TEAMBOARD_HOOK_WAIT=0")
		lead.next().call("team_create", args{"name": user.Team, "members": []args{{"name": "ada"}}})
		lead.next().use(c.subagent("You are ada. Call briefing."))

		// Codex's lead goes on while its subagent works. The others' wait for it.
		var leadsTurn *request
		subagentsTurn := func() *request {
			req := lead.next()
			if c.name == "codex" && req.contains(`"name":"spawn_agent","namespace"`) {
				leadsTurn, req = req, lead.next()
			}
			return req
		}
		subagentsTurn().has("You are ada.").call("briefing", args{"as": "ada"})
		var forLead string
		r.during(subagentsTurn(), func() {
			forLead = send(user, "lead", "steer", "For the lead, puffin.")
			send(user, "ada", "steer", "For ada, lemur.")
		})
		req := subagentsTurn().has("For ada, lemur.").lacks("puffin")
		require.Equal(t, "queued", user.Call("message_get", args{"id": forLead}).Str("recipients.0.state"))

		send(user, "ada", "followup", "Before you go, narwhal.")
		req.say("Done.")
		if c.name != "opencode" { // whose subagents get no further turn
			subagentsTurn().has("Before you go, narwhal.").say("Done.")
		}
		if leadsTurn == nil {
			leadsTurn = lead.next()
		}
		leadsTurn.shell("true")
		lead.next().has("For the lead, puffin.").lacks("lemur")
	}, "gemini")
}
