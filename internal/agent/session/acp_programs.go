package session

import (
	"encoding/json"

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

// jsonText encodes settings that hold only strings, numbers and booleans.
func jsonText(settings any) string {
	text, _ := json.Marshal(settings)
	return string(text)
}
