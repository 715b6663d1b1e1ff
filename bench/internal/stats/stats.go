// Package stats reduces samples to figures.
package stats

import (
	"math"
	"slices"
	"time"
)

// Quantile returns the value below which the share q of the samples lies,
// interpolating between neighbours. It is NaN when there are none.
func Quantile(samples []float64, q float64) float64 {
	if len(samples) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(samples))
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	below := int(whole)
	above := min(below+1, len(sorted)-1)
	return sorted[below] + fraction*(sorted[above]-sorted[below])
}

// Median is the quantile 0.5.
func Median(samples []float64) float64 { return Quantile(samples, 0.5) }

// Millis is d in milliseconds, the unit of every time in the report.
func Millis(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
