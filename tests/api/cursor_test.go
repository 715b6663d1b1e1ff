package api

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/teamboard/teamboard/internal/testbed"
)

func TestSinceGivesTheSameChangesAgain(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, tool := range []string{"list_blackboard", "team_status"} {
			plain := c.lead.Call(tool, nil)
			require.NotContains(t, plain, "reason")
			c.ada.write("k", "v")
			c.ada.Call("set_status", args{"status": "busy", "note": tool})
			since := args{"since": plain.Str("cursor")}

			require.Empty(t, c.lead.Call(tool, nil).List("changes"), "neither watch nor since")
			first := hasReason(t, "condition", c.lead.glance(tool, since))
			require.Len(t, first.List("changes"), 1)
			require.Equal(t, first.List("changes"), c.lead.glance(tool, since).List("changes"))
			unwatched := c.lead.Call(tool, since)
			require.Equal(t, first.List("changes"), unwatched.List("changes"))
			require.NotContains(t, unwatched, "reason")
			hasReason(t, "timeout", c.lead.glance(tool, args{"since": first.Str("cursor")}))
		}
	})
}

func TestChangesToOneThingAreMerged(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, key := range []string{"a", "b", "a", "gone", "a"} {
			c.ada.write(key, "v")
		}
		c.lead.Call("delete_blackboard", args{"key": "gone"})
		result := c.bob.glance("list_blackboard", nil)
		require.ElementsMatch(t, []string{"a", "b", "gone"}, result.Pluck("changes", "key"))
		has(t, result.Find("changes", "key", "a"), args{"type": "key.written", "version": 3})
		has(t, result.Find("changes", "key", "gone"), args{"type": "key.deleted"})
	})
}

func TestChangesThatDoNotFitComeNext(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		since, keys := c.lead.cursor(), numbered("k%02d", 25)
		for _, key := range keys {
			c.ada.write(key, "v")
		}
		var withSince, without []string
		for len(withSince) < len(keys) {
			result := hasReason(t, "condition", c.lead.glance("list_blackboard", args{"since": since, "limit": 10}))
			require.LessOrEqual(t, len(result.List("changes")), 10)
			withSince, since = append(withSince, result.Pluck("changes", "key")...), result.Str("cursor")
			without = append(without, c.bob.glance("list_blackboard", args{"limit": 10}).Pluck("changes", "key")...)
		}
		require.Equal(t, keys, withSince)
		require.Equal(t, keys, without)
	})
}

func TestWhereAWatchWithoutSinceStarts(t *testing.T) {
	seen := func(who agent, prefix string) []string {
		return who.glance("list_blackboard", args{"prefix": prefix}).Pluck("changes", "key")
	}
	cases{
		"a new member starts when it joined": func(t *testing.T, c crew) {
			c.ada.write("before", "v")
			cy := c.add(args{"name": "cy"})
			c.ada.write("after", "v")
			require.Equal(t, []string{"after"}, seen(cy, ""))
		},
		"a listing counts as an answer": func(t *testing.T, c crew) {
			c.ada.write("k", "v")
			c.lead.Call("list_blackboard", nil)
			require.Empty(t, seen(c.lead, ""))
			require.Equal(t, []string{"k"}, seen(c.bob, ""), "for that member only")
		},
		"another tool's answer does not": func(t *testing.T, c crew) {
			c.ada.write("k", "v")
			c.lead.Call("team_status", nil)
			c.lead.read("k")
			require.Equal(t, []string{"k"}, seen(c.lead, ""))
		},
		"nor does one with another filter": func(t *testing.T, c crew) {
			c.ada.write("a/1", "v")
			c.ada.write("b/1", "v")
			require.Equal(t, []string{"a/1"}, seen(c.lead, "a/"))
			require.Empty(t, seen(c.lead, "a/"))
			require.Equal(t, []string{"b/1"}, seen(c.lead, "b/"))
			require.Contains(t, seen(c.lead, ""), "b/1")
		},
		"one with no filter counts for all": func(t *testing.T, c crew) {
			c.ada.write("a/1", "v")
			require.Equal(t, []string{"a/1"}, seen(c.lead, ""))
			require.Empty(t, seen(c.lead, "a/"))
		},
		"a call that hung up uses nothing up": func(t *testing.T, c crew) {
			c.lead.watch("list_blackboard", nil).HangUp()
			c.lead.AwaitPresence("active")
			c.ada.write("k", "v")
			require.Equal(t, []string{"k"}, seen(c.lead, ""))
		},
		"operator and viewer start from now": func(t *testing.T, c crew) {
			for _, who := range []agent{c.user, c.viewer()} {
				since := who.cursor()
				c.ada.write("k", "v")
				require.Empty(t, seen(who, ""))
				hasReason(t, "condition", who.glance("list_blackboard", args{"since": since}))
			}
		},
	}.run(t)
}

