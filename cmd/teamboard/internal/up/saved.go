package up

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Choices are the flags that a team keeps from one run to the next. The server keeps the others.
type Choices struct {
	Agents      []string `json:"agents"`
	Check       *string  `json:"check"` // nil leaves it to the runner's file, and "" turns it off
	Permissions string   `json:"permissions"`
	Config      string   `json:"config"` // absolute
	URL         string   `json:"url"`
	Notify      []string `json:"notify"` // nil leaves it to the environment, and an empty list turns it off
}

// over returns these choices, with the earlier ones in place of those that are left out.
func (c Choices) over(earlier Choices) Choices {
	if c.Agents == nil {
		c.Agents = earlier.Agents
	}
	if c.Notify == nil {
		c.Notify = earlier.Notify
	}
	c.Check = cmp.Or(c.Check, earlier.Check)
	c.Permissions = cmp.Or(c.Permissions, earlier.Permissions)
	c.Config = cmp.Or(c.Config, earlier.Config)
	c.URL = cmp.Or(c.URL, earlier.URL)
	return c
}

// saved is what `teamboard up` alone needs in order to go on. It is in the data folder, not in the
// repository, since it has the check's command and no agent may change that.
type saved struct {
	Team      string        `json:"team"`
	Goal      string        `json:"goal"`
	Subfolder string        `json:"subfolder"`
	Worked    time.Duration `json:"worked"`
	Started   time.Time     `json:"started"` // its latest run
	Choices

	folder string
}

func (s *saved) path() string {
	return filepath.Join(s.folder, fmt.Sprintf("%x.json", sha256.Sum256([]byte(s.Team))))
}

func (s *saved) write() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(s.path()+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(s.path()+".new", s.path())
}

// findSaved returns the team of a name, or with none the one that ran last. It returns nil if there is none.
func findSaved(folder, team string) (*saved, error) {
	var latest *saved
	entries, _ := os.ReadDir(folder) // there is no such folder before the first run
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		found := &saved{folder: folder}
		if err := json.Unmarshal(text, found); err != nil {
			return nil, fmt.Errorf("%s is damaged: delete it (%w)", path, err)
		}
		matches := team == "" || strings.EqualFold(found.Team, team)
		if matches && (latest == nil || found.Started.After(latest.Started)) {
			latest = found
		}
	}
	return latest, nil
}
