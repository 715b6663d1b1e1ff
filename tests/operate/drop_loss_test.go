//go:build linux

package operate

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// dropper saves files in a team's part of the drop folder.
type dropper struct {
	*testbed.Team
	t *testing.T
}

func newDropper(t *testing.T, s *testbed.Server) dropper {
	return dropper{s.NewTeam(t, "ada", "bob"), t}
}

func (d dropper) path(name string) string {
	return filepath.Join(d.Server.DataDir, "drop", d.Name, name)
}

func (d dropper) save(name, content string) {
	require.NoError(d.t, os.MkdirAll(filepath.Dir(d.path(name)), 0o700))
	require.NoError(d.t, os.WriteFile(d.path(name), []byte(content), 0o600))
}

func (d dropper) read(key string) testbed.JSON {
	return d.User.Call("read_blackboard", args{"key": key})
}

func (d dropper) await(key string) testbed.JSON {
	d.t.Helper()
	require.Equal(d.t, "condition", d.User.Call("safe_wait", args{"keys": key, "timeout": 25}).Str("reason"), key)
	return d.read(key)
}

// adasNotices waits until ada has one, and returns all of them.
func (d dropper) adasNotices() (bodies []string) {
	d.t.Helper()
	testbed.Until(d.t, "ada has a notice", func() bool {
		bodies = nil
		for _, message := range d.User.Call("read_messages", args{"show": "team"}).List("messages") {
			if message.Str("to") == "ada" {
				bodies = append(bodies, message.Str("body"))
			}
		}
		return bodies != nil
	})
	return bodies
}

func TestFolderThatIsCopiedBackUndoesNoLaterWrite(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		for _, removedFirst := range []bool{true, false} {
			d := newDropper(t, s)
			d.save("ada/plan", "from the file")
			d.save("ada/untouched", "v")
			d.await("plan")
			d.await("untouched")
			put(d.Lead, "plan", "later")

			if removedFirst {
				require.NoError(t, os.RemoveAll(d.path("")))
			}
			d.save("ada/plan", "from the file")
			d.save("ada/untouched", "v")
			d.save("ada/new", "v")
			d.await("new")
			require.Equal(t, "later", d.read("plan").Str("value"))
		}
	})
}

func TestOlderFolderThatIsMovedBackUndoesNoLaterWrite(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		d := newDropper(t, s)
		d.save("ada/plan", "second")
		d.await("plan")
		put(d.Lead, "plan", "later")

		older := filepath.Join(s.DataDir, "older")
		require.NoError(t, os.Mkdir(older, 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(older, "plan"), []byte("first"), 0o600))
		require.NoError(t, os.Chtimes(filepath.Join(older, "plan"), time.Time{}, time.Now().Add(-time.Hour)))
		require.NoError(t, os.RemoveAll(d.path("ada")))
		require.NoError(t, os.Rename(older, d.path("ada")))
		require.Contains(t, d.adasNotices()[0], "would undo")
		require.Equal(t, "later", d.read("plan").Str("value"))
	})
}

func TestRestartUnderAnEarlierHostNameUndoesNoLaterWrite(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		d := newDropper(t, s)
		d.save("ada/plan", "from the file")
		d.await("plan")
		put(d.Lead, "plan", "later")
		s.Stop(t)
		// The file was taken under another name, and under this one an earlier text was.
		query(t, s, `INSERT INTO dropped_files SELECT path, 'another host', content, saved_at, seen_at FROM dropped_files;
			UPDATE dropped_files SET content = 'earlier', saved_at = 1 WHERE folder <> 'another host'`)
		s.Restart(t)
		require.Equal(t, "later", d.read("plan").Str("value"))
	})
}

func TestFileFoundAtTheStartUndoesNoWriteAfterItsSave(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		d := newDropper(t, s)
		put(d.Lead, "plan", "later")
		s.Stop(t)
		for name, age := range map[string]time.Duration{"ada/plan": time.Hour, "ada/both": time.Minute, "bob/both": time.Second} {
			d.save(name, "from "+name)
			require.NoError(t, os.Chtimes(d.path(name), time.Time{}, time.Now().Add(-age)))
		}
		s.Restart(t)
		require.Equal(t, "later", d.read("plan").Str("value"))
		require.Equal(t, "from bob/both", d.read("both").Str("value"), "of two files for one key, the later wins")
		require.Regexp(t, `ada/plan .*would undo`, d.adasNotices()[0])
	})
}

