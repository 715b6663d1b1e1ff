package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	pageFile  = "performance.md"
	chartFile = "performance.svg"

	beginMarker = "<!-- results: written by the benchmark -->"
	endMarker   = "<!-- end of results -->"
)

// Publish replaces the results on the performance page in the folder docs,
// and draws its chart. origin says how and where they were measured.
func (r *Results) Publish(docs, origin string) error {
	file := filepath.Join(docs, pageFile)
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), beginMarker)
	_, after, found := strings.Cut(rest, endMarker)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s around the results", file, beginMarker, endMarker)
	}
	if err := os.WriteFile(filepath.Join(docs, chartFile), []byte(r.Chart()), 0o644); err != nil {
		return err
	}
	return os.WriteFile(file, fmt.Appendf(nil,
		"%s%s\n\n%s\n\n![Bar charts of the main rows of the table below](%s)\n\n%s\n%s%s",
		before, beginMarker, origin, chartFile, r.Markdown(), endMarker, after), 0o644)
}
