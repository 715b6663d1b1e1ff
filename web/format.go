package web

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/lazy"
	"github.com/teamboard/teamboard/internal/prose"
)

var functions = template.FuncMap{
	"static":      staticURL,
	"now":         func() int64 { return int64(db.Now()) },
	"icon":        icon,
	"badge":       badge,
	"avatar":      avatar,
	"ago":         func(t db.Time) template.HTML { return moment("ago", t) },
	"since":       func(t db.Time) template.HTML { return moment("since", t) },
	"clock":       func(t db.Time) template.HTML { return moment("clock", t) },
	"took":        took,
	"clip":        clip,
	"count":       prose.Count,
	"size":        size,
	"firstLine":   firstLine,
	"words":       words,
	"sentence":    sentence,
	"cost":        cost,
	"tokens":      tokens,
	"spent":       spent,
	"usd":         prose.USD,
	"decimal":     decimal,
	"plainOutput": plainOutput,
	"reveal":      reveal,
	"join":        strings.Join,
	"list":        func(items ...string) []string { return items },
}

var escape = template.HTMLEscapeString

// The functions that take any value take it for its text, so that a status of any type will do.

func icon(name any) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#i-` + escape(fmt.Sprint(name)) + `"/></svg>`)
}

// badge tells a status by its shape and its name, as well as by its colour.
func badge(status any) template.HTML {
	return template.HTML(fmt.Sprintf(`<span class="badge is-%s">%s%s</span>`,
		escape(fmt.Sprint(status)), icon(status), escape(sentence(words(status)))))
}

func words(status any) string { return strings.ReplaceAll(fmt.Sprint(status), "_", " ") }

func sentence(value any) string {
	text := fmt.Sprint(value)
	first := prose.Head(text, 1)
	return strings.ToUpper(first) + text[len(first):]
}

func avatar(name string) template.HTML {
	const hues = 15
	hue := crc32.ChecksumIEEE([]byte(name)) % hues
	initial := strings.ToUpper(prose.Head(name, 1))
	return template.HTML(fmt.Sprintf(`<span class="avatar hue-%d" aria-hidden="true">%s</span>`, hue, escape(initial)))
}

// moment is a time for the browser to word, in its own zone and as time passes.
func moment(style string, t db.Time) template.HTML {
	exact, _ := t.MarshalText()
	return template.HTML(fmt.Sprintf(`<time datetime="%s" data-style="%s">%s UTC</time>`,
		exact, style, t.Std().Format(time.TimeOnly)))
}

func clip(characters int, text string) string { return prose.Shorten(text, characters) }

// firstLine is a value's first line of text, without the marks of a heading.
func firstLine(value string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(value, "# \t\r\n\ufeff"), "\n")
	return line
}

// deceptive matches the characters that are not seen, or that reorder the text around them.
var deceptive = lazy.Regexp(
	`[\x00-\x08\x0b-\x1f\x7f\x{200b}\x{202a}-\x{202e}\x{2066}-\x{2069}\x{e0000}-\x{e007f}]`)

// reveal names those characters, in a text that someone is to approve.
func reveal(text string) string {
	return deceptive().ReplaceAllStringFunc(text, func(character string) string {
		return fmt.Sprintf("⟨%U⟩", []rune(character)[0])
	})
}

func took(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}

func size(bytes int) string {
	if bytes < 1024 {
		return prose.Count(bytes, "byte")
	}
	return fmt.Sprintf("%.1f KiB", float64(bytes)/1024)
}

// percent is a length in SVG.
func percent(part, whole time.Duration) string {
	return fmt.Sprintf("%.2f%%", 100*part.Seconds()/whole.Seconds())
}
