package runner

import (
	"path/filepath"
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
	Worktrees    string // the folder for them; empty unless the file names one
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
