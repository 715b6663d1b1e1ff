package runner

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// Config is all that a runner may start, and how.
type Config struct {
	MaxAgents   int           // how many work at once
	Dir         string        // the project that agents work in
	LogDir      string        // holds a folder for each team
	Lease       time.Duration // how long a member stays this runner's without a renewal
	Permissions Permissions   // for a live profile that names none
	SilentAfter time.Duration // likewise
	Profiles    map[string]Profile
	Git         *GitSettings  // nil unless the file has a [git] table
	Workplace   OpenWorkplace // nil means that members share Dir and claim their own tasks
}

// GitSettings are the file's [git] table. They are for whoever sets Config.Workplace.
type GitSettings struct {
	Check        []string
	Prepare      []string
	CheckTimeout time.Duration
	Worktrees    string // the folder for them
}

// DefaultCheckTimeout is how long a check may take unless the file says otherwise.
const DefaultCheckTimeout = 30 * time.Minute

// DefaultConfig is the configuration of a runner that has no file.
func DefaultConfig(dataDir string) Config {
	return Config{
		MaxAgents:   4,
		Dir:         ".",
		LogDir:      filepath.Join(dataDir, "logs"),
		Lease:       time.Minute,
		Permissions: Ask,
		SilentAfter: 30 * time.Minute,
		Profiles:    builtInProfiles(),
	}
}

// DefaultGitSettings are those of an empty [git] table.
func DefaultGitSettings(dataDir string) GitSettings {
	return GitSettings{CheckTimeout: DefaultCheckTimeout, Worktrees: filepath.Join(dataDir, "worktrees")}
}

// ReadConfig lays a file over the defaults. With no path that is runner.toml in the data folder, if it is there.
func ReadConfig(dataDir, path string) (Config, error) {
	config := DefaultConfig(dataDir)
	err := config.Load(cmp.Or(path, filepath.Join(dataDir, "runner.toml")))
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if config.Git != nil {
		config.Git.Worktrees = cmp.Or(config.Git.Worktrees, DefaultGitSettings(dataDir).Worktrees)
	}
	return config, err
}

// Has reports whether there is a profile for an agent.
func (c *Config) Has(agent string) bool {
	_, has := c.Profiles[profileKey(agent)]
	return has
}

// KeepOnly drops the profiles of all other agents.
func (c *Config) KeepOnly(agents []string) {
	maps.DeleteFunc(c.Profiles, func(key string, _ Profile) bool {
		return !slices.ContainsFunc(agents, func(agent string) bool { return profileKey(agent) == key })
	})
}
