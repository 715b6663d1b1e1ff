package task

import (
	"path"
	"slices"
	"strings"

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
	for _, given := range paths {
		p, err := cleanPath(given)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(clean, p) {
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

// Covers reports whether one clean path is another, or a folder above it.
func Covers(folder, p string) bool {
	if folder == "." {
		return !path.IsAbs(p) && !strings.HasPrefix(p+"/", "../")
	}
	return strings.HasPrefix(p+"/", strings.TrimSuffix(folder, "/")+"/")
}
