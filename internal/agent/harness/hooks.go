package harness

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/terminal"
)

// WaitVariable sets how long the hook may hold the end of a turn, in seconds.
const WaitVariable = "TEAMBOARD_HOOK_WAIT"

// LiveVariable is "live" for an agent whose runner gives it its messages and checks its tools.
const LiveVariable = "TEAMBOARD_SESSION"

// Revision tells the hook which events the project's files send it. Those of revision 1 pass no such flag. They send no
// prompt and start no listener, so under them the hook must hold the end of a turn in order to hear.
const Revision = 2

const (
	// hookTimeout is what a harness allows the hook beyond any wait.
	hookTimeout = 10 * time.Second
	// partingTimeout is for an event that the person waits for. Codex allows no more.
	partingTimeout = 3 * time.Second
	// listenerLife is about the longest that a timer in JavaScript can run.
	listenerLife = 24 * 24 * time.Hour
)

// hookFormat is how a harness is told to call `teamboard hook`.
type hookFormat struct {
	file   string
	plugin bool // file is a plugin, not settings

	stop   string   // the event that ends a turn
	needed []string // the others of revision 1
	added  []string // those of revision 2

	listenAt []string // the events that also start a listener in the background
	listener table    // the settings of that second hook

	unit      time.Duration // of a timeout
	labelKey  string        // the setting that names a hook to the person
	inherit   inheritance
	approvals []approval
}

// approval is an element of a list in the hooks' file that spares the user a prompt.
type approval struct {
	path    []string
	element string
}

func (f hookFormat) neededEvents() []string { return slices.Concat(f.needed, []string{f.stop}) }

func (f hookFormat) allEvents() []string { return slices.Concat(f.neededEvents(), f.added) }

func (h *Harness) hookCommand(program string) string {
	return fmt.Sprintf("%s hook %s --revision=%d", shellWord(program), h.Name, Revision)
}

const listenFlag = " --listen"

// plainWord means the same to sh, cmd and PowerShell.
var plainWord = lazy.Regexp(`^[\w./:+-][\w./:+@~-]*$`)

func shellWord(word string) string {
	word = filepath.ToSlash(word)
	if plainWord().MatchString(word) {
		return word
	}
	return terminal.SingleQuoted(word)
}

var (
	hookCall     = lazy.Regexp(`^(.+) hook(?: [a-z]+)?(?: --revision=\d+)?(?: --listen)?$`)
	ourOwnBinary = lazy.Regexp(`^('.*teamboard[^/']*'|\S*teamboard[^/\s]*)$`)
)

func commandOf(hook any) string {
	handler, _ := hook.(table)
	command, _ := handler["command"].(string)
	return command
}

// isOurs also knows a hook that an earlier setup wrote, or that names the binary at an earlier place.
func isOurs(hook any, program string) bool {
	call := hookCall().FindStringSubmatch(commandOf(hook))
	return call != nil && (call[1] == shellWord(program) || ourOwnBinary().MatchString(call[1]))
}

// findHook returns teamboard's hook, or its listener, among an event's groups. Both results are nil if there is none.
func findHook(groups []any, program string, listener bool) (group, hook table) {
	for _, element := range groups {
		group, _ := element.(table)
		hooks, _ := group["hooks"].([]any)
		for _, hook := range hooks {
			if isOurs(hook, program) && strings.HasSuffix(commandOf(hook), listenFlag) == listener {
				return group, hook.(table)
			}
		}
	}
	return nil, nil
}

func (h *Harness) addHooks(settings table, program string) error {
	for _, event := range h.hooks.allEvents() {
		add := func(groups []any) []any { return h.addHook(groups, event, program) }
		if err := editList(settings, []string{"hooks", event}, add); err != nil {
			return err
		}
	}
	for _, a := range h.hooks.approvals {
		if err := include(settings, a.path, a.element); err != nil {
			return err
		}
	}
	return nil
}

// addHook brings an event's hook and listener up to date, where they stand, or else adds them.
func (h *Harness) addHook(groups []any, event, program string) []any {
	f := h.hooks
	group, hook := findHook(groups, program, false)
	if hook == nil {
		hook = table{}
		group = table{"hooks": []any{hook}}
		groups = append(groups, group)
	}
	hook["type"] = "command"
	hook["command"] = h.hookCommand(program)
	hook["timeout"] = int(h.timeoutOf(event) / f.unit)
	hook[f.labelKey] = ServerName
	if f.inherit == byReference {
		hook["env"] = references(connectionVariables, folderVariables, []string{WaitVariable, LiveVariable})
	}
	if !slices.Contains(f.listenAt, event) {
		return groups
	}

	_, listener := findHook(groups, program, true)
	if listener == nil {
		listener = table{}
		group["hooks"] = append(group["hooks"].([]any), listener)
	}
	listener["type"] = "command"
	listener["command"] = h.hookCommand(program) + listenFlag
	maps.Copy(listener, f.listener)
	return groups
}

func (h *Harness) timeoutOf(event string) time.Duration {
	switch event {
	case h.hooks.stop:
		return hookTimeout + h.MaxWait
	case "SessionEnd", "Interrupt":
		return partingTimeout
	}
	return hookTimeout
}

func (h *Harness) removeHooks(settings table, program string) {
	remove := func(groups []any) []any {
		var kept []any
		for _, element := range groups {
			group, _ := element.(table)
			hooks, _ := group["hooks"].([]any)
			others := slices.DeleteFunc(slices.Clone(hooks), func(hook any) bool { return isOurs(hook, program) })
			switch len(others) {
			case len(hooks):
				kept = append(kept, element)
			case 0:
			default:
				group["hooks"] = others
				kept = append(kept, group)
			}
		}
		return kept
	}
	for _, event := range h.hooks.allEvents() {
		_ = editList(settings, []string{"hooks", event}, remove) // what is no list holds no hook of ours
	}
	for _, a := range h.hooks.approvals {
		exclude(settings, a.path, a.element)
	}
}
