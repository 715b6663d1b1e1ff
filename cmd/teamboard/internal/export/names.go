package export

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/lazy"
)

const (
	// In bytes. They leave room for a number, within what any file system takes.
	longestName = 120
	deepest     = 12
)

// fileNames gives each key a relative path of its own, that stays inside its
// folder and is distinct even where case and Unicode form are ignored.
func fileNames(keys []string) map[string]string {
	folders := map[string]string{"": "."} // by the start of a key, up to and with a slash
	taken := map[string]int{}
	claim := func(folder, segment string) string {
		name := safeName(segment)
		// Escaping keeps ~ out of every name, so a numbered one is never taken.
		folded := folder + "/" + norm.NFD.String(cases.Fold().String(norm.NFD.String(name)))
		if taken[folded]++; taken[folded] > 1 {
			name = fmt.Sprintf("%s~%d%s", strings.TrimSuffix(name, path.Ext(name)), taken[folded], path.Ext(name))
		}
		return path.Join(folder, name)
	}
	// Folders get the plain names, so that of a and a/b only a is numbered.
	for _, key := range keys {
		segments, start := strings.SplitAfterN(key, "/", deepest), ""
		for _, segment := range segments[:len(segments)-1] {
			if folders[start+segment] == "" {
				folders[start+segment] = claim(folders[start], strings.TrimSuffix(segment, "/"))
			}
			start += segment
		}
	}
	names := map[string]string{}
	for _, key := range keys {
		segments := strings.SplitAfterN(key, "/", deepest)
		last := segments[len(segments)-1]
		names[key] = claim(folders[strings.TrimSuffix(key, last)], last)
	}
	return names
}

var windowsDevice = lazy.Regexp(`(?i)^(con(in\$|out\$)?|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\.|$)`)

// safeName percent-encodes what a file system or a shell would misread. That
// includes a leading dot, so that no key can plant a .git folder or hide.
func safeName(segment string) string {
	if segment == "" {
		return "%"
	}
	var name strings.Builder
	for at, r := range segment {
		part := string(r)
		if strings.ContainsRune(`/\<>:"|?*%~`, r) || !unicode.IsPrint(r) ||
			at == 0 && (r == '.' || r == '-' || windowsDevice().MatchString(segment)) {
			part = fmt.Sprintf("% X", part)
			part = "%" + strings.ReplaceAll(part, " ", "%")
		}
		if name.Len()+len(part) > longestName {
			break
		}
		name.WriteString(part)
	}
	safe := name.String()
	if last := safe[len(safe)-1]; last == '.' || last == ' ' {
		return fmt.Sprintf("%s%%%X", safe[:len(safe)-1], last)
	}
	return safe
}
