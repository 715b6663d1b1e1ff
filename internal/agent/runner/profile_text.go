package runner

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/agent/harness"
)

// textProfile runs a built-in program unattended for one prompt, with the team's tools and file edits
// allowed. Anything more is for the user to allow. For any other name it is a bare profile.
func textProfile(name string) Profile {
	profile := Profile{Protocol: Text, Harness: name}
	switch name {
	case "claude":
		profile.Command = []string{"claude", "--print", "--permission-mode", "acceptEdits", "--allowedTools", "mcp__teamboard"}
	case "codex":
		profile.Command = []string{"codex", "exec", "--trust", "--sandbox", "workspace-write", "--skip-git-repo-check"}
	case "opencode":
		profile.Command = []string{"opencode", "run"}
	case "gemini":
		profile.Command = []string{"gemini", "--approval-mode", "auto_edit"}
		profile.Env = []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}
		profile.AttachesFiles = true
	case "qwen":
		profile.Command = []string{"qwen", "--approval-mode", "auto-edit", "--mcp-config", qwenServer()}
		profile.AttachesFiles = true
	default:
		profile.Harness = ""
	}
	return profile
}

// qwenServer names teamboard's server on the command line, since qwen-code
// silently skips one in the project's settings until a person has approved it.
func qwenServer() string {
	program, _ := harness.Program() // checkSetUp reports its failure
	server := map[string]any{
		"command":         program,
		"args":            []string{"mcp"},
		"trust":           true,
		"alwaysLoadTools": true,
		"timeout":         (5 * time.Minute).Milliseconds(),
	}
	config, _ := json.Marshal(map[string]any{harness.ServerName: server})
	return string(config)
}

// input keeps what teammates wrote from being read as anything but text.
func (p Profile) input(prompt string) string {
	if !p.AttachesFiles || !strings.Contains(prompt, "@") {
		return prompt
	}
	return strings.ReplaceAll(prompt, "@", `\@`) + "\n\nThe backslash before each at sign above is no part of the text.\n"
}

// checkSetUp refuses a project where the program would work on with no team tools, deaf to steers.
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
