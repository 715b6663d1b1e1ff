package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/agent/harness"
)

// Profile says how to start one kind of agent. Nothing that comes from the
// server is ever added to Command: the prompt goes to standard input.
type Profile struct {
	Command []string
	Env     []string // NAME=value
	Dir     string   // empty means the runner's project
	Harness string   // the argument of `teamboard setup` that the project needs, if any

	// AttachesFiles is set for a CLI that sends its model any file named as @path in the prompt.
	AttachesFiles bool
}

// input keeps what teammates wrote from being read as anything but text.
func (p Profile) input(prompt string) string {
	if !p.AttachesFiles || !strings.Contains(prompt, "@") {
		return prompt
	}
	return strings.ReplaceAll(prompt, "@", `\@`) + "\n\nThe backslash before each at sign above is no part of the text.\n"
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
			Harness:       "gemini",
			Command:       []string{"gemini", "--approval-mode", "auto_edit"},
			Env:           []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
			AttachesFiles: true,
		},
		"qwen": {
			Harness:       "qwen",
			Command:       []string{"qwen", "--approval-mode", "auto-edit", "--mcp-config", qwenServer()},
			AttachesFiles: true,
		},
	}
}

// qwenServer names teamboard's server on the command line, since qwen-code
// silently skips one in the project's settings until a person has approved it.
func qwenServer() string {
	program, _ := harness.Program() // checkSetUp reports its failure
	config, _ := json.Marshal(args{harness.ServerName: args{
		"command": program, "args": []string{"mcp"}, "trust": true, "alwaysLoadTools": true, "timeout": (5 * time.Minute).Milliseconds(),
	}})
	return string(config)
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
	if profile.Harness != "" {
		return profile, checkSetUp(profile.Harness, dir)
	}
	return profile, nil
}

// checkSetUp refuses a project where the CLI would work on with no team tools, deaf to steers.
func checkSetUp(name, dir string) error {
	h, err := harness.Find(name)
	if err != nil {
		return err
	}
	program, err := harness.Program()
	if err != nil {
		return err
	}
	undo, err := h.Plan(dir, harness.Options{Program: program, Remove: true})
	if err != nil {
		return fmt.Errorf("in %s, %w", dir, err)
	}
	if slices.ContainsFunc(undo.Files, func(f *harness.File) bool { return !f.Changed() }) {
		return fmt.Errorf("run `teamboard setup %s --no-token` in %s, then send the member a message", name, dir)
	}
	return nil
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
