package history

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnUnsetHistoryKeepsTheDefault(t *testing.T) {
	require.Equal(t, DefaultKeep, NewPruner(nil, 0).keep)
}
