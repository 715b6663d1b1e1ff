package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/teamboard/teamboard/internal/agent/session"
)

// profileFile is an [agents.NAME] table as it is written.
type profileFile struct {
	Base        string            `toml:"base"`
	Command     []string          `toml:"command"`
	Args        []string          `toml:"args"`
	Protocol    string            `toml:"protocol"`
	Permissions string            `toml:"permissions"`
	SilentAfter *float64          `toml:"silent_after"`
	Dir         string            `toml:"dir"`
	Env         map[string]string `toml:"env"`
}

func (f profileFile) profile(name, folder string) (Profile, error) {
	if name == "" {
		return Profile{}, errors.New("it needs a name, as in [agents.NAME]")
	}
	profile, err := f.startingPoint(name)
	if err != nil {
		return Profile{}, err
	}
	if f.Command != nil {
		profile.Harness = "" // it may get its tools some other way
		profile.Command = slices.Clone(f.Command)
		if strings.ContainsRune(f.Command[0], '/') {
			profile.Command[0] = resolve(folder, f.Command[0])
		}
	}
	profile.Command = append(profile.Command, f.Args...)
	profile.Dir = resolve(folder, f.Dir)

	for _, variable := range slices.Sorted(maps.Keys(f.Env)) {
		if variable == "" || strings.ContainsRune(variable, '=') || strings.HasPrefix(variable, ownVariables) {
			const rule = "a name has no =, and the runner itself sets those that start with " + ownVariables
			return Profile{}, fmt.Errorf("env cannot set %q: %s", variable, rule)
		}
		profile.Env = append(profile.Env, variable+"="+f.Env[variable])
	}

	if !profile.Live() && (f.Permissions != "" || f.SilentAfter != nil) {
		return Profile{}, errors.New("permissions and silent_after are for a live session, " +
			`and with command or args an agent has one only if you add protocol = "claude", "codex" or "acp"`)
	}
	profile.Permissions, err = ParsePermissions(f.Permissions)
	if err != nil {
		return Profile{}, err
	}
	profile.SilentAfter, err = duration("silent_after", f.SilentAfter, minPatience, maxPatience)
	return profile, err
}

// startingPoint returns the built-in profile that the table changes, or else a bare one, with the table's protocol.
func (f profileFile) startingPoint(name string) (Profile, error) {
	builtIns := builtInProfiles()
	base := profileKey(cmp.Or(f.Base, name))
	live, builtIn := builtIns[base]
	switch {
	case f.Base != "" && !builtIn:
		return Profile{}, fmt.Errorf("base is %q, but must be one of %s", f.Base, names(builtIns))
	case f.Command == nil && !builtIn:
		return Profile{}, fmt.Errorf(`it needs command = ["program", "argument"], or a base from %s`, names(builtIns))
	case f.Command != nil && (len(f.Command) == 0 || strings.TrimSpace(f.Command[0]) == ""):
		return Profile{}, errors.New("command must start with a program")
	}

	protocol := session.Protocol(profileKey(f.Protocol))
	switch protocol {
	case "":
		// Such arguments were written for the program's text mode, and may mean nothing to a live session.
		if f.Command != nil || f.Args != nil {
			return textProfile(base), nil
		}
		return live, nil
	case Text:
		return textProfile(base), nil
	case session.Claude, session.Codex, session.ACP:
	default:
		return Profile{}, fmt.Errorf("protocol is %q, but must be claude, codex, acp or text", f.Protocol)
	}

	if protocol == live.Protocol {
		return live, nil
	}
	if f.Command == nil {
		const format = "%s speaks the protocol %q, not %q: use that, or give a command"
		return Profile{}, fmt.Errorf(format, base, live.Protocol, protocol)
	}
	// A known program needs its own settings, whatever its profile is called.
	if known := builtIns[filepath.Base(f.Command[0])]; known.Protocol == protocol {
		return known, nil
	}
	return Profile{Protocol: protocol}, nil
}
