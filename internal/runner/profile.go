package runner

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Profile says how to start one kind of agent. Nothing that comes from the
// server is ever added to Command: the prompt goes to standard input.
type Profile struct {
	Command []string
	Env     []string // NAME=value
	Dir     string   // empty means the runner's project
	Harness string   // the argument of `teamboard setup` that the project needs, if any
}

// builtInProfiles run each CLI unattended with the team's tools and file edits
// allowed. Anything more is for the user to allow.
func builtInProfiles() map[string]Profile {
	return map[string]Profile{
		"claude": {
			Harness: "claude",
			Command: []string{"claude", "--print", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__teamboard"},
		},
		"codex": {
			Harness: "codex",
			Command: []string{"codex", "exec", "--trust", "--sandbox", "workspace-write", "--skip-git-repo-check"},
		},
		"opencode": {
			Harness: "opencode",
			Command: []string{"opencode", "run"},
		},
		"gemini": {
			Harness: "gemini",
			Command: []string{"gemini", "--approval-mode", "auto_edit"},
			Env:     []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
		},
		"qwen": {
			Harness: "qwen",
			Command: []string{"qwen", "--approval-mode", "auto-edit"},
		},
	}
}

func profileKey(agent string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimSpace(agent)))
}

func names(profiles map[string]Profile) string {
	return strings.Join(slices.Sorted(maps.Keys(profiles)), ", ")
}

// Ready returns an agent's profile, with its program and folder found, or says
// what a person must do before this machine can start it.
func (c *Config) Ready(agent string) (Profile, error) {
	profile, ok := c.Profiles[profileKey(agent)]
	if !ok {
		return Profile{}, fmt.Errorf("the runner has no agent %q, only %s: add the member again with one of those", agent, names(c.Profiles))
	}
	dir, err := filepath.Abs(cmp.Or(profile.Dir, c.Dir))
	if err != nil {
		return profile, err
	}
	profile.Dir = dir
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return profile, fmt.Errorf("there is no folder %s: make it, or change the runner's dir", dir)
	}
	program, err := exec.LookPath(profile.Command[0])
	if err != nil {
		return profile, fmt.Errorf("the runner finds no program %q that it may run: install it, or give its path in the runner's file", profile.Command[0])
	}
	profile.Command = append([]string{program}, profile.Command[1:]...)
	return profile, nil
}

// ownVariables starts the names of the variables that say who an agent is.
const ownVariables = "TEAMBOARD_"

// environment is what is inherited, less teamboard's variables and any other
// that holds the runner's token, and then the additions.
func environment(inherited []string, runnerToken string, additions ...string) []string {
	return append(slices.DeleteFunc(inherited, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, ownVariables) || strings.Contains(value, runnerToken)
	}), additions...)
}
