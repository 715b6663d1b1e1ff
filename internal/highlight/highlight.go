// Package highlight turns code into HTML, in which its keywords, strings and comments have classes.
package highlight

import (
	"html/template"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
)

// longestLine is where a text stops being code that a person wrote. Lexers can be very slow on such a line.
const longestLine = 2000

// Lines returns each line of a text as HTML, without its line end. Marking is slow, so it stops at the
// deadline and leaves the rest plain. Then finished is false.
func (l Language) Lines(text string, deadline time.Time) (lines []template.HTML, finished bool) {
	var out writer
	finished = true
	if l.IsCode() && !hasLongLine(text) {
		finished = l.mark(&out, text, deadline)
	}
	out.write("", text[out.written:])
	return out.end(), finished
}

func hasLongLine(text string) bool {
	for line := range strings.Lines(text) {
		if len(line) > longestLine {
			return true
		}
	}
	return false
}

// mark writes the start of a text, as far as it gets.
func (l Language) mark(out *writer, text string, deadline time.Time) (inTime bool) {
	// chroma's way to report a faulty rule is to panic. The rest is then plain, and trying again would not help.
	defer func() { inTime = recover() != nil || inTime }()
	if time.Now().After(deadline) {
		return false
	}
	next, err := l.lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return true
	}
	for token := next(); token != chroma.EOF; token = next() {
		if time.Now().After(deadline) {
			return false
		}
		// A lexer may add a line end, or change what is not UTF-8. What is shown must be the text itself.
		piece := token.Value[:min(len(token.Value), len(text)-out.written)]
		if !strings.HasPrefix(text[out.written:], piece) {
			return true
		}
		out.write(classOf(token.Type), piece)
	}
	return true
}

// classOf returns one of a few classes, or "" for what keeps the colour of text.
func classOf(kind chroma.TokenType) string {
	switch {
	case kind.InCategory(chroma.Comment):
		return "comment"
	case kind == chroma.KeywordConstant || kind.InSubCategory(chroma.LiteralNumber):
		return "constant"
	case kind.InCategory(chroma.Keyword) || kind == chroma.OperatorWord:
		return "keyword"
	case kind.InSubCategory(chroma.LiteralString):
		return "string"
	case kind == chroma.NameFunction || kind == chroma.NameClass || kind == chroma.NameTag:
		return "term"
	}
	return ""
}

// writer collects lines. No element reaches from one into the next.
type writer struct {
	lines   []template.HTML
	line    strings.Builder
	written int // bytes of the text
}

func (w *writer) write(class, text string) {
	w.written += len(text)
	for part := range strings.Lines(text) {
		content := template.HTMLEscapeString(strings.TrimRight(part, "\r\n"))
		if class != "" && content != "" {
			content = `<i class="` + class + `">` + content + `</i>`
		}
		w.line.WriteString(content)
		if strings.HasSuffix(part, "\n") {
			w.endLine()
		}
	}
}

func (w *writer) endLine() {
	w.lines = append(w.lines, template.HTML(w.line.String()))
	w.line.Reset()
}

func (w *writer) end() []template.HTML {
	if w.line.Len() > 0 {
		w.endLine()
	}
	return w.lines
}
