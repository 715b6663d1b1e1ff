package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const stallAfter = 100 * time.Millisecond

// impatient makes the team report a stall soon. Tests call it once the scene is set.
func (c crew) impatient() { c.user.Call("team_update", args{"stall_after": stallAfter.Seconds()}) }

func (c crew) stall() string { return c.user.Call("team_status", nil).Str("stall.why") }

func (c crew) noStallComes(t *testing.T) {
	t.Helper()
	time.Sleep(3 * stallAfter)
	require.Empty(t, c.stall())
}

func rest(agents ...agent) {
	for _, a := range agents {
		a.setStatus("idle")
	}
}

func TestEachKindOfStallIsReportedOnce(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		scene func(c crew)
		why   []string
	}{
		"each waits for the other": {func(c crew) {
			c.ada.Park("safe_wait", args{"keys": "schema"})
			c.bob.Park("safe_wait", args{"keys": "endpoints"})
		}, []string{"ada waits for key schema", "bob waits for key endpoints", "nobody is working"}},
		"a blocker failed": {func(c crew) {
			c.lead.newTask("second", args{"blocked_by": c.lead.newTask("first", nil)})
			c.ada.move("t1", "failed")
			rest(c.ada, c.bob)
		}, []string{"t2 can never start: its blocker t1 failed"}},
		"nobody claims": {func(c crew) {
			c.lead.newTask("ready", nil)
			rest(c.ada, c.bob)
		}, []string{"t1 is ready but nobody has claimed it"}},
		"all work is done": {func(c crew) {
			for _, task := range c.lead.newTasks(numbered("task %d", 6), nil) {
				c.ada.move(task, "completed")
			}
			c.ada.setStatus("done")
			c.bob.Park("task_claim", args{"watch": true})
		}, []string{"all 6 tasks are completed"}},
		"a member is blocked": {func(c crew) {
			c.ada.Call("set_status", args{"status": "blocked", "note": "no credentials"})
			rest(c.bob)
		}, []string{"ada", "blocked", "no credentials"}},
		"a question is open": {func(c crew) {
			c.ada.Park("ask", args{"to": "user", "body": "may I deploy?"})
			rest(c.bob)
		}, []string{"ada waits", "user"}},
	} {
		t.Run(name, func(t *testing.T) {
			onCrew(t, func(t *testing.T, c crew) {
				kind.scene(c)
				wait := c.lead.Park("safe_wait", args{"keys": "report"})
				c.impatient()
				notice := endsWith(t, "steer", wait).Find("steers", "source", "system")
				why := c.stall()
				for _, words := range kind.why {
					require.Contains(t, why, words)
					require.Contains(t, notice.Str("body"), words)
				}

				// The lead wakes, looks and sleeps again, which changes nothing.
				hasReason(t, "timeout", c.lead.Call("safe_wait", args{"keys": "report", "timeout": 3 * stallAfter.Seconds()}))
				require.NotEmpty(t, c.lead.Call("team_status", nil).Str("stall.why"))
				require.Len(t, c.lead.received("system"), 1)
			})
		})
	}
}

func TestStallStandsUntilSomethingChanges(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		rest(c.lead, c.ada, c.bob)
		changes := []func(){
			func() { c.ada.write("k", "v") },
			func() { c.user.newTask("more", nil) },
			func() { c.ada.setStatus("blocked") },
			func() { c.user.followup("ada", "any news?") },
		}
		for _, change := range changes {
			c.impatient()
			testbed.Until(t, "the team stalls", func() bool { return c.stall() != "" })
			c.user.Call("team_update", args{"stall_after": 3600})
			c.lead.Call("read_messages", nil)
			require.NotEmpty(t, c.stall(), "a receipt does not end it")
			change()
			testbed.Until(t, "the stall ends", func() bool { return c.stall() == "" })
		}
		require.Len(t, c.lead.received("system"), len(changes))
	})
}

func TestTeamAtWorkNeverStalls(t *testing.T) {
	cases{
		"one busy member": func(t *testing.T, c crew) {
			c.ada.setStatus("busy")
			c.bob.Park("safe_wait", args{"keys": "schema"})
			wait := c.lead.Park("safe_wait", args{"keys": "report"})
			c.impatient()
			c.noStallComes(t)
			require.False(t, wait.Done())

			c.ada.Go("safe_wait", args{"keys": "endpoints"})
			endsWith(t, "steer", wait)
		},
		"a busy lead": func(t *testing.T, c crew) {
			c.lead.setStatus("busy")
			rest(c.ada, c.bob)
			c.impatient()
			c.noStallComes(t)
		},
		"a member that is starting": func(t *testing.T, c crew) {
			rest(c.lead, c.ada)
			c.impatient()
			c.noStallComes(t)
		},
		"a busy member that only sleeps": func(t *testing.T, c crew) {
			rest(c.lead, c.ada)
			c.bob.setStatus("busy")
			c.bob.Park("safe_wait", nil)
			c.impatient()
			c.noStallComes(t)
		},
		"a lead alone": func(t *testing.T, c crew) {
			c.Team = c.Server.NewTeam(t)
			c.user.Team = c.Name
			c.Lead.Park("safe_wait", args{"keys": "never"})
			c.impatient()
			c.noStallComes(t)
		},
	}.run(t)
}

func TestATeamWhoseLeadFailedBeforeAnyTaskIsNotDone(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.setStatus("done")
		c.bob.setStatus("done")
		c.lead.setStatus("failed")
		c.impatient()
		testbed.Until(t, "the team stalls", func() bool { return c.stall() != "" })
		require.Equal(t, "lead has failed, ada, bob are done, nobody is working", c.stall())
		has(t, c.user.Call("team_status", nil), args{"stall.all_done": nil})
	})
}

func TestAStallCallsBackALeadThatIsDoneAndOutlastsItsGivingUp(t *testing.T) {
	onServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, args{"lead_agent": "claude"})
		rest(c.ada, c.bob)
		c.lead.setStatus("done")
		c.impatient()
		testbed.Until(t, "the team stalls", func() bool { return c.stall() != "" })
		has(t, c.user.member("lead"), args{"status": "idle"})

		c.user.Call("team_update", args{"stall_after": 3600})
		for _, status := range []string{"busy", "blocked", "busy", "done"} {
			c.lead.setStatus(status)
			require.NotEmpty(t, c.stall(), status)
		}
	})
}
