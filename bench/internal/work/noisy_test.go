package work

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAToolWithNoWorstCaseFailsEvenARunOfAnother(t *testing.T) {
	routes := map[string]string{"task_get": "/v1/tools/task_get"}
	cases, err := chooseCases(routes, "task_get")
	require.NoError(t, err)
	require.Len(t, cases, 1)

	routes["brand_new"] = "/v1/tools/brand_new"
	_, err = chooseCases(routes, "task_get")
	require.ErrorContains(t, err, "brand_new has no worst case")
}
