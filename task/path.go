package task

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/team"
)

// CleanPaths gives each path its one spelling, and drops repeats.
func CleanPaths(paths []string) ([]string, error) {
	if err := checkLinks("paths", len(paths)); err != nil {
		return nil, err
	}
	clean := []string{}
	seen := map[string]bool{}
	parts, bytes := 0, 0
	for _, given := range paths {
		p, err := cleanPath(given)
		if err != nil {
			return nil, err
		}
		// Each folder above a path costs a look-up.
		parts += strings.Count(p, "/") + 1
		if parts > wire.MaxPathParts {
			const tooDeep = "The paths of one call have at most %d file and folder names in all. Split the call."
			return nil, fault.New(fault.TooMany, tooDeep, wire.MaxPathParts)
		}
		bytes += len(p)
		if bytes > wire.MaxPathBytes {
			return nil, fault.New(fault.TooLarge, "The paths of one call have at most 256 KiB in all. Split the call.").
				With("limit", wire.MaxPathBytes)
		}
		if key := pathKey(p); !seen[key] {
			seen[key] = true
			clean = append(clean, p)
		}
	}
	return clean, nil
}

func cleanPath(p string) (string, error) {
	// Normalising can make a path longer, so it comes before the check.
	p = norm.NFC.String(strings.TrimSpace(p))
	if p == "" {
		return "", fault.Invalid(`A path cannot be empty. The whole project is ".".`)
	}
	if err := team.CheckLabel("A path", p, wire.MaxPath); err != nil {
		return "", err
	}
	// Cleaning can bring any name to an end of the path, where spaces do not count.
	names := strings.Split(strings.ReplaceAll(p, `\`, "/"), "/")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return path.Clean(strings.Join(names, "/")), nil
}

// pathKey is what clean paths are compared by. Letter case does not count, since many file systems ignore it.
// Letters fold one for one, as they do there, and none grows so much that the key could not be indexed.
func pathKey(p string) string {
	if isASCII(p) {
		return strings.ToLower(p)
	}
	return strings.Map(func(r rune) rune {
		if folded := unicode.ToLower(unicode.ToUpper(r)); utf8.RuneLen(folded) <= utf8.RuneLen(r) {
			return folded
		}
		return r
	}, p)
}

func isASCII(p string) bool { return utf8.RuneCountInString(p) == len(p) }

// storedKeys returns the keys under which a clean path may be stored: format 1's rows have only their ASCII folded.
func storedKeys(p string) []string {
	if isASCII(p) {
		return []string{pathKey(p)}
	}
	old := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, p)
	return slices.Compact([]string{pathKey(p), old})
}

// tails returns the relative paths that an absolute one ends in.
func tails(absolute string) []string {
	var all []string
	for i := range len(absolute) - 1 {
		if absolute[i] == '/' {
			all = append(all, absolute[i+1:])
		}
	}
	return all
}

// Covers reports whether one clean path is another, or a folder above it.
func Covers(folder, p string) bool {
	folder = pathKey(folder)
	p = pathKey(p)
	if folder == "." {
		return !path.IsAbs(p) && !strings.HasPrefix(p+"/", "../")
	}
	return strings.HasPrefix(p+"/", strings.TrimSuffix(folder, "/")+"/")
}
