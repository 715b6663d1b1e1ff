package report

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	wake   = Median("wake <idle>", Millis).InChart()
	steer  = Median("steer", Millis)
	writes = Median("writes", Rate)

	columns = []Column{{"us", "Us", Subject}, {"them", "Them", Peer}, {"gone", "Gone", Peer}}
)

func samples() *Results {
	r := &Results{Columns: columns}
	r.Add(wake, "us", 1, 2, 30)
	r.Add(wake, "them", 1)
	r.Void(wake, "gone", NotRun)
	r.Add(steer, "us", 5)
	r.Add(writes, "us", 3000)
	r.Add(writes, "them", 2000)
	return r
}

func sample() Report { return Report{samples().Run()} }

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		target        Target
		measured, met string
	}{
		{Target{Metrics: []Metric{wake}, Limit: 2}, "2.00 ms", "yes"},
		{Target{Metrics: []Metric{wake}, Against: "them", Limit: 1.25}, "2.00 × Them", "NO"},
		{Target{Metrics: []Metric{wake}, Against: "gone", Limit: 1.25}, "", NotRun},
		{Target{Metrics: []Metric{writes}, Limit: 4000}, "3,000 writes/s", "NO"},
		{Target{Metrics: []Metric{writes}, Against: "them", Limit: 1, Aim: 2}, "1.50 × Them", "yes"},
		{Target{Metrics: []Metric{writes}, Against: "them", Limit: 1, Aim: 1.5}, "1.50 × Them", "yes, and the aim"},
		{Target{Metrics: []Metric{wake}, Against: "them", Limit: 2, Aim: 1, AimAgainst: "us"}, "2.00 × Them; 1.00 × Us", "yes, and the aim"},
		{Target{Metrics: []Metric{wake}, Against: "them", Limit: 2, Aim: 3, AimAgainst: "gone"}, "2.00 × Them", "yes"},
		{Target{Metrics: []Metric{wake, steer}, Limit: 3}, "5.00 ms", "NO"},
	} {
		c.target.System = "us"
		v := sample().judge(c.target)
		assert.Equal(t, []string{c.measured, c.met}, []string{v.measured, v.met}, "%+v", c.target)
	}
}

func TestOneFailedRunMeetsNoTarget(t *testing.T) {
	failed := samples()
	failed.Void(wake, "us", Failed)
	r := append(sample(), failed.Run())
	assert.Equal(t, Failed, r.judge(Target{Metrics: []Metric{wake}, System: "us", Limit: 100}).met)
	assert.Equal(t, Failed, r.text(wake, "us"))
}

// The ratio of the medians would be 3 / 2.
func TestSavedRunsGiveTheMedianOfTheirRatios(t *testing.T) {
	var files []string
	for i, figures := range [][2]float64{{1, 2}, {3, 1}, {8, 10}} {
		r := &Results{Columns: columns}
		r.Add(wake, "us", figures[0])
		r.Add(wake, "them", figures[1])
		files = append(files, filepath.Join(t.TempDir(), fmt.Sprint(i)))
		require.NoError(t, r.Run().Save(files[i]))
	}
	other := filepath.Join(t.TempDir(), "other")
	require.NoError(t, samples().Run().Save(other))

	reports, err := Load(append(files, other))
	require.NoError(t, err)
	require.Len(t, reports, 2, "runs of other benchmarks are not mixed in")
	v := reports[0].judge(Target{Metrics: []Metric{wake}, System: "us", Against: "them", Limit: 1})
	assert.Equal(t, verdict{wake.Label, "3.00 ms", "0.80 × Them", "0.50 to 3.00", "≤ 1 × Them", "", "yes"}, v)

	require.NoError(t, os.WriteFile(other, []byte("{}"), 0o600))
	_, err = Load([]string{other})
	assert.ErrorContains(t, err, "-save")
}

func TestOnlyPeersThatLeadAreNamed(t *testing.T) {
	assert.Equal(t, "- wake <idle>: Them\n", sample().peersAhead([]Metric{wake, writes}))
}

func TestPublishReplacesOnlyItsOwnParts(t *testing.T) {
	docs := t.TempDir()
	part := func(name string) string {
		return fmt.Sprintf(beginMarker, name) + "\nold " + name + "\n" + fmt.Sprintf(endMarker, name) + "\n"
	}
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(docs, name))
		require.NoError(t, err)
		return string(text)
	}
	require.NoError(t, os.WriteFile(filepath.Join(docs, pageFile), []byte("intro\n"+part("headlines")+"method\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(docs, resultsFile), []byte(part("main")+part("extra")), 0o600))

	r := sample()
	require.ErrorContains(t, r.Publish(docs), "whole group")
	r[0].Group = "main"
	for _, m := range []Metric{wake, steer} {
		r[0].Targets = append(r[0].Targets, Target{Metrics: []Metric{m}, System: "us", Limit: 3}.Leading("both"))
	}
	for _, r[0].Machine = range []string{"first machine", "second machine"} {
		require.NoError(t, r.Publish(docs))
	}

	assert.Regexp(t, `(?s)^intro\n<!--.*\| both +\| 5.00 ms \(steer\) .* NO .*second machine.*-->\nmethod\n$`, read(pageFile))
	assert.Equal(t, 1, strings.Count(read(pageFile), "| both"))
	assert.Regexp(t, `(?s)second machine.*not run.*old extra`, read(resultsFile))
	assert.NotRegexp(t, "first machine|old main|old headlines", read(pageFile)+read(resultsFile))
	require.NoError(t, xml.Unmarshal([]byte(read(chartFile)), new(struct{})))

	r[0].Group = "unknown"
	assert.ErrorContains(t, r.Publish(docs), fmt.Sprintf(beginMarker, "unknown"))
}
