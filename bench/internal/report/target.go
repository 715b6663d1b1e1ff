package report

import (
	"fmt"
	"slices"
	"strconv"
)

// Target is a figure that teamboard is meant to reach.
type Target struct {
	Metrics []Metric // the worst of them counts
	Label   string   // of the metrics together; not needed for one
	System  string
	Against string  // if set, Limit and Aim are multiples of this peer's figure
	Limit   float64 // the least for a Rate, else the most
	Aim     float64 // the next step, or 0
}

// verdict is a target's row: what, limit, aim, measured, and whether it is met.
func (r *Results) verdict(t Target) []string {
	first := t.Metrics[0]
	label, unit, bound := t.Label, first.Unit, "≤"
	if label == "" {
		label = first.Label
	}
	if c := r.column(t.System); c.Role == Variant {
		label += " (" + c.Title + ")"
	}
	if t.Against != "" {
		unit = "× " + r.column(t.Against).Title
	}
	if first.Unit == Rate {
		bound = "≥"
	}
	limit := func(x float64) string {
		if x == 0 {
			return ""
		}
		if x >= 1000 {
			return fmt.Sprintf("%s %s %s", bound, Number(x), unit)
		}
		return fmt.Sprintf("%s %s %s", bound, strconv.FormatFloat(x, 'f', -1, 64), unit)
	}
	row := []string{label, limit(t.Limit), limit(t.Aim)}

	worst, of, absent := r.worst(t)
	if absent != "" {
		return append(row, "", absent)
	}
	measured := Number(worst) + " " + unit
	if len(t.Metrics) > 1 {
		measured += " (" + of.Label + ")"
	}
	switch {
	case first.better(t.Limit, worst):
		return append(row, measured, "NO")
	case t.Aim != 0 && !first.better(t.Aim, worst):
		return append(row, measured, "yes, and the aim")
	}
	return append(row, measured, "yes")
}

// worst returns the target's worst figure, or why there is none to trust.
func (r *Results) worst(t Target) (worst float64, of Metric, absent string) {
	for i, m := range t.Metrics {
		figure, ok := r.figure(m, t.System)
		if ok && t.Against != "" {
			var peer float64
			peer, ok = r.figure(m, t.Against)
			figure /= peer
		}
		switch {
		case r.text(m, t.System) == Failed:
			return 0, m, Failed
		case !ok:
			return 0, m, NotRun
		case i == 0 || m.better(worst, figure):
			worst, of = figure, m
		}
	}
	return worst, of, ""
}

func (r *Results) column(name string) Column {
	return r.Columns[slices.IndexFunc(r.Columns, func(c Column) bool { return c.Name == name })]
}
