// Package report turns samples into the tables, the verdicts and the chart.
package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Units. Less is better in all but Rate.
const (
	Millis   = "ms"
	Micros   = "µs"
	Rate     = "writes/s"
	MiB      = "MiB"
	CoreUse  = "% of a core"
	Percent  = "%"
	Multiple = "×"
)

// Metric is a row of a table: one quantile of the samples of all rounds.
type Metric struct {
	Label    string
	Unit     string
	Quantile float64
	Charted  bool
}

// Median is the metric of a median.
func Median(label, unit string) Metric { return Metric{Label: label, Unit: unit, Quantile: 0.5} }

// InChart is m with a panel in the chart.
func (m Metric) InChart() Metric {
	m.Charted = true
	return m
}

func (m Metric) better(a, b float64) bool {
	if m.Unit == Rate {
		return a > b
	}
	return a < b
}

// Role is the part that a system plays in the report.
type Role int

// The roles.
const (
	Subject   Role = iota // teamboard as it comes, against which peers are ahead or behind
	Variant               // teamboard by another route or engine
	Peer                  // a rival
	Reference             // a bound, not a product
)

// Column is a system.
type Column struct {
	Name, Title string
	Role        Role
}

// What a cell says in place of a figure.
const (
	NotRun = "not run"
	Failed = "FAILED"
)

// Results collects the samples of a run.
type Results struct {
	Columns []Column
	Targets []Target

	metrics []Metric
	cells   map[place]*cell
}

type place struct {
	metric Metric
	system string
}

type cell struct {
	samples []float64
	note    string
	absent  string
}

func (r *Results) cell(m Metric, system string) *cell {
	if !slices.Contains(r.metrics, m) {
		r.metrics = append(r.metrics, m)
	}
	if r.cells == nil {
		r.cells = map[place]*cell{}
	}
	if r.cells[place{m, system}] == nil {
		r.cells[place{m, system}] = &cell{}
	}
	return r.cells[place{m, system}]
}

// Add adds samples to a cell.
func (r *Results) Add(m Metric, system string, samples ...float64) {
	c := r.cell(m, system)
	c.samples = append(c.samples, samples...)
}

// Note sets a remark that follows the cell's figure.
func (r *Results) Note(m Metric, system, note string) { r.cell(m, system).note = note }

// Void replaces a cell's figure with NotRun or Failed.
func (r *Results) Void(m Metric, system, why string) { *r.cell(m, system) = cell{absent: why} }

// Number writes x with about three digits, which is more than a run repeats.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case size < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case size < 100:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	digits := strconv.FormatFloat(x, 'f', 0, 64)
	for i := len(digits) - 3; i > strings.Count(digits, "-"); i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
