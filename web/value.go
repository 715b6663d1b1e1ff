package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"regexp"
	"strings"
)

// Ways to show a value.
const (
	asMarkdown = "markdown"
	asJSON     = "json"
	asText     = "text"
)

const (
	// mostFormatted bounds the work that a crafted value can cause. A larger one is shown as text.
	mostFormatted = 128 << 10
	deepestJSON   = 40
)

type shown struct {
	Format string
	HTML   template.HTML
	// Refused is the format that was asked for and could not be given.
	Refused string
}

var markdownSign = regexp.MustCompile("(?m)^(#{1,6} |```|[-*] |\\|.*\\||> )|\\*\\*\\S.*\\*\\*|\\]\\(")

// show formats a value as asked, or else as it looks.
func show(key, value, format string) shown {
	asked := format
	content := strings.TrimPrefix(value, "\ufeff")
	switch trimmed := strings.TrimSpace(content); {
	case format == asMarkdown || format == asJSON || format == asText:
	case (strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")) && json.Valid([]byte(trimmed)):
		format, asked = asJSON, ""
	case strings.HasSuffix(key, ".md") || markdownSign.MatchString(content[:min(len(content), 8<<10)]):
		format, asked = asMarkdown, ""
	default:
		format, asked = asText, ""
	}
	if formatter := formatters[format]; formatter != nil && len(content) <= mostFormatted {
		if html, ok := formatter(content); ok {
			return shown{Format: format, HTML: html}
		}
	}
	// HTML drops a line end that comes straight after <pre>.
	s := shown{Format: asText, HTML: template.HTML("<pre>\n" + escape(value) + "</pre>")}
	if asked != asText {
		s.Refused = asked
	}
	return s
}

var formatters = map[string]func(string) (template.HTML, bool){asMarkdown: formatMarkdown, asJSON: formatJSON}

var jsonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*":?|[^\s"\[\]{},]+|[\s\[\]{},]+`)

func formatJSON(value string) (template.HTML, bool) {
	// Indenting takes space that grows with the square of the depth.
	depth := 0
	for _, token := range jsonToken.FindAllString(value, -1) {
		if token[0] == '"' {
			continue
		}
		for _, c := range token {
			switch c {
			case ']', '}':
				depth--
			case '[', '{':
				if depth++; depth > deepestJSON {
					return "", false
				}
			}
		}
	}
	var indented bytes.Buffer
	if json.Indent(&indented, []byte(strings.TrimSpace(value)), "", "  ") != nil {
		return "", false
	}
	return template.HTML("<pre>" + jsonToken.ReplaceAllStringFunc(indented.String(), func(token string) string {
		class := "literal"
		switch {
		case strings.HasSuffix(token, `":`):
			class = "name"
		case token[0] == '"':
			class = "string"
		case strings.ContainsAny(token[:1], " \n[]{},"):
			return token
		}
		return `<span class="json-` + class + `">` + escape(token) + `</span>`
	}) + "</pre>"), true
}
