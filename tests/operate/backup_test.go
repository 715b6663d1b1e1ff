package operate

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func databaseOf(s *testbed.Server) string { return filepath.Join(s.DataDir, "teamboard.db") }

func contents(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func namesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestBackupUnderLoadRestoresOverACrashedServer(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	kept, _ := newSample(t, s)
	busy := s.NewTeam(t)
	const writers = 4
	stop := writeSteadily(t, busy.Lead, writers)
	version := func(key string) int {
		return busy.User.Go("read_blackboard", args{"key": key}).Response().JSON().Int("version")
	}
	testbed.Until(t, "the writers write", func() bool { return version("w0") > 20 && len(glance(busy.User, "").List("keys")) == writers })
	acknowledged, early := version("w0"), cursor(busy)
	name := "it's a backup?.db"
	if testbed.OnWindows() {
		name = "it's a backup #1%20.db" // No name has a question mark there.
	}
	file := filepath.Join(t.TempDir(), name)
	succeeds(t, nil, "backup", "--data", s.DataDir+"/", file)
	info, err := os.Stat(file)
	require.NoError(t, err)
	if !testbed.OnWindows() { // There a file has its folder's permissions.
		require.Equal(t, os.FileMode(0o600), info.Mode())
	}
	require.Len(t, namesIn(t, filepath.Dir(file)), 1)

	put(busy.Lead, "lost", "v")
	late := cursor(busy)
	stop()
	s.Kill(t)
	require.NotEmpty(t, contents(t, databaseOf(s)+"-wal"))
	require.NoError(t, os.WriteFile(databaseOf(s), contents(t, file), 0o600))
	refuses(t, "Start the server once", nil, "backup", "--data", s.DataDir, file)
	s.Restart(t)

	require.Equal(t, "ok", query(t, s, "PRAGMA integrity_check"))
	require.Contains(t, s.Log(), "set aside")
	busy.Lead.Fail("not_found", "read_blackboard", args{"key": "lost"})
	busy.Lead.Fail("cursor_invalid", "list_blackboard", args{"since": late})
	glance(busy.Lead, early)
	require.GreaterOrEqual(t, version("w0"), acknowledged)
	// One snapshot: each key, its versions and the log agree.
	for w := range writers {
		key := fmt.Sprint("w", w)
		read := busy.Lead.Call("read_blackboard", args{"key": key})
		require.Equal(t, strconv.Itoa(read.Int("version")), read.Str("value"))
		require.Equal(t, read.Int("version"), number(t, s, "SELECT count(*) FROM log WHERE name = '"+key+"'"))
		require.Equal(t, read.Int("version")-1, number(t, s, "SELECT count(*) FROM versions JOIN entries ON id = entry_id WHERE key = '"+key+"'"))
	}
	kept.check(t, s)

	// From now on its WAL is its own.
	put(busy.Lead, "after", "v")
	s.Kill(t)
	succeeds(t, nil, "backup", "--data", s.DataDir, file)
	s.Restart(t)
	busy.Lead.Call("read_blackboard", args{"key": "after"})
	s.Stop(t)
	require.NoError(t, os.Rename(file, databaseOf(s)))
	s.Restart(t)
	busy.Lead.Call("read_blackboard", args{"key": "after"})
}

func TestBackupDestroysNothing(t *testing.T) {
	t.Parallel()
	s, dir := testbed.Start(t, testbed.SQLite), t.TempDir()
	team := s.NewTeam(t)
	notes, link, earlier := filepath.Join(dir, "notes.txt"), filepath.Join(dir, "link"), filepath.Join(dir, "earlier.db")
	require.NoError(t, os.WriteFile(notes, []byte("mine"), 0o600))
	require.NoError(t, os.Symlink(databaseOf(s), link))
	for target, why := range map[string]string{
		databaseOf(s): "server's database", link: "server's database", databaseOf(s) + "-journal": "server's database",
		databaseOf(s) + "-wal": "not an earlier backup", notes: "not an earlier backup",
		dir: "is a folder", filepath.Join(dir, "no", "such"): "cannot write in the folder", "-": "stdout",
	} {
		refuses(t, why, nil, "backup", "--data", s.DataDir, target)
	}
	refuses(t, "no database.*pg_dump", nil, "backup", "--data", dir, earlier)
	refuses(t, "pg_dump", testbed.Environ("TEAMBOARD_DB=postgres://db/teamboard"), "backup", "--data", s.DataDir, earlier)
	require.Equal(t, "mine", string(contents(t, notes)))
	put(team.Lead, "k", "v")

	// A backup that fails half way leaves the earlier one, and nothing else.
	succeeds(t, testbed.Environ("TEAMBOARD_DATA="+s.DataDir), "backup", earlier)
	saved := contents(t, earlier)
	s.Stop(t)
	damaged := contents(t, databaseOf(s))
	page := number(t, s, "SELECT rootpage FROM sqlite_master WHERE name = 'entries'")
	damaged[(page-1)*number(t, s, "PRAGMA page_size")] = 0xff
	require.NoError(t, os.WriteFile(databaseOf(s), damaged, 0o600))
	refuses(t, "was not written.*damaged", nil, "backup", "--data", s.DataDir, earlier)
	require.Equal(t, saved, contents(t, earlier))
	require.Equal(t, []string{"earlier.db", "link", "notes.txt"}, namesIn(t, dir))
}

func TestPgDumpRestoresWhole(t *testing.T) {
	t.Parallel()
	s, target := testbed.Start(t, testbed.Postgres), testbed.NewDatabase(t)
	kept, team := newSample(t, s)
	file := filepath.Join(t.TempDir(), "teamboard.dump")
	postgres := func(program string, words ...string) {
		out, err := exec.Command(testbed.Need(t, program), words...).CombinedOutput()
		require.NoError(t, err, string(out))
	}
	postgres("pg_dump", "--format=custom", "--file", file, s.DB)
	put(team.Lead, "lost", "v")
	postgres("pg_restore", "--single-transaction", "--no-owner", "--dbname", target, file)
	restored := testbed.StartWith(t, testbed.Config{DB: target})
	team.Lead.On(restored).Fail("cursor_invalid", "list_blackboard", args{"since": cursor(team)})
	kept.check(t, restored)
}
