package team

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// reservedNames can be no team's and no member's.
var reservedNames = []string{wire.NameUser, wire.NameSystem, wire.NameNobody, wire.NameEveryone}

// specialNames are those that no new name may look like.
var specialNames = sync.OnceValue(func() *nameSet {
	set := newNameSet(reservedNames...)
	set.add(wire.NameLead)
	set.findAppearances() // Calls share this set, so they must have nothing to add to it.
	return set
})

// rightToLeftOverride makes "resu" read as "user".
const rightToLeftOverride = '\u202e'

// tidy is a name as it is stored and shown.
func tidy(name string) string {
	// The wide @ is what Japanese and Chinese keyboards type.
	isPrefix := func(r rune) bool { return r == '@' || r == '＠' || unicode.IsSpace(r) }
	return norm.NFC.String(strings.TrimSpace(strings.TrimLeftFunc(name, isPrefix)))
}

// Fold is equal for two spellings of one name. It is stored, so it must not change.
func Fold(name string) string {
	if isASCII(name) {
		return strings.ToLower(tidy(name))
	}
	return norm.NFKC.String(cases.Fold().String(norm.NFKC.String(tidy(name))))
}

// checkName returns the name of a new team or member, tidied.
func checkName(kind, name string) (string, error) {
	name = tidy(name)
	switch {
	case visible(name) == "":
		return "", fault.Invalid("A %s needs a name.", kind)
	case utf8.RuneCountInString(name) > wire.MaxName:
		return "", fault.Invalid("A %s's name is at most %d characters. Shorten it.", kind, wire.MaxName)
	case strings.ContainsFunc(name, prose.IsControl), strings.Contains(name, "/"), name == ".", name == "..":
		return "", fault.Invalid("The name %q will not do: a name has no / and no control character, and is not . or ..",
			name)
	case slices.Contains(reservedNames, Fold(name)):
		return "", fault.Invalid("The name %q is reserved. Choose another.", name)
	case strings.ContainsRune(name, rightToLeftOverride):
		return "", fault.Invalid("The name %+q has a character that shows it backwards. Leave that out.", name)
	}
	reserved := specialNames().lookAlike(name)
	if reserved != "" {
		return "", fault.Invalid("The name %+q looks like %q, which is reserved. Choose another.", name, reserved)
	}
	return name, nil
}
