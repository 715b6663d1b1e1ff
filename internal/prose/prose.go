// Package prose sets what users wrote into text for a model, so that it cannot
// pass for the server's words or another sender's.
package prose

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const mark = "> "

// Quote sets text off line by line, in at most room bytes. It also returns how
// many bytes of text that covers.
func Quote(text string, room int) (quoted string, covered int) {
	var out strings.Builder
	lineStart := true
	for covered < len(text) {
		r, size := utf8.DecodeRuneInString(text[covered:])
		piece := text[covered : covered+size]
		switch {
		case strings.HasPrefix(text[covered:], "\r\n"):
			piece, size = "\n", 2
		case r != '\n' && r != '\t' && IsControl(r), r == utf8.RuneError && size == 1:
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		if out.Len()+len(mark)+len(piece)+1 > room {
			break
		}
		if lineStart {
			out.WriteString(mark)
		}
		out.WriteString(piece)
		lineStart = piece == "\n"
		covered += size
	}
	if !lineStart {
		out.WriteByte('\n')
	}
	return out.String(), covered
}

// Wrap sets off all of text, in lines that are short enough to page by.
func Wrap(text string) string {
	const longest = 1000
	var out strings.Builder
	for line := range strings.Lines(text) {
		for line != "" {
			quoted, covered := Quote(line, longest)
			out.WriteString(quoted)
			line = line[covered:]
		}
	}
	return out.String()
}

// Excerpt is Quote that, where it cuts, says how to get the rest.
func Excerpt(text string, room int, rest string) string {
	quoted, covered := Quote(text, room)
	if covered < len(text) {
		quoted += fmt.Sprintf("(%d more bytes: %s)\n", len(text)-covered, rest)
	}
	return quoted
}

// Glimpse sets off the start of text as one line, or is "" for no text.
func Glimpse(text string, characters int) string {
	quoted, _ := Quote(Shorten(strings.Join(strings.Fields(Head(text, 2*characters)), " "), characters), 12*characters)
	return quoted
}

// Head returns the first characters of text.
func Head(text string, characters int) string {
	for at := range text {
		if characters == 0 {
			return text[:at]
		}
		characters--
	}
	return text
}

// Shorten is Head that shows where it has cut.
func Shorten(text string, characters int) string {
	if head := Head(text, characters); len(head) < len(text) {
		return head + "…"
	}
	return text
}

// Name writes a name, key or path for use inside a sentence: bare if it is one
// plain word, else in quotes.
func Name(name string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r) && !strings.ContainsRune("-_./*~", r)
	}
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(Shorten(name, 512))
	}
	return Shorten(name, 512)
}

// Names applies Name to each.
func Names(names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = Name(name)
	}
	return out
}

// List joins the first few items with commas and counts the others.
func List[T any](items []T, most int) string {
	var parts []string
	for _, item := range items[:min(len(items), most)] {
		parts = append(parts, fmt.Sprint(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(parts, ", "), len(items)-most)
	}
	return strings.Join(parts, ", ")
}

// Count writes "1 task" or "2 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// IsControl reports whether r can break a line or drive a terminal.
func IsControl(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
