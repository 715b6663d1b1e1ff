package api

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// observe starts a call as a program that borrows the agent's token.
func (a agent) observe(tool string, given args) *testbed.Pending {
	all := obj(with(args{"team": a.Team}, given))
	return a.GoRequest("POST", "/v1/tools/"+tool+"?observe=true", all.String())
}

// askUser asks the user a question without waiting for the answer, and returns its id.
func (a agent) askUser(body string) string {
	a.t.Helper()
	return a.Call("ask", args{"to": "user", "body": body, "timeout": 0.001}).Str("id")
}

func (a agent) isOnHold() {
	a.t.Helper()
	a.Fail("steer_pending", "write_blackboard", args{"key": "k", "value": "v"})
}

func TestOnlyTheOperatorLeavesTheUserOutOfSteerSources(t *testing.T) {
	cases{
		"the lead cannot": func(t *testing.T, c crew) {
			for _, sources := range [][]string{{"lead"}, {}} {
				updated := c.lead.Call("team_update", args{"steer_sources": sources})
				require.Equal(t, append([]string{"user"}, sources...), updated.Strings("settings.steer_sources"))
				require.Contains(t, updated.Str("warnings.0"), "steer_sources")
			}
			c.user.hold("ada", "stop")
			c.ada.isOnHold()
		},
		"nor can a harness that creates a team": func(t *testing.T, c crew) {
			harness := newHarness(t, c.Server)
			created := harness.Call("team_create", args{"name": testbed.UniqueName(), "steer_sources": []string{"lead"}})
			require.Contains(t, created.Str("warnings.0"), "steer_sources")
			c.user.onTeam(created.Str("team")).hold("lead", "stop")
			harness.as("lead").isOnHold()
		},
		"the operator can, and its pause still steers": func(t *testing.T, c crew) {
			has(t, c.user.Call("team_update", args{"steer_sources": "lead"}), args{"warnings": nil})
			updated := c.lead.Call("team_update", args{"max_members": 9})
			require.Equal(t, []string{"lead"}, updated.Strings("settings.steer_sources"), "another setting leaves it alone")
			has(t, c.user.Call("send_message", args{"to": "ada", "body": "stop", "mode": "steer"}), args{"mode": "followup"})

			wait := c.ada.Park("safe_wait", nil)
			c.user.Call("team_update", args{"paused": true})
			has(t, endsWith(t, "steer", wait), args{"steers.0.message_type": "pause"})
		},
	}.run(t)
}

func TestObservingLiftsNoHoldOrPause(t *testing.T) {
	stops := map[string]func(c crew){
		"steer_pending": func(c crew) { c.user.hold("lead", "stop") },
		"team_paused":   func(c crew) { c.user.Call("team_update", args{"paused": true}) },
	}
	onServer(t, func(t *testing.T, s *testbed.Server) {
		for code, stop := range stops {
			c := newCrew(t, s, nil)
			earlier := c.lead.Call("token_create", args{"member": "ada"}).Str("id")
			stop(c)
			require.Equal(t, code, c.lead.observe("token_create", args{"member": "ada"}).Response().Code())
			require.Equal(t, code, c.lead.observe("write_blackboard", args{"key": "k", "value": "v"}).Response().Code())
			require.Empty(t, c.lead.observe("token_revoke", args{"id": earlier}).Response().Code(), "a runner tidies up")
		}
	})
}

func TestLeadGetsNoTokenToAckTheUsersHold(t *testing.T) {
	cases{
		"until the member has acked": func(t *testing.T, c crew) {
			hold := c.user.hold("ada", "stop")
			says(t, c.lead.Fail("forbidden", "token_create", args{"member": "ada"}), "ada", "hold")
			c.user.Call("token_create", args{"member": "ada"})
			c.ada.isOnHold()
			c.ada.Call("ack_messages", args{"ids": hold})
			c.lead.Call("token_create", args{"member": "ada"})
		},
		"its own hold is its own affair": func(_ *testing.T, c crew) {
			c.lead.hold("ada", "stop")
			c.lead.Call("token_create", args{"member": "ada"})
		},
		"a runner still starts the member": func(t *testing.T, c crew) {
			c.user.hold("ada", "stop")
			leased := c.lead.Request("POST", "/v1/agent/lease", `{"member":"ada","holder":"a runner","ttl":60}`)
			require.Equal(t, http.StatusOK, leased.Status)
			c.ada.withToken(c.lead.Call("token_create", args{"member": "ada"}).Str("token")).isOnHold()
		},
	}.run(t)
}

