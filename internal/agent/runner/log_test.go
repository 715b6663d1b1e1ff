package runner

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func logWith(t *testing.T, dir, output string) *agentLog {
	log, err := openLog(dir, "apollo", "ada", []string{"agent"})
	require.NoError(t, err)
	t.Cleanup(func() { log.close() })
	_, err = log.file.WriteString(output)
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

func TestLargeLogIsSetAside(t *testing.T) {
	long := strings.Repeat("x", rotateAbove)
	requireSetAside := func(t *testing.T, log *agentLog, end string) {
		now, err := log.file.Stat()
		require.NoError(t, err)
		require.Less(t, now.Size(), int64(1000))
		aside, err := os.ReadFile(log.path() + ".1")
		require.NoError(t, err)
		require.True(t, strings.HasSuffix(string(aside), long+end))
	}
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		logWith(t, dir, long+"at a start")
		requireSetAside(t, logWith(t, dir, ""), "at a start")

		running := logWith(t, dir, long+"while it runs")
		stop := running.keepShort()
		time.Sleep(rotateEvery + time.Second)
		stop()
		requireSetAside(t, running, "while it runs")
		_, err := running.file.WriteString("and on\n")
		require.NoError(t, err)
		require.Regexp(t, `ada\.log\.1\nand on$`, running.lastLines("secret"))
	})
}

func TestEveryNameGetsAFileOfItsOwnInTheFolder(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range []string{"ada", "李雷", ".", "..", "a b", "a_b", "a\\b", strings.Repeat("𠀀", 64), strings.Repeat("𠀀", 63)} {
		dir := t.TempDir()
		log, err := openLog(dir, name, name, nil)
		require.NoError(t, err)
		log.close()
		require.Equal(t, dir, filepath.Dir(filepath.Dir(log.path())))
		require.False(t, seen[fileName(name)], name)
		seen[fileName(name)] = true
	}
	require.Equal(t, "李雷", fileName("李雷"))
}
