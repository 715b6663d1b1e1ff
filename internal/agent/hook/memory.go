package hook

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// memory is what the hook knows of one agent from one event to the next.
type memory struct {
	// Whom the agent acts for under a harness token.
	Team string `json:"team,omitempty"`
	As   string `json:"as,omitempty"`
	Lead bool   `json:"lead,omitempty"`

	Idled      bool     `json:"idled,omitempty"`       // the hook has marked the member idle
	ExtraTurns int      `json:"extra_turns,omitempty"` // that the hook has asked for in a row
	Reminded   []string `json:"reminded,omitempty"`    // tasks
	Summary    string   `json:"summary,omitempty"`     // a digest of the last summary of compacted history
	Compacted  bool     `json:"compacted,omitempty"`   // a briefing is due

	path  string
	saved []byte
}

const forgetAfter = 30 * 24 * time.Hour

func digest(parts ...string) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// recall gives an empty memory for an agent that is new, and for a file that is lost or damaged.
func recall(token string, e *Event) *memory {
	m := &memory{saved: []byte("{}")}
	dir, err := os.UserCacheDir()
	if err != nil {
		return m
	}
	m.path = filepath.Join(dir, "teamboard", "sessions", digest(token, e.Session, e.Subagent)+".json")
	if saved, err := os.ReadFile(m.path); err == nil && json.Unmarshal(saved, m) == nil {
		m.saved = saved
	}
	return m
}

// save renames into place, because parallel tools run their hooks at once.
func (m *memory) save() error {
	content, err := json.Marshal(m)
	if err != nil || bytes.Equal(content, m.saved) {
		return err
	}
	if m.path == "" {
		return errors.New("there is no cache folder to keep the session's state in: set HOME")
	}
	if err := os.MkdirAll(filepath.Dir(m.path), 0o700); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d", m.path, os.Getpid())
	if err := os.WriteFile(temp, content, 0o600); err != nil {
		return err
	}
	m.saved = content
	return os.Rename(temp, m.path)
}

// forgetOldSessions is housekeeping, so it ignores what fails.
func (m *memory) forgetOldSessions() {
	if m.path == "" {
		return
	}
	dir := filepath.Dir(m.path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > forgetAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
