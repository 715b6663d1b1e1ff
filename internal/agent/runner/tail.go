package runner

import (
	"strings"
	"sync"
	"unicode"

	"github.com/teamboard/teamboard/internal/lazy"
)

const (
	tailWindow = 64 << 10 // how far back to look for the last lines
	tailLines  = 10
	tailBytes  = 420 // so that the lead's notice, which shortens a note, has the very last

	maskedToken = "[token]"
)

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, output...)
	t.kept = t.kept[max(0, len(t.kept)-tailWindow):]
	return len(output), nil
}

func (t *tail) lastLines(secret string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return lastLines(t.kept, secret)
}

// lastLines is the end of a program's output as plain text, without the secret.
func lastLines(output []byte, secret string) string {
	var lines []string
	for line := range strings.Lines(masked(string(output), secret)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if line != "" {
			lines = append(lines, line)
		}
	}
	text := strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
	if len(text) > tailBytes {
		text = "…" + strings.ToValidUTF8(text[len(text)-tailBytes:], "")
	}
	return text
}

// masked is what a program has printed, fit to show to the team.
func masked(output, secret string) string {
	return strings.ReplaceAll(plain(output), secret, maskedToken)
}

// shorten cuts a text to at most this many bytes.
func shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes-len("…")], "") + "…"
}

var escapeSequence = lazy.Regexp(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)

// plain drops what only a terminal would read, and mends invalid UTF-8.
func plain(output string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r', r == '\n':
			return '\n'
		case r != '\t' && unicode.IsControl(r):
			return -1
		}
		return r
	}, escapeSequence().ReplaceAllString(output, ""))
}
