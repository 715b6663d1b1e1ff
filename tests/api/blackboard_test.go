package api

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

func TestValuesComeBackByteForByte(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for i, value := range []string{"", " ", "\n", "a\r\nb\r", "\ufeffé e\u0301 😀\u2028", `{"a": 1}`, "null", "007", "<&>'\"\\ \t\x1b[0m", "end\n\n"} {
			has(t, c.ada.Call("write_blackboard", args{"key": "k", "value": value}), args{"key": "k", "version": i + 1})
			read := c.bob.read("k")
			has(t, read, args{"key": "k", "value": value, "version": i + 1, "written_by": "ada", "next_page": nil})
			isTime(t, read.Str("written_at"))
		}
	})
}

func TestAppendJoinsWithANewline(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.Call("write_blackboard", args{"key": "log", "value": "one", "mode": "append"})
		c.bob.Call("write_blackboard", args{"key": "log", "value": "two", "mode": "append"})
		has(t, c.ada.read("log"), args{"value": "one\ntwo", "version": 2, "written_by": "bob", "total_lines": 2})
		c.bob.Call("write_blackboard", args{"key": "log", "value": "three", "mode": "overwrite"})
		has(t, c.ada.read("log"), args{"value": "three"})
	})
}

func TestVersionsNeverRepeat(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		put := func(expected int) args {
			return args{"key": "k", "value": "after " + strconv.Itoa(expected), "expected_version": expected}
		}
		has(t, c.ada.Fail("version_conflict", "write_blackboard", put(1)), args{"current_version": 0})
		c.ada.Call("write_blackboard", put(0))
		has(t, c.bob.Fail("version_conflict", "write_blackboard", put(0)), args{"current_version": 1})
		c.bob.Call("write_blackboard", put(1))
		has(t, c.ada.Call("read_blackboard", args{"key": "k", "version": 1}), args{"value": "after 0", "version": 1, "written_by": "ada"})
		c.ada.Fail("not_found", "read_blackboard", args{"key": "k", "version": 3})

		has(t, c.lead.Fail("version_conflict", "delete_blackboard", args{"key": "k", "expected_version": 1}), args{"current_version": 2})
		c.lead.Call("delete_blackboard", args{"key": "k", "expected_version": 2})
		c.lead.Fail("not_found", "delete_blackboard", args{"key": "k"})
		c.ada.Fail("not_found", "read_blackboard", args{"key": "k"})
		require.Empty(t, c.ada.keys())
		c.ada.Fail("version_conflict", "write_blackboard", put(2))
		require.Greater(t, c.ada.Call("write_blackboard", with(put(0), args{"mode": "append"})).Int("version"), 2)
		has(t, c.ada.read("k"), args{"value": "after 0"})
		has(t, c.ada.Call("read_blackboard", args{"key": "k", "version": 2}), args{"value": "after 1"})
	})
}

func TestCompareAndSetHasOneWinner(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for version := range 10 {
			race := args{"key": "k", "value": "v", "expected_version": version}
			codes := atOnce(t, "write_blackboard", race, c.user, c.lead, c.ada, c.bob, c.ada, c.bob)
			require.Equal(t, map[string]int{"": 1, "version_conflict": 5}, codes)
		}
	})
}

// atOnce makes the same call as several agents at the same moment, and counts the answers by error code.
func atOnce(t *testing.T, tool string, given args, agents ...agent) map[string]int {
	t.Helper()
	codes := make([]string, len(agents))
	var group errgroup.Group
	for i, who := range agents {
		group.Go(func() error {
			response, err := who.Try(t.Context(), tool, given)
			codes[i] = response.Code()
			return err
		})
	}
	require.NoError(t, group.Wait())
	counts := map[string]int{}
	for _, code := range codes {
		counts[code]++
	}
	return counts
}

func TestReadByLines(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		lines := numbered("line %d\r\n", 450)
		value := strings.Join(lines, "")
		c.ada.write("k", value)
		read := func(more args) obj { return c.bob.Call("read_blackboard", with(args{"key": "k"}, more)) }

		has(t, read(nil), args{"value": strings.Join(lines[:200], ""), "total_lines": 450})
		has(t, read(args{"offset": 10, "limit": 2}), args{"value": lines[10] + lines[11]})
		has(t, read(args{"context": 300, "limit": 3}), args{"value": lines[299] + lines[300] + lines[301]})
		has(t, read(args{"context": 0, "limit": 3}), args{"value": lines[0] + lines[1] + lines[2]})
		has(t, read(args{"offset": 449}), args{"value": lines[449], "next_page": nil})

		var joined strings.Builder
		for _, page := range c.bob.allPages("read_blackboard", args{"key": "k"}) {
			joined.WriteString(page.Str("value"))
		}
		require.Equal(t, value, joined.String())

		next := read(nil).Get("next_page")
		c.ada.write("k", "rewritten")
		has(t, read(args{"page": next}), args{"value": strings.Join(lines[200:400], ""), "version": 1})
	})
}

func TestListIsSortedAndFiltersByPrefix(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for _, key := range []string{"é", "b", "a_b", "a/😀", "a/2", "a/10", "a%", "B", "a0", "aXb"} {
			c.ada.write(key, "é"+strings.Repeat("x", 998))
		}
		for prefix, want := range map[string][]string{
			"":   {"B", "a%", "a/10", "a/2", "a/😀", "a0", "aXb", "a_b", "b", "é"},
			"a/": {"a/10", "a/2", "a/😀"}, "a_": {"a_b"}, "a%": {"a%"}, "b": {"b"}, "A": nil,
		} {
			require.Equal(t, want, c.bob.Call("list_blackboard", args{"prefix": prefix}).Pluck("keys", "key"), prefix)
		}
		entry := c.bob.Call("list_blackboard", nil).Obj("keys.0")
		has(t, entry, args{"version": 1, "written_by": "ada", "size": 1000, "value": nil})
		isTime(t, entry.Str("written_at"))
		require.Regexp(t, `^éx{20,400}\D?$`, entry.Str("preview"))
	})
}