func TestConcurrentWritesAreEachSeenOnce(t *testing.T) {
	const writers, each = 8, 50
	onCrew(t, func(t *testing.T, c crew) {
		since := c.user.cursor()
		var group errgroup.Group
		var written []string
		for w := range writers {
			keys := numbered(fmt.Sprintf("w%d/%%d", w), each)
			written = append(written, keys...)
			group.Go(func() error {
				for _, key := range keys {
					if _, err := c.ada.attempt(t.Context(), "write_blackboard", args{"key": key, "value": "v"}); err != nil {
						return err
					}
				}
				return nil
			})
		}
		var withSince, without []string
		for len(withSince) < len(written) || len(without) < len(written) {
			if len(withSince) < len(written) {
				result := c.user.Call("list_blackboard", args{"watch": true, "since": since})
				withSince, since = append(withSince, result.Pluck("changes", "key")...), result.Str("cursor")
			}
			if len(without) < len(written) {
				without = append(without, c.lead.Call("list_blackboard", args{"watch": true}).Pluck("changes", "key")...)
			}
		}
		require.NoError(t, group.Wait())
		require.ElementsMatch(t, written, withSince)
		require.Equal(t, withSince, without, "all watchers see one order")
	})
}

func TestRestartSkipsNoChange(t *testing.T) {
	onOwnServer(t, func(t *testing.T, s *testbed.Server) {
		c := newCrew(t, s, nil)
		c.ada.write("seen", "v")
		since := c.lead.cursor()
		c.ada.write("unseen", "v")
		s.Kill(t)
		s.Restart(t)
		require.Contains(t, c.lead.glance("list_blackboard", nil).Pluck("changes", "key"), "unseen")
		require.Equal(t, []string{"unseen"}, c.lead.glance("list_blackboard", args{"since": since}).Pluck("changes", "key"))
	})
}

func TestForeignCursorIsInvalid(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		otherTeam := newCrew(t, c.Server, nil)
		otherDatabase := newCrew(t, testbed.Start(t, testbed.SQLite), args{"name": c.Name})
		own := c.lead.cursor()
		for _, cursor := range []string{otherTeam.lead.cursor(), otherDatabase.lead.cursor(), own[:len(own)-1], "0"} {
			says(t, c.lead.Fail("cursor_invalid", "list_blackboard", args{"watch": true, "since": cursor}), "since")
		}
	})
}

func TestCursorFromAfterARestoredBackupIsInvalid(t *testing.T) {
	t.Parallel()
	s := testbed.Start(t, testbed.SQLite)
	c := newCrew(t, s, nil)
	kept := c.lead.cursor()
	s.Stop(t)
	backup := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, os.CopyFS(backup, os.DirFS(s.DataDir)))
	s.Restart(t)
	c.ada.write("lost", "v")
	lost := c.lead.cursor()

	s.Stop(t)
	s.DataDir = backup
	s.Restart(t)
	c.lead.Fail("cursor_invalid", "list_blackboard", args{"since": lost})
	c.ada.write("new", "v")
	c.ada.write("newer", "v")
	c.lead.Fail("cursor_invalid", "list_blackboard", args{"since": lost})
	require.Equal(t, []string{"new", "newer"}, c.lead.glance("list_blackboard", args{"since": kept}).Pluck("changes", "key"))
}
