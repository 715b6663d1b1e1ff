package testbed

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClusterKeepsItsDataAndPortOverARestart(t *testing.T) {
	cluster := NewCluster(t)
	database := cluster.NewDatabase(t)
	require.NoError(t, execSQL(database, "CREATE TABLE kept ()"))
	require.Error(t, execSQL(cluster.NewDatabase(t), "TABLE kept"), "each database is new")

	cluster.Stop(t)
	require.Error(t, execSQL(database, "TABLE kept"))
	cluster.Start(t)
	require.NoError(t, execSQL(database, "TABLE kept"))
}
