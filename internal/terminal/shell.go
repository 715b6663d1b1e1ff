package terminal

import (
	"strings"

	"github.com/teamboard/teamboard/internal/lazy"
)

var plainWord = lazy.Regexp(`^[\pL\pM\pN_./:=@%+,-]+$`)

// ShellWord makes any text one word for a shell, with quotes only if it needs them.
func ShellWord(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return SingleQuoted(text)
}

// SingleQuoted is ShellWord that always quotes.
func SingleQuoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
