package stats

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestQuantile(t *testing.T) {
	descending := make([]float64, 101)
	for i := range descending {
		descending[i] = float64(100 - i)
	}
	assert.InDelta(t, 0, Quantile(descending, 0), 1e-9)
	assert.InDelta(t, 99, Quantile(descending, 0.99), 1e-9)
	assert.InDelta(t, 100, Quantile(descending, 1), 1e-9)
	assert.InDelta(t, 100, descending[0], 0, "the samples keep their order")

	assert.InDelta(t, 2.5, Median([]float64{1000, 1, 3, 2}), 1e-9)
	assert.InDelta(t, 7, Quantile([]float64{7}, 0.99), 0)
	assert.True(t, math.IsNaN(Median(nil)), "no samples must not read as zero time")
}

func TestMillisKeepsFractions(t *testing.T) {
	assert.InDelta(t, 0.25, Millis(250*time.Microsecond), 1e-9)
}
