//go:build agents && linux

package agents

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestLiveSubagentIsBoundAndAsks(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		ada := newRig(t).addLiveMember(c, "")
		ada.team.Member("bob").Call("reserve_paths", args{"paths": []string{"src"}, "note": "moving it, tapir"})
		ada.next().use(c.subagent("Help with the lexer, zebu."))
		if c.name == "qwen" {
			ada.answer("zebu", "allow")
		}
		// Codex's parent goes on while its subagent works.
		next := func() *request {
			for {
				if req := ada.next(); !req.contains(firstPrompt) {
					return req
				}
			}
		}
		next().has("zebu").use(c.write(ada.path("src/main.go"), "package main"))
		req := next()
		require.NoFileExists(t, ada.path("src/main.go"))

		sleep := ada.runCommand(req)
		send(ada.team.User, "ada", "steer", "Stop that build, ibex.")
		sleep.awaitEnd()
		ada.model.nextWith(c, "Stop that build, ibex.").once("Stop that build, ibex.")
	}, "gemini")
}

// Codex's default model calls every other tool from a script.
func TestLiveCodexWithItsDefaultModel(t *testing.T) {
	eachCLI(t, func(t *testing.T, c *cli) {
		r := newRig(t)
		const file = ".codex/config.toml"
		settings := strings.Replace(modelFiles(r.model.url)[file], `model = "gpt-5.5"`, "", 1) +
			"[mcp_servers.other]\ncommand = " + jsonText(testbed.Binary(t)) + "\nargs = [\"mcp\"]\n" +
			"env_vars = [\"TEAMBOARD_URL\", \"TEAMBOARD_TOKEN\"]\ndefault_tools_approval_mode = \"prompt\"\nrequired = true\n"
		r.save(filepath.Join(r.home, file), settings)
		r.save(r.path("AGENTS.md"), "Use tabs, yak.\n")
		script := func(code string) toolCall { return toolCall{toolName: toolName{name: "exec"}, patch: code} }
		ada := r.addLiveMember(c, "")
		ada.team.Member("bob").Call("reserve_paths", args{"paths": []string{"src"}, "note": "moving it, tapir"})

		patch := c.write("src/main.go", "package main").patch
		ada.next().has("Use tabs, yak.", "write_blackboard").use(script("await tools.apply_patch(" + jsonText(patch) + ")"))
		req := ada.next().has("moving it, tapir")

		t.Log("a tool of another server is asked about by its name")
		req.use(script(`await tools.mcp__other__write_blackboard({key: "k", value: "v"})`))
		ada.answer("mcp__other__write_blackboard", "allow")
		req = ada.next()
		require.Equal(t, "ada", ada.team.User.Call("read_blackboard", args{"key": "k"}).Str("written_by"))

		sleep := r.newCommand()
		req.use(script("await tools.exec_command(" + jsonText(c.shell(sleep.line).args) + ")"))
		sleep.awaitStart()
		send(ada.team.User, "ada", "steer", "Stop that build, ibex.")
		sleep.awaitEnd()
		ada.next().once("Stop that build, ibex.")

		saved, err := os.ReadFile(filepath.Join(r.home, file))
		require.NoError(t, err)
		require.Equal(t, settings, string(saved), "the user's settings have changed")
	}, "claude", "opencode", "gemini", "qwen")
}
