package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/teamboard/teamboard/api/wire"
)

// textOrStdin joins words into a text. With none, or just "-", it reads stdin.
func (p *person) textOrStdin(words []string) (string, error) {
	if len(words) > 1 || len(words) == 1 && words[0] != "-" {
		return strings.Join(words, " "), nil
	}
	if isTerminal(os.Stdin) {
		p.note("Type the text, then Ctrl-D.")
	}
	return readText("-")
}

// maxInput is the server's limit on a request. Each tool's own is lower.
const maxInput = wire.MaxRequest

// readText reads a file, or stdin for "-", as UTF-8 or, with a byte order mark, UTF-16.
func readText(path string) (string, error) {
	file := os.Stdin
	if path == "-" {
		path = "the input"
	} else {
		opened, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer opened.Close()
		file = opened
	}
	saved, err := io.ReadAll(io.LimitReader(file, maxInput+1))
	if err != nil {
		return "", err
	}
	if len(saved) > maxInput {
		return "", fmt.Errorf("%s is too large: a value holds 1 MiB and a message 64 KiB. Split it, or store its path", path)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), saved)
	if err != nil || !utf8.Valid(text) || strings.ContainsRune(string(text), 0) {
		return "", fmt.Errorf("%s is not text: save it as UTF-8, or encode it as base64", path)
	}
	return string(text), nil
}
