package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// Target is a figure that teamboard is meant to reach.
type Target struct {
	Metrics    []Metric // the worst of them counts
	Label      string   // of the metrics together; not needed for one
	System     string
	Against    string  // if set, Limit and Aim are multiples of this system's figure
	Limit      float64 // the least for a Rate, else the most
	Aim        float64 // the next step, or 0
	AimAgainst string  // if set, Aim is a multiple of this system's figure instead
}

// verdict is a target's row: what, limit, aim, measured, and whether it is met.
func (r *Results) verdict(t Target) []string {
	first := t.Metrics[0]
	label := cmp.Or(t.Label, first.Label)
	if c := r.column(t.System); c.Role == Variant {
		label += " (" + c.Title + ")"
	}
	aimAgainst := cmp.Or(t.AimAgainst, t.Against)
	row := []string{label, r.bound(first, t.Limit, t.Against), r.bound(first, t.Aim, aimAgainst)}

	worst, of, absent := r.worst(t, t.Against)
	if absent != "" {
		return append(row, "", absent)
	}
	measured := Number(worst) + " " + r.unit(first, t.Against)
	if len(t.Metrics) > 1 {
		measured += " (" + of.Label + ")"
	}
	forAim, _, absent := r.worst(t, aimAgainst)
	if t.AimAgainst != "" && absent == "" {
		measured += "; " + Number(forAim) + " " + r.unit(first, aimAgainst)
	}
	switch {
	case first.better(t.Limit, worst):
		return append(row, measured, "NO")
	case t.Aim != 0 && absent == "" && !first.better(t.Aim, forAim):
		return append(row, measured, "yes, and the aim")
	}
	return append(row, measured, "yes")
}

func (r *Results) unit(m Metric, against string) string {
	if against == "" {
		return m.Unit
	}
	return "× " + r.column(against).Title
}

// bound writes a limit or an aim, such as "≥ 1.5 × etcd".
func (r *Results) bound(m Metric, x float64, against string) string {
	if x == 0 {
		return ""
	}
	sign := "≤"
	if m.Unit == Rate {
		sign = "≥"
	}
	number := strconv.FormatFloat(x, 'f', -1, 64)
	if x >= 1000 {
		number = Number(x)
	}
	return fmt.Sprintf("%s %s %s", sign, number, r.unit(m, against))
}

// worst returns the target's worst figure, or why there is none to trust.
func (r *Results) worst(t Target, against string) (worst float64, of Metric, absent string) {
	for i, m := range t.Metrics {
		figure, ok := r.figure(m, t.System)
		if ok && against != "" {
			var peer float64
			peer, ok = r.figure(m, against)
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
