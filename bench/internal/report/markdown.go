package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Markdown is the whole report. Its columns are padded, so that it also reads
// well in a terminal.
func (r Report) Markdown() string {
	var compared, alone []Metric
	for _, m := range r.metrics() {
		if slices.ContainsFunc(r.filled(m), func(c Column) bool { return c.Role >= Peer }) {
			compared = append(compared, m)
		} else {
			alone = append(alone, m)
		}
	}
	var sections []string
	for _, s := range [][2]string{
		{"Targets", r.verdicts(r[0].Targets)},
		{"Beside the peers", r.figures(compared)},
		{"Where a peer is ahead", r.peersAhead(compared)},
		{"teamboard alone", r.figures(alone)},
	} {
		if s[1] != "" {
			sections = append(sections, "### "+s[0]+"\n\n"+s[1])
		}
	}
	return strings.Join(sections, "\n")
}

// verdicts is the table of targets. It has the spread between runs if there are several.
func (r Report) verdicts(targets []Target) string {
	rows := [][]string{{"", "teamboard", "Measured", "Spread", "Target", "Aim", "Met"}}
	for _, t := range targets {
		v := r.judge(t)
		rows = append(rows, []string{v.label, v.own, v.measured, v.spread, v.limit, v.aim, v.met})
	}
	if len(r) == 1 {
		for i, row := range rows {
			rows[i] = slices.Delete(row, 3, 4)
		}
	}
	return table(rows)
}

// filled returns the columns that have a cell for any of the metrics.
func (r Report) filled(metrics ...Metric) []Column {
	return slices.DeleteFunc(slices.Clone(r.columns()), func(c Column) bool {
		return !slices.ContainsFunc(metrics, func(m Metric) bool { return r.text(m, c.Name) != "" })
	})
}

func (r Report) figures(metrics []Metric) string {
	columns := r.filled(metrics...)
	rows := [][]string{{"", "Unit"}}
	for _, c := range columns {
		rows[0] = append(rows[0], c.Title)
	}
	for _, m := range metrics {
		row := []string{m.Label, m.Unit}
		for _, c := range columns {
			row = append(row, r.text(m, c.Name))
		}
		rows = append(rows, row)
	}
	return table(rows)
}

func (r Report) peersAhead(metrics []Metric) string {
	subject := r.columns()[slices.IndexFunc(r.columns(), func(c Column) bool { return c.Role == Subject })]
	var list strings.Builder
	for _, m := range metrics {
		ours, measured := r.figure(m, subject.Name)
		var ahead []string
		for _, c := range r.columns() {
			theirs, ok := r.figure(m, c.Name)
			if measured && ok && c.Role == Peer && m.better(theirs, ours) && Number(theirs) != Number(ours) {
				ahead = append(ahead, c.Title)
			}
		}
		if len(ahead) > 0 {
			fmt.Fprintf(&list, "- %s: %s\n", m.Label, strings.Join(ahead, ", "))
		}
	}
	return list.String()
}

// table lays out a heading and its rows; with no rows it is empty.
func table(rows [][]string) string {
	if len(rows) < 2 {
		return ""
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(text), 3)
		}
	}
	rule := make([]string, len(widths))
	for i, width := range widths {
		rule[i] = strings.Repeat("-", width)
	}
	var out strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		for i, text := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[i], text)
		}
		out.WriteString("|\n")
	}
	return out.String()
}
