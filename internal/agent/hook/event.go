package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/internal/agent/repopath"
)

// Event is what a harness tells its hook. Only the paths of an edit, the team and member that a call names,
// the name of a tool that needs permission and an error of the model's go on to the server.
type Event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Subagent   string `json:"agent_id"`
	Dir        string `json:"cwd"`
	Transcript string `json:"transcript_path"`

	Tool      string `json:"tool_name"`
	Arguments object `json:"tool_input"`
	Result    object `json:"tool_response"`

	// Source is why a session starts: "startup", or "compact" and the like for one that goes on.
	Source string `json:"source"`
	// Reason is why a session ends.
	Reason string `json:"reason"`
	// Notification is the kind of one of Gemini CLI's notifications.
	Notification string `json:"notification_type"`
	// Failure is why the model's API has ended a turn.
	Failure string `json:"error"`

	// Continued is set at the end of a turn that a hook has asked for.
	Continued bool `json:"stop_hook_active"`
	// Background is the work that goes on after a turn.
	Background []object `json:"background_tasks"`
	// LastTurn is from the opencode plugin: no other turn can follow this one.
	LastTurn bool `json:"last_turn"`
	// Request is what Gemini CLI is about to send to its model.
	Request struct {
		Messages []object `json:"messages"`
	} `json:"llm_request"`
}

// ReadEvent reads a hook's input. A field of a type that it does not expect counts as absent.
func ReadEvent(in io.Reader) (*Event, error) {
	var e Event
	err := json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))).Decode(&e)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil, fmt.Errorf("standard input is not a hook's JSON: %w", err)
	}
	if e.Dir != "" {
		return &e, nil
	}
	e.Dir, err = os.Getwd()
	return &e, err
}

// kind is what an event means, whatever a harness calls it.
type kind int

const (
	unknown kind = iota
	sessionStart
	sessionEnd
	promptSubmitted
	beforeModel
	beforeTool
	afterTool
	permissionAsked
	permissionAnswered
	turnEnded
	turnFailed
	turnInterrupted
)

var kinds = map[string]kind{
	"SessionStart":       sessionStart,
	"SessionEnd":         sessionEnd,
	"UserPromptSubmit":   promptSubmitted,
	"BeforeAgent":        promptSubmitted,
	"BeforeModel":        beforeModel,
	"PreToolUse":         beforeTool,
	"BeforeTool":         beforeTool,
	"PostToolUse":        afterTool,
	"PostToolUseFailure": afterTool,
	"AfterTool":          afterTool,
	"PermissionRequest":  permissionAsked,
	"PermissionAnswered": permissionAnswered, // the opencode plugin's own
	"Stop":               turnEnded,
	"SubagentStop":       turnEnded,
	"AfterAgent":         turnEnded,
	"StopFailure":        turnFailed,
	"Interrupt":          turnInterrupted,
}

func (e *Event) kind() kind {
	if e.Name == "Notification" && slices.Contains([]string{"ToolPermission", "permission_prompt"}, e.Notification) {
		return permissionAsked
	}
	return kinds[e.Name]
}

// IsKnown is false for an event that the hook has nothing to do with.
func (e *Event) IsKnown() bool { return e.kind() != unknown }

func (e *Event) isAroundTool() bool { return e.kind() == beforeTool || e.kind() == afterTool }

// Begins reports whether the person has just begun a conversation or a turn.
func (e *Event) Begins() bool {
	return e.Subagent == "" && (e.kind() == sessionStart || e.kind() == promptSubmitted)
}

// GoesOn reports whether a session starts in the place of another, or takes up an earlier one.
func (e *Event) GoesOn() bool {
	return e.kind() == sessionStart && slices.Contains([]string{"clear", "compact", "resume", "fork"}, e.Source)
}

// object is a JSON object, and empty for any other value: tools differ.
type object map[string]any

func (o *object) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*map[string]any)(o))
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

// dropsText reports whether the harness would not show the model what the hook adds after this tool.
func (e *Event) dropsText() bool { return e.Name == "AfterTool" && e.Result["error"] != nil }

// hasBackgroundWork reports whether something that the turn has started still runs.
func (e *Event) hasBackgroundWork() bool {
	if e.Subagent != "" { // At a subagent's end, the list is its parent's.
		return false
	}
	over := []string{"completed", "failed", "cancelled", "killed", "stopped"}
	return slices.ContainsFunc(e.Background, func(task object) bool {
		return !slices.Contains(over, task.text("status"))
	})
}

// summary returns the text that Gemini CLI has put in place of compacted history, if any.
// It has no event for that: PreCompress fires on every turn.
func (e *Event) summary() string {
	for _, message := range e.Request.Messages[:min(2, len(e.Request.Messages))] {
		if text := message.text("content"); strings.Contains(text, "<state_snapshot>") {
			return text
		}
	}
	return ""
}

var editTools = []string{"write", "edit", "multiedit", "notebookedit", "notebook_edit", "write_file", "replace"}

// editedFiles returns where the files are that the tool is about to change.
func (e *Event) editedFiles() []string {
	var named []string
	if slices.Contains(editTools, strings.ToLower(e.Tool)) {
		for _, key := range []string{"file_path", "filePath", "notebook_path"} {
			named = append(named, e.Arguments.text(key))
		}
	}
	// Codex also takes a patch through its shell.
	patch := e.Arguments.text("command") + e.Arguments.text("patchText")
	if e.Tool == "apply_patch" || strings.Contains(patch, "apply_patch") {
		named = append(named, repopath.Patched(patch)...)
	}

	dir := e.Dir
	if workdir := e.Arguments.text("workdir"); workdir != "" {
		dir = repopath.Under(dir, workdir)
	}
	var files []string
	for _, file := range named {
		if file != "" {
			files = append(files, repopath.Under(dir, file))
		}
	}
	return files
}

// editedPaths returns each name under which a member may have reserved those files.
func (e *Event) editedPaths(root string) []string {
	files := e.editedFiles()
	if len(files) == 0 {
		return nil
	}
	return repopath.At(root).Names(files...)
}
