//go:build agents && linux

package agents

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// One session takes every step, because a CLI is slow to start. It has no `setup`, and the runner no settings.
func TestLiveSession(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada := newRig(t).addLiveMember(c, "")
		for _, step := range []struct {
			shows string
			run   func(*liveMember)
		}{
			{"it is briefed, edits files and uses the team's tools with no question", (*liveMember).works},
			{"its usage is what the model reported", (*liveMember).hasModelsUsage},
			{"a steer ends its command, and is in the next request once", (*liveMember).isSteered},
			{"a steer ends its wait in a tool of the team's, and comes once", (*liveMember).isSteeredInWait},
			{"a followup leaves its command running", (*liveMember).getsFollowup},
			{"a hold and a reservation deny an edit", (*liveMember).isBound},
			{"the user denies a commit, and then allows it", (*liveMember).asksPermission},
			{"after kill -9 the conversation goes on", (*liveMember).survivesKill},
		} {
			t.Log(step.shows)
			step.run(ada)
		}
	})
}

// prompt wakes her with a message.
func (m *liveMember) prompt(body string) *request {
	m.t.Helper()
	send(m.team.Lead, "ada", "followup", body)
	return m.next().once(body)
}

// finish ends her turn.
func (m *liveMember) finish(req *request) {
	m.t.Helper()
	req.say("Done.")
	m.awaitStatus("idle")
}

func (m *liveMember) works() {
	req := m.next().once(firstPrompt)
	offered := regexp.MustCompile(`"name": ?"` + m.cli.mcpTool("teamboard", "write_blackboard").name + `"`)
	require.True(m.t, offered.MatchString(req.body), "the model is not offered teamboard's tools")
	req.use(m.cli.write(m.path("lexer.txt"), "ported"))
	m.next().call("write_blackboard", args{"key": "result", "value": "ported"})
	m.finish(m.next())

	require.Equal(m.t, "ada", m.team.User.Call("read_blackboard", args{"key": "result"}).Str("written_by"))
	entries, err := os.ReadDir(m.project)
	require.NoError(m.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	require.ElementsMatch(m.t, []string{".git", "README.md", "lexer.txt"}, names)
	require.EventuallyWithT(m.t, func(t *assert.CollectT) {
		activity := m.team.User.Text("member_activity", args{"member": "ada"})
		assert.Regexp(t, `(?s)lexer\.txt.*write_blackboard.*Done\.`, activity)
	}, 10*time.Second, 50*time.Millisecond)
}

func (m *liveMember) hasModelsUsage() {
	require.EventuallyWithT(m.t, func(t *assert.CollectT) {
		usage := m.status().Obj("usage")
		assert.EqualValues(t, m.model.input.Load(), usage.Int("input_tokens"))
		assert.EqualValues(t, m.model.output.Load(), usage.Int("output_tokens"))
		// Only Claude Code knows a price for the scripted model.
		assert.Equal(t, m.cli.name == "claude", usage.Get("cost_usd") != nil, "%s", usage)
	}, 10*time.Second, 50*time.Millisecond)
}

func (m *liveMember) isSteered() {
	sleep := m.runCommand(m.prompt("Build it, kiwi."))
	eventually(m.t, "the command to show in her activity", func() bool {
		return strings.Contains(m.team.User.Text("member_activity", args{"member": "ada"}), sleep.line)
	})
	const body = "Stop that build, ibex."
	steer := send(m.team.User, "ada", "steer", body)
	sleep.awaitEnd()
	req := m.next().once(body, "Build it, kiwi.").has("TOOL_INTERRUPTED_BY_STEERING")
	require.Equal(m.t, "queued", stateOf(m.team, steer), "the model has not answered yet")
	req.call("ack_messages", args{"ids": []string{steer}})
	m.finish(m.next().once(body))
	require.Equal(m.t, "consumed", stateOf(m.team, steer))
}

func (m *liveMember) isSteeredInWait() {
	m.prompt("Wait for bob, lemur.").call("list_blackboard", args{"prefix": "never/", "watch": true, "timeout": 280})
	eventually(m.t, "ada to wait", func() bool { return m.status().Str("presence") == "waiting" })
	const body = "Wait no longer, walrus."
	steer := send(m.team.User, "ada", "steer", body)
	m.next().once(body).call("ack_messages", args{"ids": []string{steer}})
	m.finish(m.next().once(body))
}

func (m *liveMember) getsFollowup() {
	sleep := m.runCommand(m.prompt("Test it, mole."))
	const body = "Later, see to the docs, gecko."
	followup := send(m.team.Lead, "ada", "followup", body)
	require.Never(m.t, func() bool { return !sleep.runs() }, time.Second, 50*time.Millisecond, "the command was ended")
	require.Equal(m.t, "queued", stateOf(m.team, followup))

	sleep.finish()
	req := m.next().has(commandsOutput)
	if m.cli.waitsForTurnEnd {
		req.lacks(body).say("Done.")
		req = m.next()
	}
	m.finish(req.once(body))
	m.awaitDelivery(followup)
}

func (m *liveMember) isBound() {
	const body = "Touch nothing, ocelot."
	hold := m.team.User.Call("send_message", args{"to": "ada", "hold": true, "body": body}).Str("id")
	m.next().once(body).use(m.cli.write(m.path("held.txt"), "mine"))
	m.next().has("you are on hold").once(body).call("ack_messages", args{"ids": []string{hold}})
	req := m.next()
	require.NoFileExists(m.t, m.path("held.txt"))

	m.team.Member("bob").Call("reserve_paths", args{"paths": []string{"src"}, "note": "moving it, tapir"})
	req.use(m.cli.write(m.path("src/main.go"), "package main"))
	m.next().has("moving it, tapir").use(m.cli.write(m.path("held.txt"), "mine"))
	m.finish(m.next())
	require.NoFileExists(m.t, m.path("src/main.go"))
	require.FileExists(m.t, m.path("held.txt"))
}

func (m *liveMember) asksPermission() {
	const commit = "git -c user.name=Ada -c user.email=ada@example.com commit --allow-empty -m Ported"
	call := m.cli.shell(commit)
	if m.cli.name == "codex" { // its sandbox cannot write .git, and this is how its model asks to leave it
		call.args["sandbox_permissions"] = "require_escalated"
		call.args["justification"] = "It writes .git."
	}
	m.prompt("Commit it, newt.").use(call)
	m.awaitStatus("blocked")
	m.answer(commit, "Not yet, otter.")
	req := m.next().once("Not yet, otter.")
	require.NoDirExists(m.t, m.path(".git/logs"), "there is a commit")

	req.use(call)
	m.answer(commit, "allow")
	m.finish(m.next())
	m.run("git", "rev-parse", "--verify", "HEAD")
}

func (m *liveMember) survivesKill() {
	sleep := m.runCommand(m.prompt("Build it again, puffin."))
	m.signal(syscall.SIGKILL)
	sleep.awaitEnd()
	// The runner would repeat its first prompt to a new conversation, but not these.
	m.next().once("Build it, kiwi.", "Commit it, newt.").has("started again").
		call("write_blackboard", args{"key": "after", "value": "the kill"})
	m.finish(m.next())
	require.Equal(m.t, "ada", m.team.User.Call("read_blackboard", args{"key": "after"}).Str("written_by"))
}

func TestLiveSessionOutlastsAMinuteOfRefusals(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada := newIdleRig(t).addLiveMember(c, "")
		task := ada.team.Lead.Call("task_create", args{"subject": "Port the parser"}).Str("task.id")
		ada.next().call("task_claim", args{"task_id": task})
		ada.finish(ada.next())

		ada.model.refusal.Store(http.StatusTooManyRequests)
		minute := time.After(time.Minute)
		first := send(ada.team.Lead, "ada", "followup", "Start with the tests, quokka.")
		eventually(t, "a refusal", func() bool { return ada.model.refusals.Load() > 0 })
		if c.name != "qwen" { // it says nothing for as long as it tries again by itself
			ada.awaitStatus("blocked")
			require.Regexp(t, `429|Too Many Requests`, ada.status().Str("note"))
		}
		second := send(ada.team.Lead, "ada", "followup", "Then the docs, raven.")
		<-minute
		require.NotEqual(t, "failed", ada.status().Str("status"))
		require.Equal(t, "queued", stateOf(ada.team, first))
		require.Equal(t, "queued", stateOf(ada.team, second))

		ada.model.refusal.Store(0)
		req := ada.next()
		if !req.contains("raven") { // the program was still trying its earlier request
			req.say("Done.")
			req = ada.next()
		}
		ada.finish(req.once(firstPrompt, "Start with the tests, quokka.", "Then the docs, raven."))
		ada.awaitDelivery(first)
		ada.awaitDelivery(second)
		require.Equal(t, "ada", ada.team.User.Call("task_get", args{"task_id": task}).Str("task.owner"))
	})
}

