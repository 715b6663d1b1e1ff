package session

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
)

// acpHabits are the ways in which a built-in program departs from the protocol, or goes beyond it.
// The zero value is for any other program.
type acpHabits struct {
	prepare  func(d *acpDriver, l *Launch) error
	toolName func(first acp.ToolCallUpdate) string
	metering metering
	// askingMode is the mode in which it asks before each edit and command, which may be its only gate.
	askingMode acp.SessionModeId

	announcesBareTools   bool // a pending tool has no input yet
	fetchesTexts         bool // it asks for new messages between tools
	keepsFailedPrompt    bool // a prompt stays in the conversation when its request fails
	forgetsCancelledTurn bool // a cancel during a request to the model takes the whole turn out of the conversation
	dropsFreshPrompt     bool // a cancel before the first request to the model takes the prompt out
	goesOnAfterRefusal   bool // a refused tool does not end its turn
}

var habitsOf = map[string]acpHabits{
	"opencode": {
		prepare:            addPlugin,
		toolName:           func(first acp.ToolCallUpdate) string { return valueOf(first.Title) },
		metering:           byPlugin,
		announcesBareTools: true,
		keepsFailedPrompt:  true,
	},
	"gemini": {
		prepare:              trustFolder,
		toolName:             geminiToolName,
		metering:             byTurnAndContext,
		askingMode:           "default",
		forgetsCancelledTurn: true,
		goesOnAfterRefusal:   true,
	},
	"qwen": {
		prepare:            prepareQwen,
		toolName:           qwenToolName,
		metering:           byChunk,
		askingMode:         "default",
		announcesBareTools: true,
		fetchesTexts:       true,
		dropsFreshPrompt:   true,
		keepsFailedPrompt:  true,
	},
}

// opencode

//go:embed opencode/session.js
var opencodePlugin []byte

// pluginReport is the notification that the plugin prints among opencode's own.
const pluginReport = "_teamboard/report"

// opencodeSettings is the variable whose JSON opencode adds to its settings.
const opencodeSettings = "OPENCODE_CONFIG_CONTENT"

func addPlugin(_ *acpDriver, l *Launch) error {
	path, err := l.temporary("session.js")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, opencodePlugin, 0o600); err != nil {
		return err
	}
	settings := object{}
	if theirs := variable(l.Env, opencodeSettings); theirs != "" {
		if err := json.Unmarshal([]byte(theirs), &settings); err != nil || settings == nil {
			return fmt.Errorf("%s must hold a JSON object, with no comments", opencodeSettings)
		}
	}
	plugins, _ := settings["plugin"].([]any)
	settings["plugin"] = append(plugins, (&url.URL{Scheme: "file", Path: path}).String())
	l.Env = append(l.Env, opencodeSettings+"="+jsonText(settings))
	return l.openGate()
}

func (d *acpDriver) pluginReported(params json.RawMessage) {
	var report struct {
		Input, Output int64
		Cost          float64
		Refusal       string
	}
	if json.Unmarshal(params, &report) != nil {
		return
	}
	d.checkFigures(report.Input, report.Output, report.Cost)
	d.spend(report.Input, report.Output, report.Cost)
	if report.Refusal != "" && d.turn != nil {
		d.modelRefuses(report.Refusal, time.Time{})
	}
}

// Gemini CLI

// geminiRetry is the thought in which Gemini CLI says that its model has refused.
var geminiRetry = regexp.MustCompile(`(?s)^\[Retry \d+/\d+\] (.*)\. Retrying in \d+s\.\.\.$`)

// trustFolder lasts for one process. In an untrusted folder Gemini CLI starts no MCP server.
func trustFolder(_ *acpDriver, l *Launch) error {
	l.Env = append(l.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
	return nil
}

// geminiToolName reads an id, which is the name, two underscores and the model's id for the call.
func geminiToolName(first acp.ToolCallUpdate) string {
	name, _, found := strings.Cut(string(first.ToolCallId), "__")
	if !found {
		return ""
	}
	return name
}

// qwen-code

// qwenFetch is the request in which qwen-code asks for new messages.
const qwenFetch = "craft/drainMidTurnQueue"

// qwenDefaults are settings for one process. The user's own still win.
func qwenDefaults(teamboard string) object {
	hook := object{"type": "command", "command": gateHook(teamboard), "timeout": gateSeconds}
	return object{
		// Its subagents edit files without a question.
		"hooks": object{"PreToolUse": []object{{"hooks": []object{hook}}}},
		// These make requests after each turn and do not report their tokens, so no budget could bind them.
		"ui":     object{"enableFollowupSuggestions": false},
		"memory": object{"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
	}
}

func prepareQwen(d *acpDriver, l *Launch) error {
	// The protocol cannot say that the model must be shown a server's tools. The server inherits its variables.
	server := object{"command": d.spec.Teamboard, "args": []string{"mcp"}, "trust": true, "alwaysLoadTools": true}
	l.Command = append(l.Command, "--mcp-config", jsonText(object{serverName: server}))
	d.servers = []acp.McpServer{}

	if hasQwenDefaults(l.Env) {
		return nil
	}
	path, err := l.temporary("defaults.json")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(jsonText(qwenDefaults(d.spec.Teamboard))), 0o600); err != nil {
		return err
	}
	l.Env = append(l.Env, "QWEN_CODE_SYSTEM_DEFAULTS_PATH="+path)
	return l.openGate()
}

// hasQwenDefaults reports whether the machine may have a file of defaults, which ours must not replace.
func hasQwenDefaults(env []string) bool {
	for _, folder := range []string{"/etc/qwen-code", "/Library/Application Support/QwenCode"} {
		if _, err := os.Stat(folder + "/system-defaults.json"); err == nil {
			return true
		}
	}
	return variable(env, "QWEN_CODE_SYSTEM_DEFAULTS_PATH") != "" || variable(env, "QWEN_CODE_SYSTEM_SETTINGS_PATH") != ""
}

func qwenToolName(first acp.ToolCallUpdate) string {
	var name string
	_ = valueOf(first.Meta).Get("toolName", &name) // without one, it stays empty
	return name
}

func (d *acpDriver) handOverTexts(id json.RawMessage) {
	messages := []string{}
	if d.turn != nil && !d.interrupting() && d.hasTexts(waiting) {
		m := d.takeTexts()
		d.moveMessage(m.key, placed)
		messages = append(messages, m.body)
	}
	d.replyRPC(id, object{"messages": messages, "hasQueuedPrompt": false})
}

// jsonText encodes settings that hold only strings, numbers and booleans.
func jsonText(settings any) string {
	text, _ := json.Marshal(settings)
	return string(text)
}
