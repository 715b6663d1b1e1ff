package hook

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Event is what a harness tells its hook. Only the paths of an edit, and the
// team and member that a call names, go on to the server.
type Event struct {
	Name      string `json:"hook_event_name"`
	Session   string `json:"session_id"`
	Subagent  string `json:"agent_id"`
	Dir       string `json:"cwd"`
	Tool      string `json:"tool_name"`
	Arguments object `json:"tool_input"`
	Result    object `json:"tool_response"`
	// Source is why a session starts: "startup", or "compact" and the like for one that goes on.
	Source string `json:"source"`
	// Continued is set at the end of a turn that a hook has asked for.
	Continued bool `json:"stop_hook_active"`
	// LastTurn is from the opencode plugin: no other turn can follow this one.
	LastTurn bool `json:"last_turn"`
	// Request is what Gemini CLI is about to send to its model.
	Request struct {
		Messages []object `json:"messages"`
	} `json:"llm_request"`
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

var (
	editTools   = []string{"write", "edit", "multiedit", "notebookedit", "notebook_edit", "write_file", "replace"}
	patchedFile = regexp.MustCompile(`(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)
)

// editedFiles returns the files that the tool is about to change, as it names them.
func (e *Event) editedFiles() []string {
	var files []string
	if slices.Contains(editTools, strings.ToLower(e.Tool)) {
		files = append(files, e.Arguments.text("file_path"), e.Arguments.text("filePath"), e.Arguments.text("notebook_path"))
	}
	patch := e.Arguments.text("command") + e.Arguments.text("patchText")
	if e.Tool == "apply_patch" || strings.Contains(patch, "apply_patch") { // Codex also takes a patch through its shell
		for _, match := range patchedFile.FindAllStringSubmatch(patch, -1) {
			files = append(files, strings.TrimSpace(match[1]))
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}

// editedPaths returns each name under which a member may have reserved those files:
// from the project's root or absolute, through links or not.
func (e *Event) editedPaths(root string) []string {
	var paths []string
	for _, file := range e.editedFiles() {
		if !filepath.IsAbs(file) {
			file = filepath.Join(e.Dir, file)
		}
		for file, root := range map[string]string{file: root, resolve(file): resolve(root)} {
			paths = append(paths, filepath.Clean(file))
			if relative, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(relative) {
				paths = append(paths, relative)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}
