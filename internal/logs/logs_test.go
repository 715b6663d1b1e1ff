package logs

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRepeatsAreSummedUpWhenTheirWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		logger, flush, err := New(&out, "Warning", "text")
		require.NoError(t, err)
		logger.Info("below the level")
		for i := range 100 {
			logger.Warn("again", "i", i)
		}
		logger.Warn("once")

		time.Sleep(window)
		synctest.Wait()
		logger.Warn("again", "i", 100)
		flush()
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		require.Len(t, lines, mostRepeats+3)
		require.Contains(t, lines[mostRepeats], "msg=once")
		require.Contains(t, lines[mostRepeats+1], "msg=again i=99 repeats=95")
		require.Contains(t, lines[mostRepeats+2], "msg=again i=100")
	})
}
