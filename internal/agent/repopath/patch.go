package repopath

import (
	"path/filepath"
	"strings"

	"github.com/teamboard/teamboard/internal/lazy"
)

var (
	patchedFile = lazy.Regexp(`(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.+)$`)
	// The folder is in single quotes, in double quotes or bare.
	changeOfFolder = lazy.Regexp(`(?:^|[\s;&(])cd\s+(?:--\s+)?(?:'([^']*)'|"([^"]*)"|((?:\\.|[^\s;&|])+))`)
	escaped        = lazy.Regexp(`\\(.)`)
)

// Patched returns the files that a patch for apply_patch changes. The text is the patch, or a shell command that holds
// it, such as `cd src && apply_patch <<END`. A relative path starts from the folder that the command starts in.
func Patched(text string) []string {
	command, _, _ := strings.Cut(text, "*** Begin Patch")
	folder := ""
	for _, match := range changeOfFolder().FindAllStringSubmatch(command, -1) {
		folder = Under(folder, match[1]+match[2]+escaped().ReplaceAllString(match[3], "$1"))
	}
	var files []string
	for _, match := range patchedFile().FindAllStringSubmatch(text, -1) {
		if file := strings.TrimSpace(match[1]); file != "" {
			files = append(files, Under(folder, file))
		}
	}
	return files
}

// Under returns where a path leads when it is used in folder.
func Under(folder, path string) string {
	if folder == "" || filepath.IsAbs(path) {
		return path
	}
	return folder + string(filepath.Separator) + path
}