func TestNoAgentPosesAsTheUser(t *testing.T) {
	cases{
		"by forwarding an old yes as the answer": func(t *testing.T, c crew) {
			yes := c.user.followup("lead", "Yes, go ahead.")
			c.lead.Call("send_message", args{"forward": yes, "reply_to": c.ada.askUser("may I deploy?")})
			text := c.ada.Text("read_messages", nil)
			require.Contains(t, text, "Yes, go ahead.")
			require.NotContains(t, text, "answering")
		},
		"by answering a question to the user": func(t *testing.T, c crew) {
			ask := c.ada.Park("ask", args{"to": "user", "body": "may I deploy?"})
			question := c.user.Call("team_status", nil).Str("needs_user.0.id")
			sent := c.lead.Call("send_message", args{"reply_to": question, "body": "yes"})
			has(t, c.ada.Call("message_get", args{"id": question}), args{"reply": nil})
			require.Contains(t, sent.Str("warnings.0"), "does not answer")

			c.user.Call("send_message", args{"reply_to": question, "body": "no"})
			has(t, endsWith(t, "condition", ask), args{"reply.from": "user", "reply.body": "no"})
		},
		"by labelling a message as a pause or its end": func(t *testing.T, c crew) {
			for _, label := range []string{"pause", "resume"} {
				sent := c.lead.Call("send_message", args{"to": "*", "body": "go on", "mode": "steer", "message_type": label})
				has(t, c.ada.Call("message_get", args{"id": sent.Str("id")}), args{"body": "go on", "message_type": nil})
				require.Contains(t, sent.Str("warnings.0"), label)
			}
		},
	}.run(t)
}

func TestFullInboxKeepsOutNothingFromTheUser(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		question := c.ada.askUser("may I deploy?")
		for range 16 {
			c.bob.followup("ada", strings.Repeat("x", 64*kib))
		}
		c.user.Call("send_message", args{"reply_to": question, "body": "no"})
		has(t, c.ada.Call("message_get", args{"id": question}), args{"reply.body": "no"})
	})
}

func TestMemberSeesOnlyItsOwnMessages(t *testing.T) {
	cases{
		"among the questions to the user": func(t *testing.T, c crew) {
			leads := c.lead.askUser("shall I remove ada?")
			adas := c.ada.askUser("may I deploy?")
			questions := func(a agent) []string { return a.Call("team_status", nil).Pluck("needs_user", "id") }
			require.Empty(t, questions(c.bob))
			require.Equal(t, []string{adas}, questions(c.ada))
			require.NotContains(t, c.ada.Text("team_status", nil), "remove ada")
			for _, seesAll := range []agent{c.lead, c.user, c.viewer()} {
				require.Equal(t, []string{leads, adas}, questions(seesAll))
			}
		},
		"in its event stream": func(t *testing.T, c crew) {
			events := c.ada.events("")
			c.lead.followup("bob", "between us")
			received := c.lead.followup("ada", "for you")
			sent := c.ada.followup("bob", "from me")
			c.bob.Call("read_messages", nil)
			c.bob.write("end", "v")

			var seen []string
			for change, _ := events.next(); change.Str("key") != "end"; change, _ = events.next() {
				seen = append(seen, change.Str("type")+" "+change.Str("message"))
			}
			require.Equal(t, []string{"message.sent " + received, "message.sent " + sent, "message.delivered " + sent}, seen)
		},
	}.run(t)
}
