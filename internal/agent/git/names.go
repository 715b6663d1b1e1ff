package git

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

	"github.com/teamboard/teamboard/internal/lazy"
)

const (
	heads = "refs/heads/"

	// Git cannot have both a branch and branches below it, so tasks have a folder of their own.
	teamBranches = "teamboard"
	taskBranches = "teamboard-tasks"

	// longestPart leaves room in a file's name, which has at most 255 bytes.
	longestPart = 200
)

// unfit matches what git refuses in one part of a branch's name.
var unfit = lazy.Regexp(`[\x00-\x20\x7f~^:?*\[\\/]|\.\.|@\{|^\.|\.$|\.lock$`)

// part turns a name into one part of a branch's name or a path. Different names give different parts.
func part(name string) string {
	fit := unfit().ReplaceAllString(name, "-")
	if len(fit) > longestPart {
		fit = strings.ToValidUTF8(fit[:longestPart], "")
	}
	if fit == name {
		return name
	}
	return fit + "-" + digest(name)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:3])
}

// Branch names the branch that a team's work gathers on.
func Branch(team string) string {
	return teamBranches + "/" + part(team)
}

// Identity is the environment in which git commits as a member, whether or not the user has set user.name.
func Identity(member string) []string {
	name := member
	if !strings.ContainsFunc(name, unicode.IsLetter) { // git refuses a name that is all punctuation
		name = "member " + name
	}
	email := part(member) + "@teamboard.invalid"
	return []string{
		"GIT_AUTHOR_NAME=" + name,
		"GIT_AUTHOR_EMAIL=" + email,
		"GIT_COMMITTER_NAME=" + name,
		"GIT_COMMITTER_EMAIL=" + email,
	}
}