func TestBacklogIsTakenWhileServingAndItsRefusalsAreOneNotice(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		const files = 1000
		d := newDropper(t, s)
		s.Stop(t)
		for i := range files {
			content := "text"
			if i%10 == 0 {
				content = "\x00"
			}
			d.save(fmt.Sprintf("ada/%04d", i), content)
		}
		s.Restart(t)
		testbed.Until(t, "the backlog is taken", func() bool { return number(t, s, "SELECT count(*) FROM board") == files*9/10 })
		require.Regexp(t, `^100 files .*\n- .*ada/0000.* 97 more: It is not text`, d.adasNotices()[0])

		s.Restart(t)
		d.save("ada/last", "v")
		d.await("last")
		require.Len(t, d.adasNotices(), 1)
		require.Equal(t, 1, number(t, s, "SELECT max(version) FROM board"))
	})
}

func TestFileNameWithItsAccentApartIsFoundAsTyped(t *testing.T) {
	t.Parallel()
	d := newDropper(t, testbed.Start(t, testbed.SQLite))
	put(d.Lead, "old/cafe\u0301", "a key from before")
	d.save("ada/old/cafe\u0301", "stays that key")
	d.save("ada/cafe\u0301", "v")
	d.await("caf\u00e9")
	require.Equal(t, "stays that key", d.read("old/cafe\u0301").Str("value"))
}

func TestSlowSaveIsTakenWhole(t *testing.T) {
	t.Parallel()
	d := newDropper(t, testbed.Start(t, testbed.SQLite))
	d.save("ada/.keep", "")
	slow, err := os.Create(d.path("ada/slow"))
	require.NoError(t, err)
	fmt.Fprint(slow, "first half, ")
	time.Sleep(300 * time.Millisecond)
	fmt.Fprint(slow, "second half")
	require.NoError(t, slow.Close())

	taken := d.await("slow")
	require.Equal(t, "first half, second half", taken.Str("value"))
	require.Equal(t, 1, taken.Int("version"))
}

func TestFilesDroppedWhileDescriptorsAreUsedUpAreTakenLater(t *testing.T) {
	t.Parallel()
	d := newDropper(t, testbed.Start(t, testbed.SQLite))
	d.save("ada/first", "v")
	d.await("first")

	restore := d.Server.UseUpDescriptors(t)
	d.save("ada/file", "v")
	d.save("bob/in/a/new/folder", "v")
	testbed.Until(t, "the server has tried", func() bool { return strings.Contains(d.Server.Log(), "too many open files") })
	time.Sleep(200 * time.Millisecond) // The file is read once it has been quiet.
	restore()

	d.await("file")
	d.await("in/a/new/folder")
	require.Empty(t, d.User.Call("read_messages", args{"show": "team"}).List("messages"))
}

func TestFileIsTakenThoughItsEventIsMissing(t *testing.T) {
	t.Parallel()
	d := newDropper(t, testbed.Start(t, testbed.SQLite))
	d.save("ada/cut", "before")
	d.await("cut")
	// A write through a link from outside raises no event in the folder. macOS reports a cut as a change of mode.
	outside := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Link(d.path("ada/cut"), outside))
	require.NoError(t, os.Truncate(outside, 1))
	require.NoError(t, os.Chmod(d.path("ada/cut"), 0o600))
	testbed.Until(t, "the cut is taken", func() bool { return d.read("cut").Str("value") == "b" })
}

func TestFingerprintsOfFilesThatAreLongGoneArePruned(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *testbed.Server) {
		d := newDropper(t, s)
		for _, key := range []string{"stays", "goes"} {
			d.save("ada/"+key, "v")
			d.await(key)
		}
		s.Stop(t)
		require.NoError(t, os.Remove(d.path("ada/goes")))
		query(t, s, "UPDATE dropped_files SET seen_at = 1")
		s.Restart(t)
		testbed.Until(t, "one is left, and renewed", func() bool {
			return query(t, s, "SELECT count(*) FROM dropped_files; SELECT count(*) FROM dropped_files WHERE seen_at > 1") == "1\n1"
		})
	})
}
