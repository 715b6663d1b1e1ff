//go:build agents && linux

package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/teamboard/teamboard/internal/testbed"
)

type args = testbed.Args

// cli is one agent program: how to run it headless, and how its model calls tools.
type cli struct {
	name     string
	headless []string // the prompt follows
	api      api
	mcpTool  func(server, tool string) toolName
	shell    func(command string) toolCall
	write    func(path, content string) toolCall
	// subagent starts one and waits for it.
	subagent func(prompt string) toolCall
	// background starts a command that outlives its tool.
	background func(command string) toolCall
	// waitsForTurnEnd is set if a live session cannot give it a followup between two tools.
	waitsForTurnEnd bool
}

type toolName struct{ namespace, name string }

type toolCall struct {
	toolName
	args  args
	patch string // in place of args, for Codex's free-form tool
}

func use(tool string, a args) toolCall { return toolCall{toolName: toolName{name: tool}, args: a} }

func doubleUnderscore(server, tool string) toolName {
	return toolName{name: "mcp__" + server + "__" + tool}
}

func runShellCommand(command string) toolCall {
	return use("run_shell_command", args{"command": command})
}

func writeFile(path, content string) toolCall {
	return use("write_file", args{"file_path": path, "content": content})
}

var clis = []*cli{
	{
		name: "claude", api: messagesAPI, mcpTool: doubleUnderscore,
		headless: []string{"--permission-mode", "acceptEdits", "--allowedTools", "mcp__teamboard,mcp__jobs,Bash", "-p"},
		shell:    func(command string) toolCall { return use("Bash", args{"command": command}) },
		write:    func(path, content string) toolCall { return use("Write", args{"file_path": path, "content": content}) },
		subagent: func(prompt string) toolCall {
			return use("Agent", args{"description": "work", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false})
		},
		background: func(command string) toolCall {
			return use("Bash", args{"command": command, "run_in_background": true})
		},
	},
	{
		name: "codex", api: responsesAPI,
		// The two trust flags stand in for the user's answers to Codex's prompts.
		headless: []string{"exec", "-m", "gpt-5.5", "--trust", "--dangerously-bypass-hook-trust"},
		mcpTool:  func(server, tool string) toolName { return toolName{"mcp__" + server, tool} },
		shell: func(command string) toolCall {
			return use("exec_command", args{"cmd": command, "yield_time_ms": 30000})
		},
		write: func(path, content string) toolCall {
			return toolCall{toolName: toolName{name: "apply_patch"}, patch: "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch\n"}
		},
		subagent: func(prompt string) toolCall {
			return toolCall{toolName: toolName{"multi_agent_v1", "spawn_agent"}, args: args{"message": prompt}}
		},
		background: func(command string) toolCall {
			return use("exec_command", args{"cmd": command, "yield_time_ms": 250})
		},
	},
	{
		name: "opencode", api: chatAPI, headless: []string{"run", "-m", "mock/m"}, waitsForTurnEnd: true,
		mcpTool: func(server, tool string) toolName { return toolName{name: server + "_" + tool} },
		shell:   func(command string) toolCall { return use("bash", args{"command": command, "description": "work"}) },
		write:   func(path, content string) toolCall { return use("write", args{"filePath": path, "content": content}) },
		subagent: func(prompt string) toolCall {
			return use("task", args{"description": "work", "prompt": prompt, "subagent_type": "general"})
		},
	},
	{
		name: "gemini", api: geminiAPI, headless: []string{"-m", "gemini-2.5-flash", "--yolo", "-p"}, waitsForTurnEnd: true,
		mcpTool: func(server, tool string) toolName { return toolName{name: "mcp_" + server + "_" + tool} },
		shell:   runShellCommand, write: writeFile,
	},
	{
		name: "qwen", api: chatAPI, headless: []string{"--yolo", "-p"},
		mcpTool: doubleUnderscore, shell: runShellCommand, write: writeFile,
		subagent: func(prompt string) toolCall {
			return use("agent", args{"description": "work", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false})
		},
	},
}

// modelEnv and modelFiles point every CLI at the scripted model, each under its own name.
func modelEnv(model string) []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + model + "/claude", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"MOCK_KEY=dummy",
		"npm_config_offline=true", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1",
		"GOOGLE_GEMINI_BASE_URL=" + model + "/gemini", "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"GEMINI_MODEL=gemini-2.5-flash",
		"OPENAI_BASE_URL=" + model + "/qwen/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=mock",
	}
}

func modelFiles(model string) map[string]string {
	return map[string]string{
		".codex/config.toml": `model = "gpt-5.5"
# When it is killed, the sandbox leaves an empty .git in each folder that it may write.
sandbox_workspace_write.exclude_slash_tmp = true
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "` + model + `/codex/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
`,
		".config/opencode/opencode.json": `{"model": "mock/m", "provider": {"mock": {"npm": "@ai-sdk/openai-compatible",
			"models": {"m": {"limit": {"context": 200000, "output": 8000}}},
			"options": {"baseURL": "` + model + `/opencode/v1", "apiKey": "dummy"}}}}`,
		".gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}}`,
	}
}

// installed is the folder of programs that install.sh fills.
func installed() string { return filepath.Join(os.Getenv("AGENTS_CACHE"), "bin") }

// chosen reports whether this run covers all of these. AGENTS=claude,codex narrows it.
func chosen(names ...string) bool {
	only := os.Getenv("AGENTS")
	return only == "" || !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(strings.Split(only, ","), name) })
}

// need returns the path of a program from install.sh, never of one that the developer uses.
func need(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(installed(), name)
	if _, err := os.Stat(path); err != nil {
		testbed.Missing(t, name+" (tests/agents/install.sh installs it)")
	}
	return path
}

func cliNamed(name string) *cli {
	return clis[slices.IndexFunc(clis, func(c *cli) bool { return c.name == name })]
}

// eachCLI runs a test with each chosen CLI but those named.
func eachCLI(t *testing.T, test func(t *testing.T, c *cli), except ...string) {
	t.Parallel()
	// LIVE=qwen adds a CLI to the tests of a live session alone, which takes less time than adding it to AGENTS.
	var live []string
	if strings.HasPrefix(t.Name(), "TestLiveSession") {
		live = strings.Split(os.Getenv("LIVE"), ",")
	}
	for _, c := range clis {
		if (chosen(c.name) || slices.Contains(live, c.name)) && !slices.Contains(except, c.name) {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	}
}
