package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	pageFile    = "performance.md"
	resultsFile = "performance-results.md"
	chartFile   = "performance.svg"

	beginMarker = "<!-- %s: written by the benchmark -->"
	endMarker   = "<!-- end of %s -->"
)

// Publish replaces its group's part of the results page in the folder docs. A report
// with headlines also replaces those on the performance page, and draws its chart.
func (r Report) Publish(docs string) error {
	group := r[0].Group
	if group == "" {
		return errors.New("only a whole group can be published, run with the usual systems and rounds, and with no failure")
	}
	err := replacePart(filepath.Join(docs, resultsFile), group, r.Origin()+"\n\n"+r.Markdown())
	headlines := r.headlines()
	if err != nil || len(headlines) == 0 {
		return err
	}
	err = os.WriteFile(filepath.Join(docs, chartFile), []byte(r.Chart()), 0o644)
	if err != nil {
		return err
	}
	lead := fmt.Sprintf("%s\n%s\n\n![Bar charts of teamboard beside its peers](%s)\n", r.verdicts(headlines), r.Origin(), chartFile)
	return replacePart(filepath.Join(docs, pageFile), "headlines", lead)
}

// replacePart replaces what is between the markers of that name in a file.
func replacePart(file, name, text string) error {
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	begin, end := fmt.Sprintf(beginMarker, name), fmt.Sprintf(endMarker, name)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return fmt.Errorf("%s needs the lines %s and %s around the results", file, begin, end)
	}
	return os.WriteFile(file, []byte(before+begin+"\n\n"+text+"\n"+end+after), 0o644)
}
