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
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/agent/session"
)

// Text is the protocol of a program that reads one prompt on standard input, works and exits.
const Text session.Protocol = "text"

// Permissions says who answers when a live agent asks whether it may use a tool.
type Permissions string

// The ways to answer.
const (
	Ask   Permissions = "ask" // the user
	Allow Permissions = "allow"
	Deny  Permissions = "deny"
)

// ParsePermissions reads the setting as a user wrote it. It leaves "" as it is.
func ParsePermissions(written string) (Permissions, error) {
	switch permissions := Permissions(profileKey(written)); permissions {
	case "", Ask, Allow, Deny:
		return permissions, nil
	}
	return "", fmt.Errorf("permissions is %q, but must be ask, allow or deny", written)
}

// Profile says how to start one kind of agent. Nothing that comes from the
// server is ever added to Command: prompts go to standard input.
type Profile struct {
	Protocol session.Protocol
	Command  []string
	Env      []string // NAME=value
	Dir      string   // empty means the runner's project

	// These are for a live session.
	Program     string        // the built-in program that Command runs, if it is one
	Permissions Permissions   // empty means the runner's
	SilentAfter time.Duration // zero means the runner's

	// These are for a text agent.
	Harness       string // the argument of `teamboard setup` that the project needs, if any
	AttachesFiles bool   // it sends its model any file that the prompt names as @path
}

// Live reports whether the runner holds a conversation with the program.
func (p Profile) Live() bool { return p.Protocol != Text }

func builtInProfiles() map[string]Profile {
	profiles := map[string]Profile{}
	for _, program := range session.Programs() {
		profiles[program.Name] = Profile{Protocol: program.Protocol, Command: program.Command, Program: program.Name}
	}
	return profiles
}

func profileKey(agent string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimSpace(agent)))
}

func names(profiles map[string]Profile) string {
	return strings.Join(slices.Sorted(maps.Keys(profiles)), ", ")
}

// profile returns an agent's profile, with the runner's settings in place of those that it leaves out.
func (c *Config) profile(agent string) (Profile, error) {
	profile, ok := c.Profiles[profileKey(agent)]
	if !ok {
		const fix = "add the member again with one of those"
		return Profile{}, fmt.Errorf("the runner has no agent %q, only %s: %s", agent, names(c.Profiles), fix)
	}
	dir, err := filepath.Abs(cmp.Or(profile.Dir, c.Dir))
	profile.Dir = dir
	profile.Permissions = cmp.Or(profile.Permissions, c.Permissions)
	profile.SilentAfter = cmp.Or(profile.SilentAfter, c.SilentAfter)
	return profile, err
}

// Ready returns an agent's profile, with its program and folder found, or says
// what a person must do before this machine can start it.
func (c *Config) Ready(agent string) (Profile, error) {
	profile, err := c.profile(agent)
	if err != nil {
		return profile, err
	}
	if info, err := os.Stat(profile.Dir); err != nil || !info.IsDir() {
		return profile, fmt.Errorf("there is no folder %s: make it, or change the runner's dir", profile.Dir)
	}
	program, err := exec.LookPath(profile.Command[0])
	if err != nil {
		const fix = "install it, or give its path in the runner's file"
		return profile, fmt.Errorf("the runner finds no program %q that it may run: %s", profile.Command[0], fix)
	}
	profile.Command = append([]string{program}, profile.Command[1:]...)
	if profile.Harness != "" {
		return profile, checkSetUp(profile.Harness, profile.Dir)
	}
	return profile, nil
}
