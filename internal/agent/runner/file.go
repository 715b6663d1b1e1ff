package runner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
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

const (
	minLease = 2 * time.Second
	maxLease = time.Hour

	minPatience = 100 * time.Millisecond
	maxPatience = 365 * 24 * time.Hour
)

// configFile is the runner's file as it is written.
type configFile struct {
	MaxAgents   *int                   `toml:"max_agents"`
	Dir         string                 `toml:"dir"`
	LogDir      string                 `toml:"log_dir"`
	Lease       *float64               `toml:"lease"`
	Permissions string                 `toml:"permissions"`
	SilentAfter *float64               `toml:"silent_after"`
	Agents      map[string]profileFile `toml:"agents"`
	Git         *gitFile               `toml:"git"`
}

type gitFile struct {
	Check        []string `toml:"check"`
	Prepare      []string `toml:"prepare"`
	CheckTimeout *float64 `toml:"check_timeout"`
	Worktrees    string   `toml:"worktrees"`
}

const knownSettings = "The top of the file takes max_agents, dir, log_dir, lease, permissions and silent_after; " +
	"an [agents.NAME] table takes command, base, args, protocol, permissions, silent_after, dir and env; " +
	"[git] takes check, check_timeout, prepare and worktrees"

// examples show a user who got a setting's type wrong how to write it.
var examples = map[string]string{
	"max_agents":    `max_agents = 4`,
	"dir":           `dir = "~/project"`,
	"log_dir":       `log_dir = "~/logs"`,
	"lease":         `lease = 60 (seconds)`,
	"permissions":   `permissions = "ask"`,
	"silent_after":  `silent_after = 1800 (seconds)`,
	"agents":        `[agents.NAME]`,
	"base":          `base = "claude"`,
	"protocol":      `protocol = "acp"`,
	"command":       `command = ["program", "argument"] (a list, because no shell splits it)`,
	"args":          `args = ["--flag", "value"] (a list, because no shell splits it)`,
	"env":           `env = { NAME = "value" }`,
	"git":           `[git]`,
	"check":         `check = ["make", "test"] (a list, because no shell splits it)`,
	"prepare":       `prepare = ["npm", "ci"] (a list, because no shell splits it)`,
	"worktrees":     `worktrees = "~/worktrees"`,
	"check_timeout": `check_timeout = 1800 (seconds)`,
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
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&file)
	if err != nil {
		return fmt.Errorf("%s: %s", path, explainTOML(err, text))
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	err = errors.Join(c.applyTop(file, folder), c.applyAgents(file.Agents, folder), c.applyGit(file.Git, folder))
	if err != nil {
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
		return fmt.Sprintf("line %d: there is no setting %q. %s", line, key, knownSettings)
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
	lines := bytes.Split(text, []byte("\n"))
	if line <= len(lines) && column <= len(lines[line-1]) {
		if r, size := utf8.DecodeRune(lines[line-1][column-1:]); size > 1 {
			cause = fmt.Sprintf("%#U cannot stand here: use plain spaces, and put such text in straight quotes", r)
		}
	}
	return fmt.Sprintf("line %d: %s", line, cause)
}

func (c *Config) applyTop(file configFile, folder string) error {
	if file.MaxAgents != nil {
		c.MaxAgents = *file.MaxAgents
	}
	if c.MaxAgents < 1 {
		return errors.New("max_agents must be 1 or more")
	}
	lease, err := duration("lease", file.Lease, minLease, maxLease)
	if err != nil {
		return err
	}
	silentAfter, err := duration("silent_after", file.SilentAfter, minPatience, maxPatience)
	if err != nil {
		return err
	}
	permissions, err := ParsePermissions(file.Permissions)
	if err != nil {
		return err
	}
	c.Lease = cmp.Or(lease, c.Lease)
	c.SilentAfter = cmp.Or(silentAfter, c.SilentAfter)
	c.Permissions = cmp.Or(permissions, c.Permissions)
	c.Dir = cmp.Or(resolve(folder, file.Dir), c.Dir)
	c.LogDir = cmp.Or(resolve(folder, file.LogDir), c.LogDir)
	return nil
}

func (c *Config) applyAgents(agents map[string]profileFile, folder string) error {
	written := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		key := profileKey(name)
		if other, twice := written[key]; twice {
			return fmt.Errorf("the agents %q and %q have one name, since case is ignored: rename one", other, name)
		}
		written[key] = name
		profile, err := agents[name].profile(key, folder)
		if err != nil {
			return fmt.Errorf("agent %q: %w", name, err)
		}
		c.Profiles[key] = profile
	}
	return nil
}

func (c *Config) applyGit(file *gitFile, folder string) error {
	if file == nil {
		return nil
	}
	timeout, err := duration("check_timeout", file.CheckTimeout, minPatience, maxPatience)
	if err != nil {
		return err
	}
	c.Git = &GitSettings{
		Check:        file.Check,
		Prepare:      file.Prepare,
		CheckTimeout: cmp.Or(timeout, DefaultCheckTimeout),
		Worktrees:    resolve(folder, file.Worktrees),
	}
	return nil
}

// duration reads a setting that is in seconds. It returns zero if the file has none.
func duration(setting string, seconds *float64, least, most time.Duration) (time.Duration, error) {
	if seconds == nil {
		return 0, nil
	}
	inRange := *seconds >= least.Seconds() && *seconds <= most.Seconds() // false for NaN
	if !inRange {
		return 0, fmt.Errorf("%s must be from %g to %.0f seconds", setting, least.Seconds(), most.Seconds())
	}
	return time.Duration(*seconds * float64(time.Second)), nil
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
