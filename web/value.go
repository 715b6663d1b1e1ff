package web

import (
	"bytes"
	"encoding/json"
	"html/template"
	"strings"

	"github.com/teamboard/teamboard/internal/highlight"
	"github.com/teamboard/teamboard/internal/lazy"
)

// Ways to show a value.
const (
	asMarkdown = "markdown"
	asJSON     = "json"
	asCode     = "code"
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
	// Refusal says why the value is shown as text, if it should have been formatted.
	Refusal string
}

var markdownSign = lazy.Regexp("(?m)^(#{1,6} |```|[-*] |\\|.*\\||> )|\\*\\*\\S.*\\*\\*|\\]\\(")

// guessFormat goes by the key's name where that says something, and else by how the value looks.
func guessFormat(key, content string) string {
	trimmed := strings.TrimSpace(content)
	isStructure := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	switch {
	case isStructure && json.Valid([]byte(trimmed)):
		return asJSON
	case strings.HasSuffix(key, ".md"):
		return asMarkdown
	case highlight.OfFile(key).IsCode():
		return asCode
	case strings.HasSuffix(key, ".txt") || strings.HasSuffix(key, ".log"):
		return asText
	case markdownSign().MatchString(content[:min(len(content), 8<<10)]):
		return asMarkdown
	}
	return asText
}

// show formats a value as asked, or else as it seems meant.
func show(key, value, format string) shown {
	content := strings.TrimPrefix(value, "\ufeff")
	if format != asMarkdown && format != asJSON && format != asCode && format != asText {
		format = guessFormat(key, content)
	}
	s := shown{Format: format}
	switch {
	case format == asText:
	case len(content) > mostFormatted:
		s.Refusal = "it is too large to format"
	case format == asMarkdown:
		s.HTML, s.Refusal = formatMarkdown(content)
	case format == asJSON:
		s.HTML, s.Refusal = formatJSON(content)
	default:
		s.HTML = formatCode(highlight.OfFile(key), content)
	}
	if format == asText || s.Refusal != "" {
		s.Format = asText
		// HTML drops a line end that comes straight after <pre>.
		s.HTML = template.HTML("<pre>\n" + escape(value) + "</pre>")
	}
	return s
}

func formatJSON(value string) (html template.HTML, refusal string) {
	// Indenting takes space that grows with the square of the depth.
	if isDeeperThan(value, deepestJSON) {
		return "", "it is nested too deeply to format"
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, []byte(strings.TrimSpace(value)), "", "  ")
	if err != nil {
		return "", "it is not JSON"
	}
	return formatCode(highlight.Named("json"), indented.String()), ""
}

func isDeeperThan(value string, deepest int) bool {
	tokens := json.NewDecoder(strings.NewReader(value))
	tokens.UseNumber()
	for depth := 0; depth <= deepest; {
		token, err := tokens.Token()
		if err != nil {
			return false
		}
		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
	}
	return true
}
