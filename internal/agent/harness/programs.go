package harness

import "time"

const (
	// callTimeout outlasts the longest wait.
	callTimeout = 300 * time.Second
	longestWait = 280 * time.Second
)

// All lists the harnesses.
var All = []*Harness{claude, codex, opencode, gemini, qwen}

var claude = &Harness{
	Name:            "claude",
	Title:           "Claude Code",
	FirstStart:      "Trust the folder when asked. With `claude -p`, add `--allowedTools mcp__teamboard`.",
	ToolPrefix:      "mcp__teamboard__",
	SessionVariable: "CLAUDE_CODE_SESSION_ID",
	MaxWait:         longestWait,
	MaxExtraTurns:   8,
	ToolRenewsTurns: true,
	Waking:          ByExitCode,
	marker:          "CLAUDECODE",
	projectVar:      "CLAUDE_PROJECT_DIR",
	oneShot:         []string{"-p", "--print"},
	servers: serverFormat{
		files:     []string{".mcp.json"},
		key:       "mcpServers",
		envKey:    "env",
		options:   table{"alwaysLoad": true, "timeout": callTimeout.Milliseconds()},
		stdioType: "stdio", httpType: "http", urlKey: "url", headersKey: "headers",
	},
	hooks: hookFormat{
		file:   ".claude/settings.json",
		unit:   time.Second,
		stop:   "Stop",
		needed: []string{"SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop"},
		added:  []string{"UserPromptSubmit", "PermissionRequest", "StopFailure", "SessionEnd"},
		// Esc has no event, so a listener must already run during the turn.
		listenAt: []string{"SessionStart", "UserPromptSubmit", "Stop"},
		listener: table{
			"asyncRewake":   true,
			"timeout":       int(listenerLife.Seconds()),
			"rewakeMessage": "A hook has woken you.",
			"rewakeSummary": "teamboard: a message has come",
		},
		labelKey: "statusMessage",
		approvals: []approval{
			{path: []string{"enabledMcpjsonServers"}, element: ServerName},
			{path: []string{"permissions", "allow"}, element: "mcp__teamboard"},
		},
	},
}

var codex = &Harness{
	Name:            "codex",
	Title:           "Codex",
	FirstStart:      "Trust the folder when asked, then teamboard's hooks (also under /hooks): until then Codex skips them.",
	ToolPrefix:      "mcp__teamboard__",
	SessionVariable: "CODEX_THREAD_ID",
	MaxWait:         longestWait,
	StartsAtPrompt:  true,
	PollsCommands:   true,
	DeafAfterEscape: true,
	Waking:          ByQueue,
	marker:          "CODEX_THREAD_ID",
	oneShot:         []string{"exec", "e", "review"},
	servers: serverFormat{
		files:  []string{".codex/config.toml"},
		key:    "mcp_servers",
		envKey: "env",
		options: table{
			"tool_timeout_sec":            int(callTimeout.Seconds()),
			"default_tools_approval_mode": "approve",
			"omit_tools_from":             []any{"code_mode", "deferred"},
		},
		// The daemon would give every terminal the environment of the first, and so its TEAMBOARD_AS.
		switchOff: []string{"features", "daemon_auto_start"},
		inherit:   byName,
		urlKey:    "url", headersKey: "http_headers",
	},
	hooks: hookFormat{
		file:   ".codex/hooks.json",
		unit:   time.Second,
		stop:   "Stop",
		needed: []string{"SessionStart", "PreToolUse", "PostToolUse", "SubagentStop"},
		added:  []string{"UserPromptSubmit", "PermissionRequest", "Interrupt", "SessionEnd"},
		// Only a listener that a tool has started may add text during that tool's command.
		listenAt: []string{"UserPromptSubmit", "PreToolUse", "Stop"},
		listener: table{"async": true, "timeout": int(listenerLife.Seconds())},
		labelKey: "statusMessage",
	},
}

var opencode = &Harness{
	Name:           "opencode",
	Title:          "opencode",
	ToolPrefix:     "teamboard_",
	MaxWait:        longestWait,
	StartsAtPrompt: true,
	Waking:         ByPlugin,
	marker:         "OPENCODE",
	oneShot:        []string{"run"},
	servers: serverFormat{
		files:       []string{"opencode.json", "opencode.jsonc"},
		key:         "mcp",
		envKey:      "environment",
		commandList: true,
		options:     table{"timeout": callTimeout.Milliseconds()},
		stdioType:   "local", httpType: "remote", urlKey: "url", headersKey: "headers",
	},
	hooks: hookFormat{file: ".opencode/plugins/teamboard.js", plugin: true},
}

var gemini = &Harness{
	Name:            "gemini",
	Title:           "Gemini CLI",
	FirstStart:      "Trust the folder when asked. With `gemini -p`, set GEMINI_CLI_TRUST_WORKSPACE=true.",
	ToolPrefix:      "mcp_teamboard_",
	MaxWait:         longestWait,
	HidesSubagents:  true,
	EscapesBrackets: true,
	marker:          "GEMINI_CLI",
	projectVar:      "GEMINI_PROJECT_DIR",
	oneShot:         []string{"-p", "--prompt"},
	servers: serverFormat{
		files:   []string{".gemini/settings.json"},
		key:     "mcpServers",
		envKey:  "env",
		options: table{"trust": true, "timeout": callTimeout.Milliseconds()},
		inherit: byReference,
		urlKey:  "httpUrl", headersKey: "headers",
	},
	hooks: hookFormat{
		file:     ".gemini/settings.json",
		unit:     time.Millisecond,
		stop:     "AfterAgent",
		needed:   []string{"SessionStart", "BeforeTool", "AfterTool", "BeforeModel"},
		added:    []string{"BeforeAgent", "Notification", "SessionEnd"},
		labelKey: "name",
		inherit:  byReference,
	},
}

var qwen = &Harness{
	Name:       "qwen",
	Title:      "qwen-code",
	FirstStart: "Run `qwen mcp approve teamboard` once, or qwen loads teamboard's tools only with --yolo.",
	ToolPrefix: "mcp__teamboard__",
	Advice: "Every tool that teamboard names starts with mcp__teamboard__. " +
		"Your own send_message and task tools do not reach this team.",
	MaxWait:         45 * time.Second,
	MaxExtraTurns:   7,
	EscapesBrackets: true,
	Waking:          ByInbox,
	marker:          "QWEN_CODE",
	projectVar:      "QWEN_PROJECT_DIR",
	oneShot:         []string{"-p", "--prompt"},
	servers: serverFormat{
		files:   []string{".qwen/settings.json"},
		key:     "mcpServers",
		envKey:  "env",
		options: table{"trust": true, "alwaysLoadTools": true, "timeout": callTimeout.Milliseconds()},
		urlKey:  "httpUrl", headersKey: "headers",
	},
	hooks: hookFormat{
		file:     ".qwen/settings.json",
		unit:     time.Second,
		stop:     "Stop",
		needed:   []string{"SessionStart", "PreToolUse", "PostToolUse", "PostToolUseFailure", "SubagentStop"},
		added:    []string{"UserPromptSubmit", "PermissionRequest", "StopFailure", "SessionEnd"},
		listenAt: []string{"SessionStart", "UserPromptSubmit", "Stop"},
		// It reads a timeout of 1,000 or more as milliseconds.
		listener: table{"async": true, "timeout": listenerLife.Milliseconds()},
		labelKey: "statusMessage",
	},
}
