// Package terminal lays out text that others wrote so that it is safe to print:
// nothing in it can move the cursor, change a colour or pass for another line.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// acts reports whether a terminal would act on r instead of showing it.
func acts(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Text spells out every control character but line breaks and tabs, as \x1b.
func Text(s string) string {
	return spell(strings.ReplaceAll(s, "\r\n", "\n"), func(r rune) bool { return r != '\n' && r != '\t' && acts(r) })
}

// Line is [Text] on one line: each run of white space becomes one space.
func Line(s string) string { return spell(strings.Join(strings.Fields(s), " "), acts) }

// Quote is [Text] with each line set off by a bar, and a final line break.
func Quote(s string) string {
	return "  | " + strings.ReplaceAll(strings.TrimRight(Text(s), "\n"), "\n", "\n  | ") + "\n"
}

// Clip shortens s to at most n characters.
func Clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:n-1]) + "…"
}

func spell(s string, unsafe func(rune) bool) string {
	var out strings.Builder
	for _, r := range s { // a byte that is not UTF-8 comes out as U+FFFD
		if unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// JSON encodes v, with a final line break. It also escapes the control
// characters that JSON allows in a string, which leaves the value unchanged.
func JSON(v any, indent string) (string, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(v); err != nil {
		return "", err
	}
	var out strings.Builder
	for _, r := range encoded.String() {
		if r != '\n' && acts(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String(), nil
}

// LastLines returns at most so many lines from the end of a text.
func LastLines(text string, most int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}
