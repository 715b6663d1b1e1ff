//go:build agents && linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

const instructions = "Review the parser, marmot."

// joined is a project in which a CLI is set up as ada, of a team with bob.
func joined(t *testing.T, c *cli) (*rig, *testbed.Team) {
	r := newRig(t)
	team := r.server.NewTeam(t, "bob")
	team.Add(args{"name": "ada", "instructions": instructions})
	r.setup(c, "--team", team.Name, "--member", "ada")
	return r, team
}

func send(from testbed.Caller, to, mode, body string) (id string) {
	return from.Call("send_message", args{"to": to, "mode": mode, "body": body}).Str("id")
}

func stateOf(team *testbed.Team, id string) string {
	return team.User.Call("message_get", args{"id": id}).Str("recipients.0.state")
}

func statusOf(team *testbed.Team, member string) string {
	return team.User.Call("team_status", nil).Find("members", "name", member).Str("status")
}

// during has the agent run a shell command that lasts as long as act.
func (r *rig) during(req *request, act func()) {
	r.t.Helper()
	req.shell("touch started; until [ -e go-on ]; do sleep 0.05; done; rm started go-on")
	testbed.Until(r.t, "the shell command runs", func() bool {
		_, err := os.Stat(r.path("started"))
		return err == nil
	})
	act()
	r.save(r.path("go-on"), "")
}

// One session takes every step, because a CLI is slow to start.
func TestMember(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		codexConfig := ".codex/config.toml" // for `teamboard run` in its sandbox
		r.save(filepath.Join(r.home, codexConfig), "sandbox_workspace_write.network_access = true\n"+modelFiles(r.model.url)[codexConfig])
		ada := r.start(c, "TEAMBOARD_HOOK_WAIT=0")

		t.Log("it starts with the briefing and the tools")
		req := ada.next().has(instructions)
		offered := regexp.MustCompile(`"name": ?"` + c.mcpTool("teamboard", "list_blackboard").name + `"`)
		require.True(t, offered.MatchString(req.body), "the model is not offered teamboard's tools")

		t.Log("a steer ends its watch")
		req.call("list_blackboard", args{"watch": true, "timeout": 280})
		team.Member("ada").AwaitPresence("waiting")
		steer := send(team.User, "ada", "steer", "Drop the parser, walrus.")
		ada.next().has("Drop the parser, walrus.").call("ack_messages", args{"ids": []string{steer}})
		req = ada.next()
		require.Equal(t, "consumed", stateOf(team, steer))

		t.Log("a steer sent during a shell command comes with its result, and a followup does not")
		var followup string
		r.during(req, func() {
			followup = send(team.Lead, "ada", "followup", "Later, see to the docs, gecko.")
			steer = send(team.Lead, "ada", "steer", "Use the new lexer, heron.")
		})
		req = ada.next().has("Use the new lexer, heron.").lacks("gecko")
		require.Equal(t, "delivered", stateOf(team, steer))
		require.Equal(t, "queued", stateOf(team, followup))

		t.Log("a hold denies its next tool, until it acks")
		hold := team.User.Call("send_message", args{"to": "ada", "hold": true, "body": "Touch nothing, ocelot."}).Str("id")
		req.shell("touch held")
		req = ada.next().has("Touch nothing, ocelot.")
		require.NoFileExists(t, r.path("held"))
		req.call("ack_messages", args{"ids": []string{steer, hold}})
		ada.next().shell("touch held")
		req = ada.next()
		require.FileExists(t, r.path("held"))

		t.Log("it cannot edit what another member has reserved")
		team.Member("bob").Call("reserve_paths", args{"paths": []string{"src"}, "note": "moving it, tapir"})
		req.use(c.write(r.path("src/main.go"), "package main"))
		ada.next().has("moving it, tapir").use(c.write(r.path("notes.txt"), "mine"))
		req = ada.next()
		require.NoFileExists(t, r.path("src/main.go"))
		require.FileExists(t, r.path("notes.txt"))

		t.Log("teamboard run in its shell finds the saved token")
		req.shell(testbed.Binary(t) + " run -- sh -c 'touch running; sleep 200'") // a login shell resets PATH
		testbed.Until(t, "the command runs", func() bool {
			_, err := os.Stat(r.path("running"))
			return err == nil
		})
		send(team.User, "ada", "steer", "Stop that build, ibex.")
		req = ada.next().has("Stop that build, ibex.", "TOOL_INTERRUPTED_BY_STEERING")

		t.Log("it ends its turn, and loses no followup")
		req.say("Done.")
		if c.name == "opencode" { // `opencode run` takes one turn
			ada.wait()
			require.Equal(t, "queued", stateOf(team, followup))
			return
		}
		ada.next().has("Later, see to the docs, gecko.").say("Done.")
		ada.wait()
		require.Equal(t, "idle", statusOf(team, "ada"))
	})
}

