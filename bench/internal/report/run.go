package report

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/teamboard/teamboard/bench/internal/stats"
)

// Run is the figures of one run, as they are saved.
type Run struct {
	// Group names the benchmarks if all of a group ran in full and none failed. Only such a run is published.
	Group   string
	Machine string
	Peers   string
	Columns []Column
	Targets []Target
	Rows    []Row
}

// Row is one metric's cells, by system.
type Row struct {
	Metric Metric
	Cells  map[string]Cell
}

// Cell has a figure, perhaps with a note, or says why it has none.
type Cell struct {
	Figure *float64 `json:",omitempty"`
	Note   string   `json:",omitempty"`
	Absent string   `json:",omitempty"`
}

// Run reduces the samples to figures.
func (r *Results) Run() Run {
	run := Run{Columns: r.Columns, Targets: r.Targets}
	for _, m := range r.metrics {
		row := Row{Metric: m, Cells: map[string]Cell{}}
		for _, column := range r.Columns {
			c := r.cells[place{m, column.Name}]
			switch {
			case c == nil:
			case len(c.samples) == 0:
				row.Cells[column.Name] = Cell{Absent: c.absent}
			default:
				row.Cells[column.Name] = Cell{Figure: new(stats.Quantile(c.samples, m.Quantile)), Note: c.note}
			}
		}
		run.Rows = append(run.Rows, row)
	}
	return run
}

func (run Run) cell(m Metric, system string) Cell {
	for _, row := range run.Rows {
		if row.Metric == m {
			return row.Cells[system]
		}
	}
	return Cell{}
}

// Save writes the run to a file.
func (run Run) Save(file string) error {
	encoded, err := json.MarshalIndent(run, "", "\t")
	if err != nil {
		return err
	}
	return os.WriteFile(file, encoded, 0o644)
}

func load(file string) (run Run, err error) {
	encoded, err := os.ReadFile(file)
	if err != nil {
		return run, err
	}
	err = json.Unmarshal(encoded, &run)
	if err != nil || len(run.Rows) == 0 {
		return run, fmt.Errorf("%s is not a run that -save has written", file)
	}
	return run, nil
}
