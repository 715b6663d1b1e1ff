package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBriefingRestoresLostContext(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"prompt": "reach the moon"})
		cy := c.add(args{"name": "cy", "instructions": "check the sums"})
		steers := []string{c.user.steer("cy", "use metric units"), c.lead.steer("cy", "skip the appendix")}
		cy.Call("team_status", nil)
		cy.Call("ack_messages", args{"ids": steers})
		cy.claim(c.lead.newTask("weigh the fuel", nil))
		c.lead.newTask("paint the hull", args{"owner": "bob"})
		c.lead.move(c.lead.newTask("long finished", nil), "completed")
		cy.reserve("sums/fuel.csv")
		c.ada.Call("set_status", args{"status": "blocked", "note": "out of chalk"})
		c.ada.write("orbit/period", "88 minutes")

		for _, form := range []func(who agent) string{
			func(who agent) string { return who.Call("briefing", nil).String() },
			func(who agent) string { return who.Text("briefing", nil) },
		} {
			news := c.ada.followup("cy", "lunch is at noon")
			briefing := form(cy)
			for _, fact := range []string{
				"cy", c.Name, "check the sums", "reach the moon", "use metric units", "skip the appendix", "lunch is at noon",
				"weigh the fuel", "sums/fuel.csv", "out of chalk", "orbit/period", "safe_wait", "ack",
			} {
				require.Contains(t, briefing, fact)
			}
			require.NotContains(t, briefing, "paint the hull")
			require.Equal(t, "delivered", c.ada.stateOf(news))

			briefing = form(c.lead)
			require.Contains(t, briefing, "weigh the fuel")
			require.Contains(t, briefing, "paint the hull")
			require.NotContains(t, briefing, "long finished")
		}
	})
}

func TestBriefingOfALargeTeamIsTheUsualSize(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		long := strings.Repeat("長い文。\n", 800)
		c.lead.Call("team_update", args{"prompt": "reach the moon\n" + long})
		cy := c.add(args{"name": "cy", "instructions": "check the sums\n" + long})
		c.lead.newTasks(numbered("weigh tank %d", 200), args{"owner": "cy", "description": long[:1300]})
		for _, name := range numbered("extra%d", 60) {
			c.add(args{"name": name})
			c.lead.write("orbit/"+name, long[:1300])
		}
		c.user.steer("cy", "use metric units\n"+long)
		text := fitsAModel(t, cy.Text("briefing", nil))
		for _, fact := range []string{"check the sums", "use metric units", "weigh tank 0", "orbit/extra59", "safe_wait"} {
			require.Contains(t, text, fact)
		}
	})
}

func TestBriefingShowsThePromptBesideLongInstructions(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.lead.Call("team_update", args{"prompt": "reach the moon\n" + strings.Repeat("月\n", 3000)})
		cy := c.add(args{"name": "cy", "instructions": strings.Repeat("長", 9000), "skills": "sums"})
		require.Regexp(t, `(?s)長.*reach the moon.*sums.*bob`, cy.Text("briefing", nil))
		all := cy.allTextPages("briefing", nil)
		require.Equal(t, 9000, strings.Count(all, "長"))
		require.Equal(t, 3000, strings.Count(all, "月"))

		c.lead.Call("team_update", args{"prompt": strings.Repeat("月", 2300)})
		require.Equal(t, 2300, strings.Count(c.ada.Text("briefing", nil), "月"), "orders take the room that the rest leaves")
	})
}

func TestATasksPathsAreReservedUntilItEndsAndNotUntilADate(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.claim(c.lead.newTask("export", args{"paths": "csv.go"}))
		c.ada.Call("reserve_paths", args{"paths": "notes.md", "note": "for t1"})
		require.Regexp(t, `csv.go until t1 ends\n- notes.md until \d{4}-`, c.ada.Text("briefing", nil))
		says(t, c.bob.Fail("reserved", "reserve_paths", args{"paths": "csv.go"}), "until t1 ends, so")
	})
}