// startLasting runs a CLI in a way that lets it take more than one turn.
func (r *rig) startLasting(c *cli) *agent {
	if c.name != "opencode" {
		return r.start(c)
	}
	server := r.spawn(nil, need(r.t, c.name), "serve", "--port", "0")
	url := func() string {
		return regexp.MustCompile(`http://127\.0\.0\.1:\d+\n`).FindString(server.output.String())
	}
	require.Eventually(r.t, func() bool { return url() != "" }, patience, 50*time.Millisecond, "opencode does not listen")
	r.spawn(nil, need(r.t, c.name), "run", "--attach", strings.TrimSpace(url()), "Do your work.")
	return &agent{server, c, r.model}
}

func TestIdleMemberWakes(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		ada := r.startLasting(c)
		req := ada.next()

		t.Log("it is reminded once of its task")
		task := team.Lead.Call("task_create", args{"subject": "Port the lexer, quokka"}).Str("task.id")
		team.Member("ada").Call("task_claim", args{"task_id": task})
		req.say("Done.")
		ada.next().has("Port the lexer, quokka").say("Done.")

		t.Log("it goes idle, and a steer wakes it")
		team.Member("ada").AwaitPresence("waiting")
		require.Equal(t, "idle", statusOf(team, "ada"))
		send(team.User, "ada", "steer", "One more thing, dugong.")
		ada.next().has("One more thing, dugong.")
		require.Equal(t, "busy", statusOf(team, "ada"))
	})
}

// These two ignore a hook that has asked for too many turns in a row.
func TestNoMessageIsLostAtTheLimitOnTurns(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, team := joined(t, c)
		ada := r.start(c)
		req := ada.next()
		for turn := range map[string]int{"claude": 8, "qwen": 7}[c.name] {
			body := fmt.Sprintf("Take turn %d.", turn)
			send(team.Lead, "ada", "followup", body)
			req.say("Done.")
			req = ada.next().has(body)
		}
		late := send(team.Lead, "ada", "followup", "One too many.")
		req.say("Done.")
		ada.wait()
		require.Equal(t, "queued", stateOf(team, late))
	}, "codex", "opencode", "gemini")
}

// The runner starts members this way, in a project that may be set up for another.
func TestTokenInEnvironmentWins(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, _ := joined(t, c)
		other := testbed.Start(t, testbed.SQLite).NewTeam(t)
		eve := other.Add(args{"name": "eve"})
		agent := r.start(c, append(envOf(eve), "TEAMBOARD_RUNNER=1", "GITHUB_SHA=0")...) // in CI, Gemini CLI passes on less
		r.during(agent.next().lacks(instructions), func() { send(other.Lead, "eve", "steer", "Test the lexer, axolotl.") })
		agent.next().has("Test the lexer, axolotl.").call("write_blackboard", args{"key": "k", "value": "v"})
		agent.next().say("Done.")
		agent.wait()
		require.Equal(t, "eve", other.User.Call("read_blackboard", args{"key": "k"}).Str("written_by"))
	})
}
