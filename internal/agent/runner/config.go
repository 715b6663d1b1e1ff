package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Config is all that a runner may start, and how.
type Config struct {
	MaxAgents int           // how many run at once
	Dir       string        // the project that agents work in
	LogDir    string        // holds a folder for each team
	Lease     time.Duration // how long a member stays this runner's without a renewal
	Profiles  map[string]Profile
	Workplace OpenWorkplace // nil means that members share Dir and claim their own tasks
}

const (
	minLease = 2 * time.Second
	maxLease = time.Hour
)

// DefaultConfig is the configuration of a runner that has no file.
func DefaultConfig(dataDir string) Config {
	return Config{
		MaxAgents: 4,
		Dir:       ".",
		LogDir:    filepath.Join(dataDir, "logs"),
		Lease:     time.Minute,
		Profiles:  builtInProfiles(),
	}
}

type configFile struct {
	MaxAgents *int                   `toml:"max_agents"`
	Dir       string                 `toml:"dir"`
	LogDir    string                 `toml:"log_dir"`
	Lease     *float64               `toml:"lease"`
	Agents    map[string]profileFile `toml:"agents"`
}

type profileFile struct {
	Base    string            `toml:"base"`
	Command []string          `toml:"command"`
	Args    []string          `toml:"args"`
	Dir     string            `toml:"dir"`
	Env     map[string]string `toml:"env"`
}

// examples show a user who got a setting's type wrong how to write it.
var examples = map[string]string{
	"max_agents": `max_agents = 4`,
	"dir":        `dir = "~/project"`,
	"log_dir":    `log_dir = "~/logs"`,
	"lease":      `lease = 60 (seconds)`,
	"agents":     `[agents.NAME]`,
	"base":       `base = "claude"`,
	"command":    `command = ["program", "argument"] (a list, because no shell splits it)`,
	"args":       `args = ["--flag", "value"] (a list, because no shell splits it)`,
	"env":        `env = { NAME = "value" }`,
}

// Load lays a TOML file over the configuration. Paths in it start at the file's folder.
func (c *Config) Load(path string) error {
	saved, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), saved)
	if err != nil {
		return fmt.Errorf("%s is not text: save it as UTF-8", path)
	}
	var file configFile
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file); err != nil {
		return fmt.Errorf("%s: %s", path, explainTOML(err, text))
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err := c.apply(file, folder); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func explainTOML(err error, text []byte) string {
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err.Error()
	}
	line, column := bad.Position()
	key := strings.Join(bad.Key(), ".")
	if _, unknown := errors.AsType[*toml.StrictMissingError](err); unknown {
		return fmt.Sprintf("line %d: there is no setting %q. The top of the file takes max_agents, dir, log_dir and lease; "+
			"an [agents.NAME] table takes command, base, args, dir and env", line, key)
	}
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	if strings.HasPrefix(cause, "cannot ") {
		for _, part := range slices.Backward(bad.Key()) {
			if example := examples[part]; example != "" {
				return fmt.Sprintf("line %d: %s has the wrong type. Write it like %s", line, key, example)
			}
		}
	}
	// The parser names only the first byte of a no-break space or a curly quote.
	if lines := bytes.Split(text, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			cause = fmt.Sprintf("%#U cannot stand here: use plain spaces, and put such text in straight quotes", r)
		}
	}
	return fmt.Sprintf("line %d: %s", line, cause)
}

func (c *Config) apply(file configFile, folder string) error {
	if file.MaxAgents != nil {
		if c.MaxAgents = *file.MaxAgents; c.MaxAgents < 1 {
			return errors.New("max_agents must be 1 or more")
		}
	}
	if seconds := file.Lease; seconds != nil {
		if inRange := *seconds >= minLease.Seconds() && *seconds <= maxLease.Seconds(); !inRange {
			return fmt.Errorf("lease must be from %.0f to %.0f seconds", minLease.Seconds(), maxLease.Seconds())
		}
		c.Lease = time.Duration(*seconds * float64(time.Second))
	}
	c.Dir = cmp.Or(resolve(folder, file.Dir), c.Dir)
	c.LogDir = cmp.Or(resolve(folder, file.LogDir), c.LogDir)

	written := map[string]string{}
	for name, entry := range file.Agents {
		key := profileKey(name)
		if other, twice := written[key]; twice {
			return fmt.Errorf("the agents %q and %q have one name, since case is ignored: rename one", min(name, other), max(name, other))
		}
		written[key] = name
		profile, err := entry.profile(key, folder)
		if err != nil {
			return fmt.Errorf("agent %q: %w", name, err)
		}
		c.Profiles[key] = profile
	}
	return nil
}

func (f profileFile) profile(name, folder string) (Profile, error) {
	profile, builtIn := builtInProfiles()[profileKey(cmp.Or(f.Base, name))]
	switch {
	case name == "":
		return Profile{}, errors.New("it needs a name, as in [agents.NAME]")
	case f.Base != "" && !builtIn:
		return Profile{}, fmt.Errorf("base is %q, but must be one of %s", f.Base, names(builtInProfiles()))
	case f.Command != nil:
		if len(f.Command) == 0 || strings.TrimSpace(f.Command[0]) == "" {
			return Profile{}, errors.New("command must start with a program")
		}
		profile.Command, profile.Harness = f.Command, "" // it may get its tools some other way
		if strings.ContainsRune(f.Command[0], '/') {
			profile.Command[0] = resolve(folder, f.Command[0])
		}
	case !builtIn:
		return Profile{}, fmt.Errorf(`it needs command = ["program", "argument"], or a base from %s`, names(builtInProfiles()))
	}
	profile.Command = append(profile.Command, f.Args...)
	profile.Dir = resolve(folder, f.Dir)
	for variable, value := range f.Env {
		if variable == "" || strings.ContainsRune(variable, '=') || strings.HasPrefix(variable, ownVariables) {
			return Profile{}, fmt.Errorf("env cannot set %q: a name has no =, and the runner itself sets those that start with %s", variable, ownVariables)
		}
		profile.Env = append(profile.Env, variable+"="+value)
	}
	return profile, nil
}

// resolve makes a path from the file absolute. It leaves "" as it is.
func resolve(folder, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}
