package web

import (
	"bytes"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

const (
	// A table's short rows are filled up, so a small text can ask for very many cells.
	mostCells = 200_000
	// Each sign of markup can make the parser scan the rest of its line.
	mostScanned = 1 << 28
	mostHTML    = 1 << 20
)

// markdown has no parser for HTML, which so stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))),
	// Aligning by style would break the content policy.
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough, extension.TaskList, extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(inertLinks{}, 0))),
)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

func formatMarkdown(value string) (html template.HTML, refusal string) {
	const tooMuch = "it has too much markup to format"
	if isTooCostly(value) {
		return "", tooMuch
	}
	var out boundedBuffer
	err := markdown.Convert([]byte(value), &out)
	if err != nil {
		return "", tooMuch
	}
	return template.HTML(out.text), ""
}

func isTooCostly(value string) bool {
	var lines, columns, scanned int
	for line := range strings.Lines(value) {
		lines++
		columns = max(columns, strings.Count(line, "|"))
		for _, sign := range []string{"[", "<", ">", "*", "_", "~", "`", "- ", "+ ", ". ", ") "} {
			scanned += strings.Count(line, sign) * len(line)
		}
	}
	return lines*columns > mostCells || scanned > mostScanned
}

// boundedBuffer fails once it is full: a link can be defined once and used very often.
type boundedBuffer struct{ text []byte }

func (b *boundedBuffer) Write(more []byte) (int, error) {
	if len(b.text)+len(more) > mostHTML {
		return 0, bytes.ErrTooLarge
	}
	b.text = append(b.text, more...)
	return len(more), nil
}

// inertLinks loads no image, and links only to the web and to mail.
type inertLinks struct{}

func (inertLinks) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	for _, kind := range []ast.NodeKind{ast.KindLink, ast.KindImage, ast.KindAutoLink} {
		r.Register(kind, renderLink)
	}
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var target, label string
	switch n := node.(type) {
	case *ast.Link:
		target = string(util.URLEscape(n.Destination, true))
	case *ast.Image:
		target, label = string(util.URLEscape(n.Destination, true)), "[image] "
	case *ast.AutoLink:
		target, label = string(n.URL(source)), string(n.Label(source))
	}
	address, err := url.Parse(target)
	live := err == nil && isWebOrMail(address)
	var out string
	switch {
	case entering && live:
		out = `<a href="` + escape(target) + `" target="_blank" rel="noopener noreferrer nofollow">` + escape(label)
	case entering:
		out = escape(label)
	case live:
		out = "</a>"
	}
	_, err = w.WriteString(out)
	return ast.WalkContinue, err
}

func isWebOrMail(address *url.URL) bool {
	isWeb := address.Scheme == "http" || address.Scheme == "https"
	return isWeb && address.Host != "" || address.Scheme == "mailto"
}
