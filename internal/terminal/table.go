package terminal

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Table aligns rows of cells in columns. The first row is the heading; a column
// with nothing under its heading is left out. Each cell goes through [Line].
func Table(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	used := make([]bool, len(rows[0]))
	cells := make([][]string, len(rows))
	for i, row := range rows {
		for column, cell := range row {
			cell = Line(cell)
			cells[i] = append(cells[i], cell)
			widths[column] = max(widths[column], columns(cell))
			used[column] = used[column] || i > 0 && cell != ""
		}
	}
	var out strings.Builder
	for _, row := range cells {
		var line strings.Builder
		for column, cell := range row {
			if used[column] {
				line.WriteString(cell + strings.Repeat(" ", widths[column]-columns(cell)+2))
			}
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}

// columns is how wide a terminal draws s. text/tabwriter counts characters,
// which misaligns names in Chinese, Japanese or Korean.
func columns(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
