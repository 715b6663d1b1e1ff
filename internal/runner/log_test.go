package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func logWith(t *testing.T, dir, output string) *agentLog {
	log, err := openLog(dir, "apollo", "ada", []string{"agent"})
	require.NoError(t, err)
	t.Cleanup(func() { log.Close() })
	_, err = log.WriteString(output)
	require.NoError(t, err)
	return log
}

func TestLastLinesArePlainTextOfThisRun(t *testing.T) {
	dir := t.TempDir()
	logWith(t, dir, "an earlier run\n")
	log := logWith(t, dir, "\x1b]0;title\a\x1b[31mred\x1b[0m\r\n\n\x00nul \xff\n  key tb_SECRET")
	require.Equal(t, "red\nnul \uFFFD\n  key [token]", log.lastLines("tb_SECRET"))

	long := logWith(t, dir, strings.Repeat("語", 1<<20)+"the end\n").lastLines("tb_SECRET")
	require.True(t, strings.HasSuffix(long, "語the end") && utf8.ValidString(long), long)
	require.LessOrEqual(t, len(long), tailBytes+len("…"))
}

func TestLargeLogIsSetAsideAtTheNextStart(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, logWith(t, dir, "").Truncate(rotateAbove+1))
	path := logWith(t, dir, "").Name()
	now, err := os.Stat(path)
	require.NoError(t, err)
	require.Less(t, now.Size(), int64(100))
	require.FileExists(t, path+".1")
}

func TestEveryNameGetsAFileOfItsOwnInTheFolder(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"ada", "李雷", ".", "..", "a b", "a_b", "a\\b", strings.Repeat("𠀀", 64), strings.Repeat("𠀀", 63)} {
		dir := t.TempDir()
		log, err := openLog(dir, name, name, nil)
		require.NoError(t, err)
		log.Close()
		require.Equal(t, dir, filepath.Dir(filepath.Dir(log.Name())))
		require.False(t, seen[fileName(name)], name)
		seen[fileName(name)] = true
	}
	require.Equal(t, "李雷", fileName("李雷"))
}
