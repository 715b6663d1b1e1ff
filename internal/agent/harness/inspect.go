package harness

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/configfile"
	"github.com/teamboard/teamboard/internal/agent/repopath"
)

// Installed is what a project's files say about teamboard.
type Installed struct {
	ServersFile, HooksFile string
	Listed                 bool     // teamboard is among the MCP servers
	Program                string   // that entry's command; empty if it has none
	Hooked                 bool     // at least one hook calls teamboard
	Unhooked               []string // the events that do not, of those that no agent can do without
	Outdated               bool     // the hooks are of an earlier [Revision]
	// SwitchedOff names a setting of the user's that disables the server or the hooks.
	SwitchedOff string
	hookCount   int
}

// Inspect reads the project in dir.
func (h *Harness) Inspect(dir string) (*Installed, error) {
	found := &Installed{ServersFile: h.servers.file(dir), HooksFile: h.hooks.file}
	servers, err := readSettings(dir, found.ServersFile)
	if err != nil {
		return nil, err
	}
	entry, listed := lookup(servers, h.servers.key, ServerName).(table)
	found.Listed = listed
	if command := h.servers.command(entry); len(command) > 0 {
		found.Program = command[0]
	}
	if entry["enabled"] == false {
		found.SwitchedOff = `"enabled" in ` + found.ServersFile
	}

	content, err := readIfThere(filepath.Join(dir, found.HooksFile))
	if err != nil {
		return nil, err
	}
	found.Outdated = !bytes.Contains(content, fmt.Appendf(nil, "--revision=%d", Revision))
	if h.hooks.plugin {
		found.Hooked = isOurPlugin(content)
		return found, nil
	}
	hooks, err := readSettings(dir, found.HooksFile)
	if err != nil {
		return nil, err
	}
	for _, event := range h.hooks.neededEvents() {
		if countHooks(hooks, found.Program, event) == 0 {
			found.Unhooked = append(found.Unhooked, event)
		}
	}
	found.hookCount = countHooks(hooks, found.Program, h.hooks.allEvents()...)
	found.Hooked = found.hookCount > 0
	if hooks["disableAllHooks"] == true {
		found.SwitchedOff = `"disableAllHooks" in ` + found.HooksFile
	}
	if lookup(hooks, "hooksConfig", "enabled") == false {
		found.SwitchedOff = `"hooksConfig.enabled" in ` + found.HooksFile
	}
	return found, nil
}

// countHooks counts teamboard's hooks and listeners for these events.
func countHooks(settings table, program string, events ...string) int {
	count := 0
	for _, event := range events {
		groups, _ := lookup(settings, "hooks", event).([]any)
		for _, listener := range []bool{false, true} {
			if _, hook := findHook(groups, program, listener); hook != nil {
				count++
			}
		}
	}
	return count
}

// isSetUp reports whether one of the harness's files has teamboard's server or hooks.
func (h *Harness) isSetUp(name string, content []byte, program string) bool {
	if name == h.hooks.file && h.hooks.plugin {
		return isOurPlugin(content)
	}
	settings, _ := configfile.Decode(name, content) // one that cannot be read has neither
	listed := lookup(settings, h.servers.key, ServerName) != nil
	return listed || countHooks(settings, program, h.hooks.allEvents()...) > 0
}

func readSettings(dir, name string) (table, error) {
	content, err := readIfThere(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	settings, err := configfile.Decode(name, content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return settings, nil
}

// Untrusted counts the hooks of the project in dir that the harness has yet to be told to run.
// Only Codex skips those, so only its settings are read.
func (h *Harness) Untrusted(dir string, found *Installed) int {
	if h != codex {
		return 0
	}
	home, _ := os.UserHomeDir()
	// If its settings cannot be read, it trusts nothing.
	settings, _ := readSettings(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
	trusted, _ := lookup(settings, "hooks", "state").(table)

	// In a worktree it runs the hooks of the first checkout.
	project := repopath.At(dir)
	file := filepath.Join(dir, h.hooks.file)
	files := []string{file, filepath.Join(project.Main(), project.Name(file))}
	hooks := map[string]bool{}
	for key := range trusted { // FILE:EVENT:GROUP:INDEX
		folder, hook, _ := strings.Cut(key, "hooks.json:")
		if slices.ContainsFunc(files, func(file string) bool { return repopath.Same(file, folder+"hooks.json") }) {
			hooks[hook] = true
		}
	}
	return max(0, found.hookCount-len(hooks))
}
