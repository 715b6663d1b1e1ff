//go:build unix

package proxy

import (
	"io"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestADeadlineThatPassedUnnoticedLosesNoOutput(t *testing.T) {
	output, heldOpen, err := os.Pipe()
	require.NoError(t, err)
	defer output.Close()
	defer heldOpen.Close()
	_, err = heldOpen.WriteString("last words\n")
	require.NoError(t, err)
	require.NoError(t, output.SetReadDeadline(time.Unix(1, 0)))

	read, err := io.ReadAll(draining{output, t.Context()})
	require.ErrorIs(t, err, os.ErrDeadlineExceeded, "silence ends it")
	require.Equal(t, "last words\n", string(read))
}
