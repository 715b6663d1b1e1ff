package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/configfile"
)

// Installed is what a project's files say about teamboard.
type Installed struct {
	ServersFile, HooksFile string
	Listed                 bool     // teamboard is among the MCP servers
	Program                string   // that entry's command; empty if it has none
	Hooked                 bool     // at least one hook calls teamboard
	Unhooked               []string // the events that do not
	// SwitchedOff names a setting of the user's that disables the server or the hooks.
	SwitchedOff string
}

// Inspect reads the project in dir.
func (h *Harness) Inspect(dir string) (*Installed, error) {
	found := &Installed{ServersFile: h.servers.file(dir), HooksFile: h.hooks.file}
	settings, err := readSettings(dir, found.ServersFile)
	if err != nil {
		return nil, err
	}
	entry, listed := lookup(settings, h.servers.key, ServerName).(table)
	found.Listed = listed
	if command := h.servers.command(entry); len(command) > 0 {
		found.Program = command[0]
	}
	if entry["enabled"] == false {
		found.SwitchedOff = `"enabled" in ` + found.ServersFile
	}
	if h.hooks.plugin {
		content, _ := os.ReadFile(filepath.Join(dir, h.hooks.file)) // one that cannot be read is not loaded either
		found.Hooked = isOurPlugin(content)
		return found, nil
	}
	if settings, err = readSettings(dir, found.HooksFile); err != nil {
		return nil, err
	}
	for _, event := range h.hooks.allEvents() {
		if groups, _ := lookup(settings, "hooks", event).([]any); h.findHook(groups, found.Program) != nil {
			found.Hooked = true
		} else {
			found.Unhooked = append(found.Unhooked, event)
		}
	}
	if settings["disableAllHooks"] == true {
		found.SwitchedOff = `"disableAllHooks" in ` + found.HooksFile
	}
	if lookup(settings, "hooksConfig", "enabled") == false {
		found.SwitchedOff = `"hooksConfig.enabled" in ` + found.HooksFile
	}
	return found, nil
}

func readSettings(dir, name string) (table, error) {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings, err := configfile.Decode(name, content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return settings, nil
}

// AwaitsTrust reports whether the harness has yet to be told to run this project's hooks.
// Only Codex skips them without a word, so only its settings are read.
func (h *Harness) AwaitsTrust(dir string) bool {
	if h.Name != "codex" {
		return false
	}
	home, _ := os.UserHomeDir()
	settings, _ := readSettings(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml") // unreadable, it trusts nothing
	trusted, _ := lookup(settings, "hooks", "state").(table)
	count := 0
	for key := range trusted { // FILE:EVENT:GROUP:INDEX
		if strings.HasPrefix(key, filepath.Join(dir, h.hooks.file)) || strings.HasPrefix(key, filepath.Join(realPath(dir), h.hooks.file)) {
			count++
		}
	}
	return count < len(h.hooks.allEvents())
}

// IsSelf reports whether a project's name for teamboard leads to this binary. It fails if it leads nowhere.
func IsSelf(program string) (bool, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return false, err
	}
	self, err := os.Executable()
	return realPath(found) == realPath(self), err
}
