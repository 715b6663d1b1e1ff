// Package harness knows the agent programs that teamboard can join to a team:
// what each needs in a project's files, and the token that is saved for it.
package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/agent/configfile"
	"github.com/teamboard/teamboard/internal/agent/repopath"
)

type table = configfile.Table

// ServerName is teamboard's name among a harness's MCP servers.
const ServerName = "teamboard"

// Variable tells a command that a harness starts whose saved token to use.
const Variable = "TEAMBOARD_HARNESS"

// Harness is one agent program.
type Harness struct {
	Name  string // as typed, and the name of its command
	Title string
	// FirstStart is what the user must approve before the harness obeys a project's files.
	FirstStart string
	// ToolPrefix starts the name of each of teamboard's tools in a hook's input.
	ToolPrefix string
	// Advice is what its model must know beside the briefing.
	Advice string
	// SessionVariable gives a command in its shell the session's id.
	SessionVariable string

	// MaxWait is how long a hook may hold the end of a turn.
	MaxWait time.Duration
	// MaxExtraTurns, if set, is how often in a row a hook may ask for another turn. After that
	// the harness drops the hook's text. With ToolRenewsTurns, any tool call starts the count again.
	MaxExtraTurns   int
	ToolRenewsTurns bool
	// HidesSubagents is set if a subagent's hook input looks like its parent's.
	HidesSubagents bool
	// EscapesBrackets is set if it turns < and > into entities in the text that a hook adds.
	EscapesBrackets bool
	// StartsAtPrompt is set if its SessionStart comes with the first prompt, not when the terminal opens.
	StartsAtPrompt bool
	// PollsCommands is set if it returns from a shell command that still runs, and calls no hook when it looks again.
	PollsCommands bool
	// DeafAfterEscape is set if only its person can start the turn after an interrupted one.
	DeafAfterEscape bool
	Waking          Waking

	marker     string   // a variable that it sets for its shell commands
	projectVar string   // the variable that gives hooks the project's folder
	oneShot    []string // the arguments with which it runs without a person
	servers    serverFormat
	hooks      hookFormat
}

// Names lists what [Find] accepts.
func Names() []string {
	var names []string
	for _, h := range All {
		names = append(names, h.Name)
	}
	return names
}

// Find returns a harness by its name or title.
func Find(typed string) (*Harness, error) {
	separators := strings.NewReplacer(" ", "", "-", "", "_", "")
	plain := func(name string) string { return strings.ToLower(separators.Replace(name)) }
	for _, h := range All {
		if plain(typed) == h.Name || plain(typed) == plain(h.Title) {
			return h, nil
		}
	}
	return nil, fmt.Errorf("unknown harness %q: choose one of %s", typed, strings.Join(Names(), ", "))
}

// Running returns the harness that started this process, or nil if that is none or unclear.
func Running() *Harness {
	if h, err := Find(os.Getenv(Variable)); err == nil {
		return h
	}
	marked := slices.DeleteFunc(slices.Clone(All), func(h *Harness) bool { return os.Getenv(h.marker) == "" })
	if len(marked) != 1 {
		return nil
	}
	return marked[0]
}

// Root returns the folder of the project in which the harness works, given its current one.
func (h *Harness) Root(current string) string {
	if dir := os.Getenv(h.projectVar); dir != "" {
		current = dir
	}
	home, _ := os.UserHomeDir() // holds the harness's own settings, under the same names
	for dir := range repopath.Upward(current) {
		if dir != home && (exists(filepath.Join(dir, h.hooks.file)) || exists(filepath.Join(dir, ".git"))) {
			return dir
		}
	}
	return current
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
