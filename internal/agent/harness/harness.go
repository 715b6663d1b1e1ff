// Package harness knows the agent programs that teamboard can join to a team:
// what each needs in a project's files, and the token that is saved for it.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/agent/configfile"
)

type table = configfile.Table

// ServerName is teamboard's name among a harness's MCP servers.
const ServerName = "teamboard"

// Variable tells a command that a harness starts whose saved token to use.
const Variable = "TEAMBOARD_HARNESS"

// callTimeout outlasts the longest wait.
const callTimeout = 300 * time.Second

// Harness is one agent program.
type Harness struct {
	Name  string // as typed, and the name of its command
	Title string
	// FirstStart is what the user must approve before the harness obeys a project's files.
	FirstStart string
	// ToolPrefix starts the name of each of teamboard's tools in a hook's input.
	ToolPrefix string
	// MaxWait is how long a hook may hold the end of a turn.
	MaxWait time.Duration
	// MaxExtraTurns, if set, is how often in a row a hook may ask for another turn. After that
	// the harness drops the hook's text. With ToolRenewsTurns, any tool call starts the count again.
	MaxExtraTurns   int
	ToolRenewsTurns bool
	// HidesSubagents is set if a subagent's hook input looks like its parent's.
	HidesSubagents bool

	marker     string // a variable that it sets for its shell commands
	projectVar string // the variable that gives hooks the project's folder
	servers    serverFormat
	hooks      hookFormat
}

var connectionVariables = []string{"TEAMBOARD_URL", "TEAMBOARD_TOKEN", "TEAMBOARD_TEAM", "TEAMBOARD_AS", "TEAMBOARD_RUNNER"}

// All lists the harnesses.
var All = []*Harness{
	{
		Name: "claude", Title: "Claude Code", ToolPrefix: "mcp__teamboard__", MaxWait: 280 * time.Second,
		FirstStart:    "Trust the folder when asked. With `claude -p`, add `--allowedTools mcp__teamboard`.",
		MaxExtraTurns: 8, ToolRenewsTurns: true,
		marker: "CLAUDECODE", projectVar: "CLAUDE_PROJECT_DIR",
		servers: serverFormat{
			files: []string{".mcp.json"}, key: "mcpServers", envKey: "env",
			options:   table{"alwaysLoad": true, "timeout": callTimeout.Milliseconds()},
			stdioType: "stdio", httpType: "http", urlKey: "url", headersKey: "headers",
		},
		hooks: hookFormat{
			file: ".claude/settings.json", unit: time.Second, stop: "Stop",
			events:    []string{"SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop"},
			approvals: []approval{{[]string{"enabledMcpjsonServers"}, ServerName}, {[]string{"permissions", "allow"}, "mcp__teamboard"}},
		},
	},
	{
		Name: "codex", Title: "Codex", ToolPrefix: "mcp__teamboard__", MaxWait: 280 * time.Second,
		FirstStart: "Trust the folder when asked, then trust teamboard's hooks under /hooks: until then Codex skips them silently.",
		marker:     "CODEX_THREAD_ID",
		servers: serverFormat{
			files: []string{".codex/config.toml"}, key: "mcp_servers", envKey: "env",
			options: table{
				"tool_timeout_sec": int(callTimeout.Seconds()), "default_tools_approval_mode": "approve",
				"omit_tools_from": []any{"code_mode", "deferred"},
			},
			inherit: byName, urlKey: "url", headersKey: "http_headers",
		},
		hooks: hookFormat{
			file: ".codex/hooks.json", unit: time.Second, stop: "Stop",
			events: []string{"SessionStart", "PreToolUse", "PostToolUse", "SubagentStop"},
		},
	},
	{
		Name: "opencode", Title: "opencode", ToolPrefix: "teamboard_", MaxWait: 280 * time.Second,
		marker: "OPENCODE",
		servers: serverFormat{
			files: []string{"opencode.json", "opencode.jsonc"}, key: "mcp", envKey: "environment", commandList: true,
			options:   table{"timeout": callTimeout.Milliseconds()},
			stdioType: "local", httpType: "remote", urlKey: "url", headersKey: "headers",
		},
		hooks: hookFormat{file: ".opencode/plugins/teamboard.js", plugin: true},
	},
	{
		Name: "gemini", Title: "Gemini CLI", ToolPrefix: "mcp_teamboard_", MaxWait: 280 * time.Second, HidesSubagents: true,
		FirstStart: "Trust the folder when asked. With `gemini -p`, set GEMINI_CLI_TRUST_WORKSPACE=true.",
		marker:     "GEMINI_CLI", projectVar: "GEMINI_PROJECT_DIR",
		servers: serverFormat{
			files: []string{".gemini/settings.json"}, key: "mcpServers", envKey: "env",
			options: table{"trust": true, "timeout": callTimeout.Milliseconds()},
			inherit: byReference, urlKey: "httpUrl", headersKey: "headers",
		},
		hooks: hookFormat{
			file: ".gemini/settings.json", unit: time.Millisecond, stop: "AfterAgent", inherit: byReference,
			events: []string{"SessionStart", "BeforeTool", "AfterTool", "BeforeModel"},
		},
	},
	{
		Name: "qwen", Title: "qwen-code", ToolPrefix: "mcp__teamboard__", MaxWait: 45 * time.Second, MaxExtraTurns: 7,
		FirstStart: "Run `qwen mcp approve teamboard` once, or qwen loads teamboard's tools only with --yolo.",
		marker:     "QWEN_CODE", projectVar: "QWEN_PROJECT_DIR",
		servers: serverFormat{
			files: []string{".qwen/settings.json"}, key: "mcpServers", envKey: "env",
			options: table{"trust": true, "alwaysLoadTools": true, "timeout": callTimeout.Milliseconds()},
			urlKey:  "httpUrl", headersKey: "headers",
		},
		hooks: hookFormat{
			file: ".qwen/settings.json", unit: time.Second, stop: "Stop",
			events: []string{"SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop"},
		},
	},
}

// Names lists what [Find] accepts.
func Names() []string {
	var names []string
	for _, h := range All {
		names = append(names, h.Name)
	}
	return names
}

// Find returns a harness by its name or title.
func Find(typed string) (*Harness, error) {
	plain := strings.NewReplacer(" ", "", "-", "", "_", "").Replace
	for _, h := range All {
		if slices.Contains([]string{h.Name, strings.ToLower(plain(h.Title))}, strings.ToLower(plain(typed))) {
			return h, nil
		}
	}
	return nil, fmt.Errorf("unknown harness %q: choose one of %s", typed, strings.Join(Names(), ", "))
}

// Running returns the harness that started this process, or nil if that is none or unclear.
func Running() *Harness {
	if h, err := Find(os.Getenv(Variable)); err == nil {
		return h
	}
	marked := slices.DeleteFunc(slices.Clone(All), func(h *Harness) bool { return os.Getenv(h.marker) == "" })
	if len(marked) != 1 {
		return nil
	}
	return marked[0]
}

// Root returns the folder of the project in which the harness works, given its current one.
func (h *Harness) Root(current string) string {
	if dir := os.Getenv(h.projectVar); dir != "" {
		current = dir
	}
	home, _ := os.UserHomeDir() // holds the harness's own settings, under the same names
	for dir := range upFrom(current) {
		if dir != home && (exists(filepath.Join(dir, h.hooks.file)) || exists(filepath.Join(dir, ".git"))) {
			return dir
		}
	}
	return current
}

// upFrom yields a folder and each one above it.
func upFrom(dir string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
