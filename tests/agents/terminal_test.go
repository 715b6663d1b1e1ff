//go:build agents && linux

package agents

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

var (
	listening = args{"status": "idle", "listening": true, "presence": "waiting"}
	deaf      = args{"status": "idle", "listening": false}
	busy      = args{"status": "busy", "listening": true}
)

// seated is ada at a terminal, in her first turn.
func seated(r *rig, c *cli) (*screen, *testbed.Team, *request) {
	team := r.server.NewTeam(r.t)
	team.Add(args{"name": "ada", "instructions": instructions})
	r.setup(c, "--team", team.Name, "--member", "ada")
	r.onboard()
	ada := r.open(c, nil)
	ada.enter("Get to work.")
	return ada, team, ada.next().has("Get to work.", instructions)
}

// warningOf steers ada, and returns what the sender is told.
func warningOf(team *testbed.Team, body string) string {
	sent := team.User.Call("send_message", args{"to": "ada", "mode": "steer", "body": body})
	return strings.Join(sent.Strings("warnings"), "\n")
}

// slow skips a test in a run of chosen CLIs, as CI's is.
func slow(t *testing.T) {
	if os.Getenv("AGENTS") != "" {
		t.Skip("it runs only with every CLI: unset AGENTS")
	}
}

func TestIdleAtATerminal(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada, team, req := seated(newRig(t), c)
		becomes(t, team, "ada", busy)
		idle := listening
		if c.name == "gemini" {
			idle = deaf
		}

		t.Log("what is typed at the end of a turn is sent: no hook holds the turn")
		req.say("Done.")
		becomes(t, team, "ada", idle)
		ada.enter("And the docs, lemur.")
		ada.next().has("And the docs, lemur.").say("Done.")
		becomes(t, team, "ada", idle)

		t.Log("a steer starts a turn, or its sender is told that it cannot")
		warning := warningOf(team, "Drop the parser, walrus.")
		if c.name == "gemini" {
			require.Contains(t, warning, "type a prompt in its terminal")
			ada.enter("Go on.")
		} else {
			require.Empty(t, warning)
		}
		ada.next().once("Drop the parser, walrus.").shell("true")
		req = ada.next().once("Drop the parser, walrus.")
		becomes(t, team, "ada", busy)
		req.say("Done.")
		require.Zero(t, becomes(t, team, "ada", idle).Int("unread"))

		t.Log("an exit shows")
		ada.exit()
		becomes(t, team, "ada", args{"status": "idle", "listening": false, "note": "its session has ended"})
	}, "claude", "codex") // they take these steps in TestLifeAtATerminal
}

