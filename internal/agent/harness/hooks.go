package harness

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// WaitVariable shortens the wait at the end of a turn, in seconds.
const WaitVariable = "TEAMBOARD_HOOK_WAIT"

// hookTimeout is what a harness allows the hook beyond any wait.
const hookTimeout = 10 * time.Second

// hookFormat is how a harness is told to call `teamboard hook`.
type hookFormat struct {
	file      string
	plugin    bool     // file is a plugin, not settings
	stop      string   // the event that ends a turn
	events    []string // the others
	unit      time.Duration
	inherit   inheritance
	approvals []approval
}

// approval is an element of a list in the hooks' file that spares the user a prompt.
type approval struct {
	path    []string
	element string
}

func (f hookFormat) allEvents() []string { return append(slices.Clip(f.events), f.stop) }

func (h *Harness) hookCommand(program string) string { return shellWord(program) + " hook " + h.Name }

var plainWord = regexp.MustCompile(`^[\w./:+@-]+$`)

func shellWord(word string) string {
	if word = filepath.ToSlash(word); plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var teamboardHook = regexp.MustCompile(`^('.*teamboard[^/']*'|\S*teamboard[^/\s]*) hook( [a-z]+)?$`)

// isOurs also knows a hook that names the binary at an earlier place.
func (h *Harness) isOurs(hook any, program string) bool {
	handler, _ := hook.(table)
	command, _ := handler["command"].(string)
	return command == h.hookCommand(program) || teamboardHook.MatchString(command)
}

func (h *Harness) findHook(groups []any, program string) table {
	for _, group := range groups {
		group, _ := group.(table)
		hooks, _ := group["hooks"].([]any)
		for _, hook := range hooks {
			if h.isOurs(hook, program) {
				return hook.(table)
			}
		}
	}
	return nil
}

func (h *Harness) addHooks(settings table, program string) error {
	f := h.hooks
	for _, event := range f.allEvents() {
		timeout := hookTimeout
		if event == f.stop {
			timeout += h.MaxWait
		}
		err := editList(settings, []string{"hooks", event}, func(groups []any) []any {
			hook := h.findHook(groups, program)
			if hook == nil {
				hook = table{}
				groups = append(groups, table{"hooks": []any{hook}})
			}
			hook["type"], hook["command"], hook["timeout"] = "command", h.hookCommand(program), int(timeout/f.unit)
			if f.inherit == byReference {
				env := table{}
				for _, variable := range append(slices.Clip(connectionVariables), WaitVariable, "XDG_CONFIG_HOME") {
					env[variable] = reference(variable)
				}
				hook["env"] = env
			}
			return groups
		})
		if err != nil {
			return err
		}
	}
	for _, a := range f.approvals {
		if err := include(settings, a.path, a.element); err != nil {
			return err
		}
	}
	return nil
}

func (h *Harness) removeHooks(settings table, program string) {
	for _, event := range h.hooks.allEvents() {
		// What is no list holds no hook of ours.
		_ = editList(settings, []string{"hooks", event}, func(groups []any) []any {
			return slices.DeleteFunc(groups, func(element any) bool {
				if h.findHook([]any{element}, program) == nil {
					return false
				}
				group := element.(table)
				others := slices.DeleteFunc(group["hooks"].([]any), func(hook any) bool { return h.isOurs(hook, program) })
				group["hooks"] = others
				return len(others) == 0
			})
		})
	}
	for _, a := range h.hooks.approvals {
		exclude(settings, a.path, a.element)
	}
}

//go:embed opencode/teamboard.js
var pluginSource []byte

const pluginMark = "Written by `teamboard setup opencode`"

func isOurPlugin(content []byte) bool { return bytes.Contains(content, []byte(pluginMark)) }

func plugin(existing []byte, program string) ([]byte, error) {
	if len(existing) > 0 && !isOurPlugin(existing) {
		return nil, errors.New("teamboard did not write it")
	}
	quoted, err := json.Marshal(program)
	source := bytes.Replace(pluginSource, []byte(`const program = "teamboard"`), append([]byte("const program = "), quoted...), 1)
	if bytes.Equal(source, bytes.ReplaceAll(existing, []byte("\r\n"), []byte("\n"))) { // as git checks it out on Windows
		return existing, err
	}
	return source, err
}
