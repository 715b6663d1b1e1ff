package web

import (
	"html/template"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/teamboard/teamboard/internal/lazy"
)

const (
	mostDiffLines = 2000
	// longestMarkedLine bounds the work of comparing two lines word by word.
	longestMarkedLine = 10_000
)

// diff is what changed in a text, line by line.
type diff struct {
	Hunks          []hunk
	Added, Removed int
	LeftOut        int // lines
}

type hunk struct {
	Line    int // in the later text
	Context string
	Lines   []diffLine
}

// Blocks splits the lines, since a browser lays out only the blocks that are in sight.
func (h hunk) Blocks() [][]diffLine {
	const linesPerBlock = 50
	return slices.Collect(slices.Chunk(h.Lines, linesPerBlock))
}

// lineKind says what happened to a line, and is its class.
type lineKind string

const (
	lineSame    lineKind = "same"
	lineAdded   lineKind = "added"
	lineRemoved lineKind = "removed"
)

type diffLine struct {
	Kind   lineKind
	Number int // in the earlier text if the line was removed, else in the later
	HTML   template.HTML
	text   string
}

// Sign tells the kind without colour.
func (l diffLine) Sign() string {
	switch l.Kind {
	case lineAdded:
		return "+"
	case lineRemoved:
		return "−"
	}
	return " "
}

// addHunk numbers and counts the lines of a hunk, and keeps as many as there is room for. It returns the room left.
func (d *diff) addHunk(h hunk, earlierLine, room int) int {
	laterLine := h.Line
	for at := range h.Lines {
		line := &h.Lines[at]
		line.Number = laterLine
		switch line.Kind {
		case lineAdded:
			d.Added++
			laterLine++
		case lineRemoved:
			line.Number = earlierLine
			d.Removed++
			earlierLine++
		default:
			earlierLine++
			laterLine++
		}
	}
	kept := min(room, len(h.Lines))
	d.LeftOut += len(h.Lines) - kept
	h.Lines = h.Lines[:kept]
	if kept > 0 {
		d.Hunks = append(d.Hunks, h)
	}
	return room - kept
}

var kindsOfEdit = map[udiff.OpKind]lineKind{udiff.Equal: lineSame, udiff.Insert: lineAdded, udiff.Delete: lineRemoved}

// compare returns the difference between two values, with the changed words marked.
func compare(before, after string) *diff {
	// Without this, an append would also show the line before it as changed.
	if before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") {
		before += "\n"
		after += "\n"
	}
	const contextLines = 3
	// This fails only for the edits of another text.
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	d := &diff{}
	room := mostDiffLines
	for _, found := range unified.Hunks {
		h := hunk{Line: found.ToLine}
		for _, l := range found.Lines {
			h.Lines = append(h.Lines, diffLine{Kind: kindsOfEdit[l.Kind], text: strings.TrimRight(l.Content, "\r\n")})
		}
		room = d.addHunk(h, found.FromLine, room)
	}
	for _, h := range d.Hunks {
		markChangedWords(h.Lines)
	}
	return d
}

// markChangedWords gives each line its HTML. It pairs the lines that were removed with those added in their place.
func markChangedWords(lines []diffLine) {
	var unpaired []*diffLine
	for at := range lines {
		line := &lines[at]
		line.HTML = template.HTML(escape(line.text))
		switch {
		case line.Kind == lineRemoved:
			unpaired = append(unpaired, line)
		case line.Kind == lineAdded && len(unpaired) > 0:
			markPair(unpaired[0], line)
			unpaired = unpaired[1:]
		default:
			unpaired = nil
		}
	}
}

var wordOrSign = lazy.Regexp(`[\pL\pM\pN_]+|.`)

// markPair compares two lines as texts that have one word to a line.
func markPair(removed, added *diffLine) {
	if max(len(removed.text), len(added.text)) > longestMarkedLine {
		return
	}
	before := wordOrSign().ReplaceAllString(removed.text, "$0\n")
	after := wordOrSign().ReplaceAllString(added.text, "$0\n")
	plain := func(words string) string { return escape(strings.ReplaceAll(words, "\n", "")) }
	marked := func(words string) string {
		if words == "" {
			return ""
		}
		return "<mark>" + plain(words) + "</mark>"
	}
	var earlier, later strings.Builder
	done := 0
	for _, edit := range udiff.Lines(before, after) {
		same := plain(before[done:edit.Start])
		earlier.WriteString(same + marked(before[edit.Start:edit.End]))
		later.WriteString(same + marked(edit.New))
		done = edit.End
	}
	removed.HTML = template.HTML(earlier.String() + plain(before[done:]))
	added.HTML = template.HTML(later.String() + plain(before[done:]))
}
