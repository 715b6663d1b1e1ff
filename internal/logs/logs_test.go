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
		require.Equal(t, mostRepeats+1, strings.Count(out.String(), "\n"))

		time.Sleep(window)
		synctest.Wait()
		logger.Warn("again", "i", 100)
		flush()
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")[mostRepeats+1:]
		require.Len(t, lines, 2)
		require.Contains(t, lines[0], "msg=again i=99 repeats=95")
		require.Contains(t, lines[1], "msg=again i=100")
	})
}