// The program stands still for longer than the 10 s between two reports of progress, and then reads all at once.
func TestLiveSessionKeepsItsToolsWhenProgressAndResultComeTogether(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada := newIdleRig(t).addLiveMember(c, "")
		ada.next().call("list_blackboard", args{"prefix": "go", "watch": true, "timeout": 280})
		eventually(t, "ada to wait", func() bool { return ada.status().Str("presence") == "waiting" })
		ada.signal(syscall.SIGSTOP)
		<-time.After(11 * time.Second)
		ada.team.Lead.Call("write_blackboard", args{"key": "go", "value": "now"})
		eventually(t, "her wait to end", func() bool { return ada.status().Str("presence") != "waiting" })
		ada.signal(syscall.SIGCONT)

		ada.next().has("reason: condition").call("write_blackboard", args{"key": "result", "value": "ported"})
		ada.finish(ada.next())
		require.Equal(t, "ada", ada.team.User.Call("read_blackboard", args{"key": "result"}).Str("written_by"))
	})
}

// The project's own settings name the server and the hooks too, with a token that is another member's.
func TestRunnerInAProjectThatIsSetUp(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r, _ := joined(t, c)
		ada := r.addLiveMember(c, "[agents."+c.name+"]\npermissions = \"allow\"\n")
		req := ada.next().once(firstPrompt).lacks(instructions)

		const body = "Later, see to the docs, gecko."
		r.during(req, func() { send(ada.team.Lead, "ada", "followup", body) })
		result := args{"key": "result", "value": "ported"}
		ada.next().call("write_blackboard", result)
		req = ada.next()
		// If the followup reaches Codex just after the command, it ignores the model's answer and asks again.
		written := ada.team.User.Call("list_blackboard", nil).Find("keys", "key", "result") != nil
		if c.name == "codex" && !written {
			req.call("write_blackboard", result)
			req = ada.next()
		}
		if !req.contains(body) {
			req.say("Done.")
			req = ada.next()
		}
		ada.finish(req.once(body))
		require.Equal(t, "ada", ada.team.User.Call("read_blackboard", args{"key": "result"}).Str("written_by"))
	})
}
