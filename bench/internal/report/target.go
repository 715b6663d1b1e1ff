package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/teamboard/teamboard/bench/internal/stats"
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
	Headline   string  // its row among those that lead the performance page, if it has one
}

// Leading is t as a headline. Targets that differ only in their metrics may share one.
func (t Target) Leading(headline string) Target {
	t.Headline = headline
	return t
}

// headlines returns a target for each headline.
func (r Report) headlines() []Target {
	var merged []Target
	for _, t := range r[0].Targets {
		if t.Headline == "" {
			continue
		}
		i := slices.IndexFunc(merged, func(other Target) bool { return other.Headline == t.Headline })
		if i >= 0 {
			merged[i].Metrics = slices.Concat(merged[i].Metrics, t.Metrics)
			continue
		}
		t.Label = t.Headline
		merged = append(merged, t)
	}
	return merged
}

// verdict is a target's row.
type verdict struct {
	label    string
	own      string // teamboard's figure in its own unit
	measured string // in the target's unit
	spread   string // from the least run to the greatest
	limit    string
	aim      string
	met      string
}

func (r Report) judge(t Target) verdict {
	first := t.Metrics[0]
	aimAgainst := cmp.Or(t.AimAgainst, t.Against)
	v := verdict{label: r.label(t), limit: r.bound(first, t.Limit, t.Against), aim: r.bound(first, t.Aim, aimAgainst)}

	worst, figures, absent := r.worst(t, t.Against)
	if absent != "" {
		v.met = absent
		return v
	}
	own, _ := r.figure(worst, t.System)
	v.own = Number(own) + " " + worst.Unit
	if len(t.Metrics) > 1 {
		v.own += " (" + worst.Label + ")"
	}
	v.measured = Number(stats.Median(figures)) + " " + r.unit(first, t.Against)
	v.spread = Number(slices.Min(figures)) + " to " + Number(slices.Max(figures))

	_, forAim, _ := r.worst(t, aimAgainst)
	if t.AimAgainst != "" && forAim != nil {
		v.measured += "; " + Number(stats.Median(forAim)) + " " + r.unit(first, aimAgainst)
	}
	switch {
	case first.better(t.Limit, stats.Median(figures)):
		v.met = "NO"
	case t.Aim != 0 && forAim != nil && !first.better(t.Aim, stats.Median(forAim)):
		v.met = "yes, and the aim"
	default:
		v.met = "yes"
	}
	return v
}

func (r Report) label(t Target) string {
	label := cmp.Or(t.Label, t.Metrics[0].Label)
	if c := r.column(t.System); c.Role == Variant && label != t.Headline {
		label += " (" + c.Title + ")"
	}
	return label
}

func (r Report) unit(m Metric, against string) string {
	if against == "" {
		return m.Unit
	}
	return "× " + r.column(against).Title
}

// bound writes a limit or an aim, such as "≥ 1.5 × etcd".
func (r Report) bound(m Metric, x float64, against string) string {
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

// worst returns the target's metric with the worst median, and its figure in each run; or why there is none to trust.
func (r Report) worst(t Target, against string) (worst Metric, figures []float64, absent string) {
	for _, m := range t.Metrics {
		these, absent := r.each(m, t.System, against)
		if absent != "" {
			return m, nil, absent
		}
		if figures == nil || m.better(stats.Median(figures), stats.Median(these)) {
			worst, figures = m, these
		}
	}
	return worst, figures, ""
}
