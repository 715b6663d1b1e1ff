package testbed

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Metrics scrapes the server. A key is a series as it is printed, such as teamboard_waits_total{reason="steer"}.
func (s *Server) Metrics(t testing.TB) map[string]float64 {
	t.Helper()
	response := s.Operator(t).Request(http.MethodGet, "/metrics", "")
	require.Equal(t, http.StatusOK, response.Status, response.Body)
	series := map[string]float64{}
	for line := range strings.Lines(response.Body) {
		if gap := strings.LastIndex(line, " "); line[0] != '#' {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[gap:]), 64)
			require.NoError(t, err, line)
			series[line[:gap]] = value
		}
	}
	return series
}
