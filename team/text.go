package team

import (
	"strings"

	"github.com/teamboard/teamboard/api/wire"
	"github.com/teamboard/teamboard/internal/fault"
	"github.com/teamboard/teamboard/internal/prose"
)

// maxLabel is the limit in bytes of a message's type, a member's agent and a token's label.
const maxLabel = 256

// CheckLabel refuses what is not one line of at most the given bytes.
func CheckLabel(argument, label string, most int) error {
	if len(label) > most || strings.ContainsFunc(label, prose.IsControl) {
		return fault.Invalid("%s must be one line of at most %d bytes.", argument, most)
	}
	return nil
}

// CheckText refuses text over wire.MaxText.
func CheckText(argument, text string) error {
	if len(text) > wire.MaxText {
		const format = "%s is %d bytes; the limit is 64 KiB. Put long text on the blackboard and name its key."
		return fault.New(fault.TooLarge, format, argument, len(text)).With("limit", wire.MaxText)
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
