package web

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRenderingIsPromptAfterQuietAndBoundedUnderLoad(t *testing.T) {
	const cost = 10 * time.Millisecond
	var p pace
	start := time.Now()
	now, renderings := start, 0
	for ; now.Sub(start) < time.Minute; renderings++ {
		if renderings < 8 {
			require.Zero(t, p.delay(now))
		}
		now = now.Add(p.delay(now) + cost)
		p.charge(now, cost)
	}
	require.InEpsilon(t, time.Minute/renderShare, time.Duration(renderings)*cost, 0.05)

	now = now.Add(time.Hour)
	for range 100 {
		p.charge(now, time.Minute)
	}
	require.LessOrEqual(t, p.delay(now), longestRest)
}