// One session takes every step, because a CLI is slow to start.
func TestLifeAtATerminal(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada, team, req := seated(newRig(t), c)
		isCodex := c.name == "codex"
		becomes(t, team, "ada", busy)
		ada.shows("this session is ada of team " + team.Name)

		t.Log("what is typed at the end of a turn is sent: no hook holds the turn")
		req.say("Done.")
		becomes(t, team, "ada", listening)
		ada.enter("And the docs, lemur.")
		ada.next().has("And the docs, lemur.").say("Done.")
		becomes(t, team, "ada", listening)

		t.Log("a steer starts a turn, and the person sees who sent it")
		require.Empty(t, warningOf(team, "Drop the parser, walrus."))
		req = ada.next().has("Drop the parser, walrus.")
		ada.shows("steer from user: Drop the parser, walrus.")

		if isCodex {
			t.Log("a steer comes with the next poll of a command that still runs")
			req.use(use("exec_command", args{"cmd": "sleep 200", "yield_time_ms": 250}))
			req = ada.next()
			steer := send(team.Lead, "ada", "steer", "Stop that build, ibex.")
			ada.await("the hook has the steer", func() bool { return stateOf(team, steer) == "delivered" })
			req.use(use("write_stdin", args{"session_id": req.runningCommand(), "chars": ""}))
			req = ada.next().has("Stop that build, ibex.")

			t.Log("and is not lost if the model ends its turn instead")
			req.use(use("exec_command", args{"cmd": "sleep 201", "yield_time_ms": 250}))
			req = ada.next()
			steer = send(team.Lead, "ada", "steer", "Stop that one too, oryx.")
			ada.await("the hook has the steer", func() bool { return stateOf(team, steer) == "delivered" })
			req.say("Done.")
			req = ada.next().has("Stop that one too, oryx.")
		}

		t.Log("a permission prompt shows as blocked")
		req.use(needsPermission(c))
		blocked := becomes(t, team, "ada", args{"status": "blocked", "listening": false})
		require.Contains(t, blocked.Str("note"), "permission: Bash")
		ada.shows("1. Yes")
		ada.press("Enter")
		ada.next() // it stays unanswered, for Esc to interrupt
		becomes(t, team, "ada", busy)

		t.Log("after Esc it is idle, and a steer is in the next turn's first request")
		ada.press("Escape")
		if isCodex {
			becomes(t, team, "ada", deaf)
			require.Contains(t, warningOf(team, "Use the new lexer, heron."), "type a prompt in its terminal")
			ada.enter("Go on.")
		} else {
			becomes(t, team, "ada", listening)
			send(team.User, "ada", "steer", "Use the new lexer, heron.")
		}
		ada.next().has("Use the new lexer, heron.").say("Done.")
		becomes(t, team, "ada", listening)

		t.Log("an error of the model's shows at once, and a message tries again")
		ada.rig.model.refusal.Store(http.StatusBadRequest)
		ada.enter("Try this.")
		becomes(t, team, "ada", args{"status": "blocked", "listening": true, "presence": "waiting"})
		require.Contains(t, becomes(t, team, "ada", nil).Str("note"), "its model has failed")
		ada.rig.model.refusal.Store(0)
		send(team.Lead, "ada", "followup", "Try again, koala.")
		ada.next().has("Try again, koala.").say("Done.")
		becomes(t, team, "ada", listening)

		t.Log("after /compact it is idle, and is briefed with its next turn")
		ada.enter("/compact")
		if !isCodex { // it offers its tools to the summary too
			ada.next().say(summary)
		}
		ada.shows("ompacted")
		becomes(t, team, "ada", listening)
		team.Lead.Call("team_update", args{"prompt": "Ship it, narwhal."})
		send(team.Lead, "ada", "followup", "See to the tests, gecko.")
		ada.next().has("Ship it, narwhal.", "See to the tests, gecko.").say("Done.")
		becomes(t, team, "ada", listening)

		t.Log("after /clear it is the same member")
		ada.enter("/clear")
		ada.await("the screen is clear", func() bool { return !strings.Contains(ada.text(), "gecko") })
		ada.enter("Start afresh.")
		req = ada.next().has("Start afresh.", instructions).lacks("lemur")
		becomes(t, team, "ada", busy)
		req.say("Done.")
		becomes(t, team, "ada", listening)

		t.Log("after /exit it cannot hear, and it loses nothing")
		ada.exit()
		require.Equal(t, "its session has ended", becomes(t, team, "ada", deaf).Str("note"))
		require.Contains(t, warningOf(team, "One more thing, dugong."), "start it again")
		ada = ada.rig.open(c, nil, atATerminal[c.name].resume...)
		if isCodex {
			ada.enter("Go on.")
		}
		ada.next().has("Done.", "One more thing, dugong.")
		require.Empty(t, becomes(t, team, "ada", busy).Str("note"))
	}, "opencode", "gemini", "qwen")
}

