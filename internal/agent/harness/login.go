package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/agent/repopath"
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

// SameTeam reports whether both are of one team, or both harness tokens of one server.
func (l Login) SameTeam(other Login) bool { return l.URL == other.URL && SameName(l.Team, other.Team) }

// Logins are a harness's logins in one project, the latest first.
type Logins []Login

type loginFile struct {
	Project string `json:"project"`
	Logins  Logins `json:"logins"`
}

// For returns the login of the member named as, or else the harness token, which can act for
// any member. With no name, and failing those, it is the latest.
func (all Logins) For(as string) (Login, bool) {
	if len(all) == 0 {
		return Login{}, false
	}
	if as == "" {
		return all[0], true
	}
	for _, member := range []string{as, ""} {
		if i := slices.IndexFunc(all, func(l Login) bool { return SameName(l.Member, member) }); i >= 0 {
			return all[i], true
		}
	}
	return all[0], true
}

// Picks reports whether naming a login's member leads to that login.
func (all Logins) Picks(login Login) bool {
	picked, _ := all.For(login.Member)
	return picked == login
}

// With puts a login first, in place of any other for that member. One of another team stays, for a session that uses it.
func (all Logins) With(login Login) Logins {
	replaced := func(l Login) bool { return l.SameTeam(login) && SameName(l.Member, login.Member) }
	return append(Logins{login}, slices.DeleteFunc(slices.Clone(all), replaced)...)
}

// SameName compares team or member names as people and models vary them.
func SameName(a, b string) bool { return strings.EqualFold(PlainName(a), PlainName(b)) }

// PlainName returns a team's or member's name without what people and models vary.
func PlainName(name string) string {
	return strings.ToLower(norm.NFC.String(strings.TrimPrefix(strings.TrimSpace(name), "@")))
}

// userFile is where something about a project's file or folder is kept: with the user's settings, never in the project.
func userFile(folder, kind, about string) (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(repopath.Resolve(about)))
	return filepath.Join(dir, "teamboard", folder, fmt.Sprintf("%s-%x.json", kind, sum[:8])), nil
}

// savePrivate writes a value as JSON that only the user can read, and that git ignores:
// many keep their settings in a repository.
func savePrivate(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(filepath.Dir(path), ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return err
	}
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, append(content, '\n'), 0o600)
}

func (h *Harness) readLogins(path string) (loginFile, error) {
	var saved loginFile
	content, err := readIfThere(path)
	if content == nil {
		return saved, err
	}
	if err := json.Unmarshal(content, &saved); err != nil {
		return saved, fmt.Errorf("%s is damaged: delete it and run `teamboard setup %s` again", path, h.Name)
	}
	return saved, nil
}

// loginPath returns the file of a project's logins. Its name is a digest of the folder's path as that was typed, and a
// file system may ignore letter case. So if there is no such file, it looks for one that is about the same folder.
func (h *Harness) loginPath(project string) (string, error) {
	path, err := userFile("logins", h.Name, project)
	if err != nil || exists(path) {
		return path, err
	}
	for other, saved := range h.allLogins() {
		if repopath.Same(saved.Project, project) {
			return other, nil
		}
	}
	return path, nil
}

// allLogins returns the files of every project that can be read, by their path.
func (h *Harness) allLogins() map[string]loginFile {
	example, err := userFile("logins", h.Name, ".")
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Dir(example))
	all := map[string]loginFile{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), h.Name+"-") {
			continue
		}
		path := filepath.Join(filepath.Dir(example), entry.Name())
		if saved, err := h.readLogins(path); err == nil {
			all[path] = saved
		}
	}
	return all
}

// Logins returns those saved for exactly this project.
func (h *Harness) Logins(project string) (Logins, error) {
	path, err := h.loginPath(project)
	if err != nil {
		return nil, nil //nolint:nilerr // a user with no home has saved nothing
	}
	saved, err := h.readLogins(path)
	return saved.Logins, err
}

// NearestLogins returns those of the project that dir is in. A login serves every worktree of its repository.
func (h *Harness) NearestLogins(dir string) (Logins, error) {
	here := repopath.At(dir)
	for folder := range repopath.Upward(repopath.Resolve(dir)) {
		logins, err := h.Logins(folder)
		if err != nil || len(logins) > 0 {
			return logins, err
		}
		if folder != here.Top() {
			continue
		}
		if logins := h.inOtherWorktrees(here, here.Name(dir)); len(logins) > 0 {
			return logins, nil
		}
	}
	return nil, nil
}

// inOtherWorktrees returns the logins of the nearest folder at or above the one of this name, in any worktree.
// The first checkout's are preferred.
func (h *Harness) inOtherWorktrees(here repopath.Project, name string) Logins {
	var files []loginFile
	for _, saved := range h.allLogins() {
		files = append(files, saved)
	}
	slices.SortFunc(files, func(a, b loginFile) int { return strings.Compare(a.Project, b.Project) })
	for folder := range repopath.Upward(name) {
		if logins, _ := h.Logins(filepath.Join(here.Main(), folder)); len(logins) > 0 {
			return logins
		}
		for _, saved := range files {
			if exists(saved.Project) && strings.EqualFold(here.Name(saved.Project), filepath.ToSlash(folder)) {
				return saved.Logins
			}
		}
	}
	return nil
}

// SaveLogins replaces a project's logins.
func (h *Harness) SaveLogins(project string, logins Logins) error {
	path, err := h.loginPath(project)
	if err != nil {
		return err
	}
	if len(logins) == 0 {
		return os.Remove(path)
	}
	return savePrivate(path, loginFile{Project: project, Logins: logins})
}
