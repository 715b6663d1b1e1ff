package web

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"strings"
	"time"

	"github.com/teamboard/teamboard/internal/db"
	"github.com/teamboard/teamboard/internal/prose"
)

var functions = template.FuncMap{
	"static":    staticURL,
	"now":       func() int64 { return int64(db.Now()) },
	"icon":      icon,
	"badge":     badge,
	"avatar":    avatar,
	"ago":       func(t db.Time) template.HTML { return moment("ago", t) },
	"since":     func(t db.Time) template.HTML { return moment("since", t) },
	"clock":     func(t db.Time) template.HTML { return moment("clock", t) },
	"clip":      func(characters int, text string) string { return prose.Shorten(text, characters) },
	"count":     prose.Count,
	"size":      size,
	"firstLine": firstLine,
	"person":    person,
	"words":     words,
	"sentence":  sentence,
	"list":      func(items ...string) []string { return items },
}

var escape = template.HTMLEscapeString

func icon(name any) template.HTML {
	return template.HTML(`<svg class="icon" aria-hidden="true"><use href="#i-` + escape(fmt.Sprint(name)) + `"/></svg>`)
}

// badge tells a status by its shape and its name, as well as by its colour.
func badge(value any) template.HTML {
	status := fmt.Sprint(value)
	return template.HTML(`<span class="badge is-`+escape(status)+`">`) + icon(status) + template.HTML(escape(sentence(words(status)))+`</span>`)
}

func avatar(name string) template.HTML {
	const hues = 15
	hue := crc32.ChecksumIEEE([]byte(name)) % hues
	return template.HTML(fmt.Sprintf(`<span class="avatar hue-%d" aria-hidden="true">%s</span>`, hue, escape(strings.ToUpper(prose.Head(name, 1)))))
}

// moment is a time for the browser to word, in its own zone and as time passes.
func moment(style string, t db.Time) template.HTML {
	exact, _ := t.MarshalText()
	return template.HTML(`<time datetime="` + string(exact) + `" data-style="` + style + `">` + t.Std().Format(time.TimeOnly) + ` UTC</time>`)
}

func words(status any) string { return strings.ReplaceAll(fmt.Sprint(status), "_", " ") }

func sentence(value any) string {
	text := fmt.Sprint(value)
	first := prose.Head(text, 1)
	return strings.ToUpper(first) + text[len(first):]
}

// firstLine is a value's first line of text, without the marks of a heading.
func firstLine(value string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(value, "# \t\r\n\ufeff"), "\n")
	return line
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
	return fmt.Sprintf("%.0f h", d.Hours())
}

func size(bytes int) string {
	if bytes < 1024 {
		return prose.Count(bytes, "byte")
	}
	return fmt.Sprintf("%.1f KiB", float64(bytes)/1024)
}

// firstOf returns up to limit items, and whether there were more.
func firstOf[T any](items []T, limit int) ([]T, bool) {
	return items[:min(len(items), limit)], len(items) > limit
}
