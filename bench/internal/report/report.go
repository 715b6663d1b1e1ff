package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/teamboard/teamboard/bench/internal/stats"
)

// Report is one or more runs of the same benchmarks. Each of its figures is the median of theirs.
type Report []Run

// Load reads saved runs, and returns a report for each set of benchmarks among them.
func Load(files []string) ([]Report, error) {
	var reports []Report
	for _, file := range files {
		run, err := load(file)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(reports, func(r Report) bool {
			return r[0].Group == run.Group && slices.Equal(r.metrics(), Report{run}.metrics())
		})
		if i < 0 {
			reports = append(reports, Report{run})
		} else {
			reports[i] = append(reports[i], run)
		}
	}
	return reports, nil
}

// Origin says where the figures are from.
func (r Report) Origin() string {
	origin := fmt.Sprintf("The median of %d runs, the first on %s.", len(r), r[0].Machine)
	if len(r) == 1 {
		origin = fmt.Sprintf("One run on %s.", r[0].Machine)
	}
	if r[0].Peers != "" {
		origin += " Peers: " + r[0].Peers + "."
	}
	return origin
}

func (r Report) columns() []Column { return r[0].Columns }

func (r Report) column(name string) Column {
	return r.columns()[slices.IndexFunc(r.columns(), func(c Column) bool { return c.Name == name })]
}

func (r Report) metrics() []Metric {
	var metrics []Metric
	for _, row := range r[0].Rows {
		metrics = append(metrics, row.Metric)
	}
	return metrics
}

// each returns a system's figure in each run, or if against is set, its ratio to that system's in the same run.
// If a run lacks one, it says why instead.
func (r Report) each(m Metric, system, against string) (figures []float64, absent string) {
	for _, run := range r {
		ours := run.cell(m, system)
		if ours.Figure == nil {
			return nil, cmp.Or(ours.Absent, NotRun)
		}
		figure := *ours.Figure
		if against != "" {
			theirs := run.cell(m, against)
			if theirs.Figure == nil {
				return nil, NotRun
			}
			figure /= *theirs.Figure
		}
		figures = append(figures, figure)
	}
	return figures, ""
}

func (r Report) figure(m Metric, system string) (float64, bool) {
	figures, absent := r.each(m, system, "")
	if absent != "" {
		return 0, false
	}
	return stats.Median(figures), true
}

// text is a cell of a table: the figure with its run's note, or why there is none.
func (r Report) text(m Metric, system string) string {
	figure, measured := r.figure(m, system)
	for _, run := range r {
		c := run.cell(m, system)
		switch {
		case c.Figure == nil:
			return c.Absent
		case measured && *c.Figure == figure && c.Note != "":
			return Number(figure) + " (" + c.Note + ")"
		}
	}
	return Number(figure)
}
