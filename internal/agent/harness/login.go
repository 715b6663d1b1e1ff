package harness

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Login is a token that setup has saved for one harness in one project.
type Login struct {
	URL     string `json:"url"`
	Token   string `json:"token"`
	TokenID string `json:"token_id,omitempty"` // set if setup made the token
	Team    string `json:"team,omitempty"`     // both empty for a harness token
	Member  string `json:"member,omitempty"`
}

// MayActAs is false for a name that is surely another member's. Only the server knows who "lead" is.
func (l Login) MayActAs(name string) bool {
	return name == "" || l.Member == "" || SameName(name, l.Member) || SameName(name, "lead")
}

// Logins are a harness's logins in one project, the latest first.
type Logins []Login

type loginFile struct {
	Project string `json:"project"` // for whoever looks through the folder
	Logins  Logins `json:"logins"`
}

// For returns the login of the member named as, or else the harness token, which can act for
// any member. With no name, and failing those, it is the latest.
func (all Logins) For(as string) (Login, bool) {
	if len(all) == 0 {
		return Login{}, false
	}
	for _, member := range []string{as, ""} {
		if i := slices.IndexFunc(all, func(l Login) bool { return SameName(l.Member, member) }); i >= 0 && as != "" {
			return all[i], true
		}
	}
	return all[0], true
}

// With puts a login first, in place of any other for that member.
func (all Logins) With(login Login) Logins {
	others := slices.DeleteFunc(slices.Clone(all), func(l Login) bool { return SameName(l.Member, login.Member) })
	return append(Logins{login}, others...)
}

// SameName compares team or member names as people and models vary them.
func SameName(a, b string) bool {
	plain := func(name string) string { return norm.NFC.String(strings.TrimPrefix(strings.TrimSpace(name), "@")) }
	return strings.EqualFold(plain(a), plain(b))
}

// LoginPath is where a project's logins are kept: with the user's settings, never in the project.
func (h *Harness) LoginPath(project string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(realPath(project)))
	return filepath.Join(dir, "teamboard", "logins", fmt.Sprintf("%s-%x.json", h.Name, sum[:8])), nil
}

// Logins returns those saved for exactly this project.
func (h *Harness) Logins(project string) (Logins, error) {
	path, err := h.LoginPath(project)
	if err != nil {
		return nil, nil //nolint:nilerr // a user with no home has saved nothing
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var saved loginFile
	if err := json.Unmarshal(content, &saved); err != nil {
		return nil, fmt.Errorf("%s is damaged: delete it and run `teamboard setup %s` again", path, h.Name)
	}
	return saved.Logins, nil
}

// NearestLogins returns those of the project that dir is in.
func (h *Harness) NearestLogins(dir string) (Logins, error) {
	for project := range upFrom(realPath(dir)) {
		if logins, err := h.Logins(project); err != nil || len(logins) > 0 {
			return logins, err
		}
	}
	return nil, nil
}

// SaveLogins replaces a project's logins.
func (h *Harness) SaveLogins(project string, logins Logins) error {
	path, err := h.LoginPath(project)
	if err != nil {
		return err
	}
	if len(logins) == 0 {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Many keep their settings in a repository.
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	content, err := json.MarshalIndent(loginFile{project, logins}, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(content, '\n'), 0o600)
}
