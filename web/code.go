package web

import (
	"html/template"
	"strings"
	"sync"
	"time"

	"github.com/teamboard/teamboard/internal/highlight"
)

const (
	// timeToColour bounds the work on one value. What is not reached by then stays plain.
	timeToColour = 2 * time.Second
	mostColoured = 16
)

type code struct {
	language highlight.Language
	text     string
}

// coloured has the values that were highlighted lately. An open page is rendered again for every change in its team.
var coloured struct {
	sync.Mutex
	html map[code]template.HTML
}

func formatCode(language highlight.Language, text string) template.HTML {
	key := code{language: language, text: text}
	coloured.Lock()
	html, known := coloured.html[key]
	coloured.Unlock()
	if known {
		return html
	}

	lines, _ := language.Lines(text, time.Now().Add(timeToColour))
	var out strings.Builder
	out.WriteString(`<pre class="code">`)
	for _, line := range lines {
		// HTML drops a line end that comes straight after <pre>.
		out.WriteString("\n" + string(line))
	}
	out.WriteString("</pre>")
	html = template.HTML(out.String())

	coloured.Lock()
	defer coloured.Unlock()
	if coloured.html == nil || len(coloured.html) == mostColoured {
		coloured.html = map[code]template.HTML{}
	}
	coloured.html[key] = html
	return html
}
