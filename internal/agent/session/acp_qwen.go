package session

import (
	"encoding/json"
	"os"

	"github.com/coder/acp-go-sdk"
)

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
