package api

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryGuaranteeNamesTestsThatExist(t *testing.T) {
	var files []string
	for _, folders := range []string{"tests/*", "internal/agent/*", "api/client", "watch"} {
		found, err := filepath.Glob("../../" + folders + "/*_test.go")
		require.NoError(t, err)
		files = append(files, found...)
	}
	var sources strings.Builder
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		sources.Write(source)
	}
	page, err := os.ReadFile("../../docs/using/guarantees.md")
	require.NoError(t, err)

	rows := regexp.MustCompile(`(?m)^\| .*`).FindAllString(string(page), -1)
	require.NotEmpty(t, rows)
	for _, row := range rows {
		names := regexp.MustCompile(`\bTest\w+`).FindAllString(row, -1)
		assert.True(t, names != nil || strings.HasPrefix(row, "| Guarantee |"), "no test holds %s", row)
		for _, name := range names {
			assert.True(t, strings.Contains(sources.String(), "\nfunc "+name+"(t *testing.T)"), "there is no %s", name)
		}
	}
}
