package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// The chart's measures, in pixels.
const (
	margin     = 20
	panelWidth = 470
	nameWidth  = 210
	barWidth   = 190
	titleRoom  = 28
	rowHeight  = 20
)

// The chart paints its own background, so it stays readable on a page whose
// theme is not the one that the browser reports.
const chartStyle = `<style>
svg { --paper: #ffffff; --ink: #1f2328; --subject: #0969da; --variant: #80b8f5; --other: #8c959f }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --subject: #58a6ff; --variant: #2c5e9e; --other: #6e7681 }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
text.title, text.subject { font-weight: 600 }
rect { fill: var(--other) }
rect.paper { fill: var(--paper) }
rect.subject { fill: var(--subject) }
rect.variant { fill: var(--variant) }
</style>
`

var roleClass = map[Role]string{Subject: "subject", Variant: "variant", Peer: "peer"}

// Chart draws the charted metrics as an SVG: a panel of bars each, two abreast.
func (r Report) Chart() string {
	metrics := slices.DeleteFunc(r.metrics(), func(m Metric) bool { return !m.Charted })
	mostBars := 0
	for _, m := range metrics {
		mostBars = max(mostBars, len(r.bars(m)))
	}
	panelHeight := titleRoom + mostBars*rowHeight + margin
	width, height := 2*(panelWidth+margin), margin+(len(metrics)+1)/2*panelHeight

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`, width, height)
	svg.WriteString("\n<title>teamboard beside its peers</title>\n" + chartStyle)
	svg.WriteString(`<rect class="paper" width="100%" height="100%" rx="8"/>` + "\n")
	for i, m := range metrics {
		fmt.Fprintf(&svg, `<g transform="translate(%d %d)">`+"\n", margin+i%2*(panelWidth+margin), margin+i/2*panelHeight)
		r.drawPanel(&svg, m)
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n"
}

// bars returns the systems in a metric's panel.
func (r Report) bars(m Metric) []Column {
	return slices.DeleteFunc(r.filled(m), func(c Column) bool { return c.Role == Reference })
}

func (r Report) drawPanel(svg *strings.Builder, m Metric) {
	columns := r.bars(m)
	direction := "shorter is better"
	if m.Unit == Rate {
		direction = "longer is better"
	}
	fmt.Fprintf(svg, `<text class="title" y="14">%s <tspan font-weight="400">(%s; %s)</tspan></text>`+"\n",
		html.EscapeString(m.Label), m.Unit, direction)
	longest := 0.0
	for _, c := range columns {
		figure, _ := r.figure(m, c.Name)
		longest = max(longest, figure)
	}
	for row, c := range columns {
		y, class, length := titleRoom+row*rowHeight, roleClass[c.Role], 0.0
		if figure, ok := r.figure(m, c.Name); ok {
			length = barWidth * figure / longest
		}
		name := html.EscapeString(strings.ReplaceAll(c.Title, "`", ""))
		fmt.Fprintf(svg, `<text class="%s" x="%d" y="%d" text-anchor="end">%s</text>`, class, nameWidth-8, y+12, name)
		fmt.Fprintf(svg, `<rect class="%s" x="%d" y="%d" width="%.1f" height="14" rx="2"/>`, class, nameWidth, y+1, length)
		fmt.Fprintf(svg, `<text class="%s" x="%.1f" y="%d">%s</text>`+"\n", class, nameWidth+length+6, y+12, r.text(m, c.Name))
	}
}