func needsPermission(c *cli) toolCall {
	if c.name == "codex" {
		return use("exec_command", args{"cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "?"})
	}
	return c.shell("touch made")
}

// runningCommand returns the id of the command from which Codex has last returned early.
func (r *request) runningCommand() int {
	r.t.Helper()
	found := regexp.MustCompile(`running with session ID (\d+)`).FindAllStringSubmatch(r.body, -1)
	require.NotEmpty(r.t, found, r.tail())
	id, err := strconv.Atoi(found[len(found)-1][1])
	require.NoError(r.t, err)
	return id
}

// pair opens two terminals of one CLI in one project, and shows that each is the member that it was asked to be.
func pair(t *testing.T, r *rig, c *cli, team *testbed.Team) (lead *screen) {
	ada := r.open(c, []string{"TEAMBOARD_AS=ada"})
	lead = r.open(c, []string{"TEAMBOARD_AS=lead"})
	for name, s := range map[string]*screen{"lead": lead, "ada": ada} {
		send(team.User, name, "followup", "This is for "+name+".")
		if c.name == "codex" { // its session starts with a prompt
			s.enter("Get to work.")
		}
		s.next().has("This is for "+name+".").call("write_blackboard", args{"key": name, "value": "here"})
		s.next().say("Done.")
		require.Equal(t, name, team.User.Call("read_blackboard", args{"key": name}).Str("written_by"))
		becomes(t, team, name, listening)
	}
	return lead
}

func paired(t *testing.T, c *cli) (*rig, *testbed.Team) {
	r := newRig(t)
	team := r.server.NewTeam(t, "ada")
	r.setup(c, "--team", team.Name, "--member", "lead", "--member", "ada")
	r.onboard()
	return r, team
}

func TestTwoTerminals(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := paired(t, c)
		lead := pair(t, r, c, team)

		t.Log("an idle team costs one turn, not one every stall_after")
		const stallAfter = 500 * time.Millisecond
		team.User.Call("team_update", args{"stall_after": stallAfter.Seconds()})
		lead.next().has("The team has stalled").say("Nothing to do.")
		becomes(t, team, "lead", listening)
		time.Sleep(4 * stallAfter) // nothing is to happen, so there is no event to wait for
		notices := team.Lead.Call("read_messages", args{"show": "all"}).Pluck("messages", "body")
		require.Equal(t, 1, strings.Count(strings.Join(notices, "\n"), "The team has stalled"))
		require.Equal(t, "idle", statusOf(team, "lead"))
	}, "opencode", "gemini", "qwen")
}

// Codex's daemon gives each session the environment of the terminal that started it, which may be in another project.
func TestTwoTerminalsBehindCodexsDaemon(t *testing.T) {
	slow(t)
	t.Parallel()
	c := cliNamed("codex")
	r, team := paired(t, c)
	config, err := os.ReadFile(r.path(".codex/config.toml"))
	require.NoError(t, err)
	r.save(r.path(".codex/config.toml"), strings.Replace(string(config), "auto_start = false", "auto_start = true", 1))
	pair(t, r, c, team)
	require.FileExists(t, filepath.Join(r.home, ".codex/app-server-daemon/daemon.pid"))
}

func TestASessionThatTheAgentStartsTakesNothing(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		ada := r.start(c, "TEAMBOARD_HOOK_WAIT=0")
		req := ada.next()
		followup := send(team.Lead, "ada", "followup", "Later, see to the docs, gecko.")
		req.shell(need(t, c.name) + " --allowedTools mcp__teamboard -p 'Check my work.' </dev/null")
		ada.next().has("Check my work.").lacks("gecko").lacks(instructions).call("read_messages", nil)
		ada.next().has("you are not on the team").lacks("gecko").say("It is fine.")
		ada.next().has("It is fine.", instructions)
		require.Equal(t, "queued", stateOf(team, followup))
		require.Equal(t, "busy", statusOf(team, "ada"))
	}, "codex", "opencode", "gemini", "qwen")
}

func TestLongIdleAtATerminal(t *testing.T) {
	slow(t)
	eachCLI(t, func(t *testing.T, c *cli) {
		ada, team, req := seated(newIdleRig(t), c)
		req.say("Done.")
		becomes(t, team, "ada", listening)
		time.Sleep(310 * time.Second) // past the longest wait, and past the timeout of a hook that holds a turn
		require.Empty(t, warningOf(team, "Wake up, dormouse."))
		ada.next().has("Wake up, dormouse.")
	}, "opencode", "gemini", "qwen")
}
