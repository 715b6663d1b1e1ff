package web

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const mostDiffLines = 2000

// diff is what changed since the version From, line by line.
type diff struct {
	From           int64
	Hunks          []hunk
	Added, Removed int
	Cut            bool
}

type hunk struct {
	Line  int // in the earlier version
	Lines []diffLine
}

type diffLine struct {
	Kind, Sign, Text string
}

func compare(from int64, before, after string) *diff {
	// Without this, an append would also show the line before it as changed.
	if before != "" && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") {
		before, after = before+"\n", after+"\n"
	}
	d := &diff{From: from}
	unified, _ := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), 3) // fails only for edits of another text
	room := mostDiffLines
	for _, h := range unified.Hunks {
		shown := hunk{Line: h.FromLine}
		for _, l := range h.Lines {
			line := diffLine{"same", " ", strings.TrimRight(l.Content, "\r\n")}
			switch l.Kind {
			case udiff.Insert:
				line.Kind, line.Sign = "added", "+"
				d.Added++
			case udiff.Delete:
				line.Kind, line.Sign = "removed", "−"
				d.Removed++
			}
			if room--; room >= 0 {
				shown.Lines = append(shown.Lines, line)
			}
		}
		if shown.Lines != nil {
			d.Hunks = append(d.Hunks, shown)
		}
	}
	d.Cut = room < 0
	return d
}
