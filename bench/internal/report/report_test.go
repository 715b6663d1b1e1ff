package report

import (
	"encoding/xml"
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
)

func sample() *Results {
	r := &Results{Columns: []Column{{"us", "Us", Subject}, {"them", "Them", Peer}, {"gone", "Gone", Peer}}}
	r.Add(wake, "us", 1, 2, 30)
	r.Add(wake, "them", 1)
	r.Void(wake, "gone", NotRun)
	r.Add(steer, "us", 5)
	r.Add(writes, "us", 3000)
	r.Add(writes, "them", 2000)
	return r
}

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
		{Target{Metrics: []Metric{wake, steer}, Limit: 3}, "5.00 ms (steer)", "NO"},
	} {
		c.target.System = "us"
		assert.Equal(t, []string{c.measured, c.met}, sample().verdict(c.target)[3:], "%+v", c.target)
	}
}

func TestAFailedRunMeetsNoTarget(t *testing.T) {
	r := sample()
	r.Void(wake, "us", Failed)
	assert.Equal(t, Failed, r.verdict(Target{Metrics: []Metric{wake}, System: "us", Limit: 100})[4])
}

func TestOnlyPeersThatLeadAreNamed(t *testing.T) {
	assert.Equal(t, "- wake <idle>: Them\n", sample().peersAhead([]Metric{wake, writes}))
}

func TestPublishReplacesOnlyTheResults(t *testing.T) {
	docs := t.TempDir()
	file := filepath.Join(docs, pageFile)
	require.NoError(t, os.WriteFile(file, []byte("intro\n"+beginMarker+"\nold\n"+endMarker+"\nmethod\n"), 0o600))
	require.NoError(t, sample().Publish(docs, "first run"))
	require.NoError(t, sample().Publish(docs, "second run"))

	page, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^intro\n<!--.*second run.*not run.*-->\nmethod\n$`, string(page))
	assert.NotContains(t, string(page), "first run")
	assert.Equal(t, 1, strings.Count(string(page), "### Beside the peers"))
	chart, err := os.ReadFile(filepath.Join(docs, chartFile))
	require.NoError(t, err)
	require.NoError(t, xml.Unmarshal(chart, new(struct{})))

	require.NoError(t, os.WriteFile(file, []byte("no markers"), 0o600))
	assert.ErrorContains(t, sample().Publish(docs, ""), beginMarker)
}
