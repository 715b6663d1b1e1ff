package api

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

// drop saves a file under the team's part of the drop folder, and returns its path.
func (c crew) drop(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(c.Server.DataDir, "drop", c.Name, filepath.FromSlash(name))
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (a agent) awaitKey(key string) obj {
	a.t.Helper()
	hasReason(a.t, "condition", a.Call("safe_wait", args{"keys": key}))
	return a.read(key)
}

func TestADroppedFileBecomesAKey(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		wait := c.lead.watch("list_blackboard", nil)
		path := c.drop(t, "Ada/notes/deep/plan.md", "one\r\n")
		has(t, endsWith(t, "condition", wait), args{"changes.0.key": "notes/deep/plan.md", "changes.0.by": "ada", "changes.0.preview": "one\r\n"})

		wait = c.lead.watch("list_blackboard", nil)
		require.NoError(t, os.Rename(c.drop(t, "Ada/notes/deep/plan.md.tmp", "two"), path))
		has(t, endsWith(t, "condition", wait), args{"changes.0.version": 2, "changes.0.preview": "two"})

		require.NoError(t, os.Remove(path))
		for _, name := range []string{".plan.md.swp", "plan.md~", "#plan.md#", "plan.md.bak", "4913", "plan.md.tmp.123.456", ".git/config"} {
			c.drop(t, "ada/"+name, "scratch")
		}
		for key, content := range map[string]string{"utf8": "\xef\xbb\xbfé", "le": "\xff\xfe\xe9\x00", "be": "\xfe\xff\x00\xe9"} {
			c.drop(t, "bob/"+key, content)
			has(t, c.lead.awaitKey(key), args{"value": "é", "written_by": "bob"})
		}
		require.Equal(t, []string{"be", "le", "notes/deep/plan.md", "utf8"}, c.lead.keys())
	})
}

func TestAFileThatCannotBeTakenStaysAndItsMemberIsTold(t *testing.T) {
	refused := func(content, cause string, arrange func(c crew)) func(*testing.T, crew) {
		return func(t *testing.T, c crew) {
			arrange(c)
			// Only a rename is atomic: a slow write could be taken half done.
			draft := c.drop(t, "ada/report.txt.tmp", content)
			path := strings.TrimSuffix(draft, ".tmp")
			require.NoError(t, os.Rename(draft, path))
			testbed.Until(t, "ada has a notice", func() bool { return len(c.ada.received("system")) > 0 })
			require.Regexp(t, `ada/report.txt.*`+cause, c.ada.received("system")[0].Str("body"))
			require.FileExists(t, path)
			require.Empty(t, c.lead.keys())
		}
	}
	asItIs := func(crew) {}
	cases{
		"latin-1":   refused("caf\xe9", "not text", asItIs),
		"binary":    refused("a\x00b", "not text", asItIs),
		"too large": refused(strings.Repeat("x", mib+1), "1 MiB", asItIs),
		"huge":      refused(strings.Repeat("x", 3*mib), "1 MiB", asItIs),
		"policy":    refused("x", "write_policy", func(c crew) { c.lead.Call("team_update", args{"write_policy": "lead_only"}) }),
		"hold":      refused("x", "on hold", func(c crew) { c.lead.hold("ada", "stop") }),
		"link": func(t *testing.T, c crew) {
			secret := filepath.Join(t.TempDir(), "secret")
			require.NoError(t, os.WriteFile(secret, []byte("x"), 0o600))
			require.NoError(t, os.Symlink(secret, filepath.Join(filepath.Dir(c.drop(t, "ada/.keep", "")), "link")))
			require.Contains(t, c.ada.Call("safe_wait", nil).Str("steer_content"), "link")
			require.Empty(t, c.lead.keys())
		},
		"unknown member": func(t *testing.T, c crew) {
			c.drop(t, "adda/k", "x")
			require.Contains(t, c.lead.Call("safe_wait", nil).Str("steer_content"), `Did you mean "ada"`)
		},
	}.run(t)
}

func TestAFileIsTakenOnceAcrossRestarts(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		c.drop(t, "ada/old", "from the file")
		c.drop(t, "ada/edited", "before")
		c.lead.awaitKey("old")
		c.lead.awaitKey("edited")
		c.bob.write("old", "later")

		s.Kill(t)
		c.drop(t, "ada/new", "while down")
		c.drop(t, "ada/edited", "after")
		s.Restart(t)
		has(t, c.lead.read("new"), args{"value": "while down"})
		has(t, c.lead.read("edited"), args{"value": "after", "version": 2})
		has(t, c.lead.read("old"), args{"value": "later", "version": 2})

		wait := c.lead.watch("list_blackboard", nil)
		c.drop(t, "ada/old", "from the file")
		has(t, endsWith(t, "condition", wait), args{"changes.0.key": "old", "changes.0.version": 3})
	})
}
