package session

import (
	"strings"

	"github.com/coder/acp-go-sdk"

	"github.com/teamboard/teamboard/internal/lazy"
)

// geminiRetry is the thought in which Gemini CLI says that its model has refused.
var geminiRetry = lazy.Regexp(`(?s)^\[Retry \d+/\d+\] (.*)\. Retrying in \d+s\.\.\.$`)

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
