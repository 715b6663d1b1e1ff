package team

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// Names with a meaning of their own.
const (
	User     = "user"
	System   = "system"
	Nobody   = "nobody"
	Everyone = "*"
	Lead     = "lead"
)

const (
	maxName = 64 // characters
	// MaxText is the limit in bytes of a message, prompt, note or description.
	MaxText = 64 << 10
)

// tidy is a name as it is stored and shown.
func tidy(name string) string {
	leads := func(r rune) bool { return r == '@' || r == '＠' || unicode.IsSpace(r) } // the wide one is what Japanese and Chinese keyboards type
	return norm.NFC.String(strings.TrimSpace(strings.TrimLeftFunc(name, leads)))
}

// Fold is equal for two spellings of one name.
func Fold(name string) string {
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(tidy(name))))
}

// checkName returns the name of a new team or member, tidied.
func checkName(kind, name string) (string, error) {
	name = tidy(name)
	switch {
	case name == "":
		return "", fault.Invalid("A %s needs a name.", kind)
	case utf8.RuneCountInString(name) > maxName:
		return "", fault.Invalid("A %s's name is at most %d characters. Shorten it.", kind, maxName)
	case strings.ContainsFunc(name, prose.IsControl) || strings.Contains(name, "/") || name == "." || name == "..":
		return "", fault.Invalid("The name %q will not do: a name has no / and no control character, and is not . or ..", name)
	case slices.Contains([]string{User, System, Nobody, Everyone}, Fold(name)):
		return "", fault.Invalid("The name %q is reserved. Choose another.", name)
	}
	return name, nil
}

// CheckLabel refuses what is not one line of at most the given bytes.
func CheckLabel(argument, label string, most int) error {
	if len(label) > most || strings.ContainsFunc(label, prose.IsControl) {
		return fault.Invalid("%s must be one line of at most %d bytes.", argument, most)
	}
	return nil
}

// CheckText refuses text over MaxText.
func CheckText(argument, text string) error {
	if len(text) > MaxText {
		return fault.New(fault.TooLarge, "%s is %d bytes; the limit is 64 KiB. Put long text on the blackboard and name its key.", argument, len(text)).
			With("limit", MaxText)
	}
	return nil
}

// Lines undoes strings.Join(list, "\n").
func Lines(joined string) []string {
	if joined == "" {
		return []string{}
	}
	return strings.Split(joined, "\n")
}
