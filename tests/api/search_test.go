package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/teamboard/teamboard/internal/testbed"
)

func (a agent) search(query string) []string {
	a.t.Helper()
	return a.Call("search_blackboard", args{"query": query}).Pluck("matches", "key")
}

func TestSearchIgnoresCaseAndAccentsInAnyScript(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		for key, value := range map[string]string{
			"fr": "Le CAFÉ de Zoe\u0308", "de": "Große Straße in Łódź", "ru": "Привет, мир", "zh": "我们的数据库迁移已经完成",
			"ja": "東京でﾃﾞｰﾀベースを移行しますAPI", "ko": "데이터베이스를 옮겼다", "plans/roadmap": "nothing else",
		} {
			c.ada.write(key, value)
		}
		for query, key := range map[string]string{
			"cafe": "fr", "zoë Café": "fr", "STRASSE lodz": "de", "ПРИВЕТ": "ru", "数据库": "zh", "迁": "zh",
			"データベース": "ja", "東京 api": "ja", "데이터베이스": "ko", "roadmap": "plans/roadmap",
		} {
			require.Equal(t, []string{key}, c.bob.search(query), query)
		}
		require.Empty(t, c.bob.search("库数"))
		require.Empty(t, c.bob.search("cafe roadmap"))
	})
}

func TestAnyTextIsAQuery(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("k", "cats and dogs or not near")
		for _, query := range []string{`"cats`, "cats AND (dogs", "-cats*", "cats OR NOT dogs", "cats NEAR dogs", "!cats & dogs:", "'; cats --"} {
			require.Equal(t, []string{"k"}, c.bob.search(query), query)
		}
		for _, query := range []string{"", "*", `"`, "%", "()", "\\", strings.Repeat("word ", 10000), strings.Repeat("x", 100000)} {
			require.Empty(t, c.bob.search(query))
		}
	})
}

func TestSearchSeesEveryAcknowledgedWrite(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		other := newCrew(t, c.Server, nil)
		other.ada.write("theirs", "first")
		require.Equal(t, []string{"theirs"}, other.ada.search("first"))

		c.ada.write("k", "first")
		require.Equal(t, []string{"k"}, c.bob.search("first"))
		c.ada.write("k", "second")
		require.Empty(t, c.bob.search("first"))
		has(t, c.bob.Call("search_blackboard", args{"query": "second"}), args{"matches.0.version": 2, "matches.0.snippet": "second"})
		c.lead.Call("delete_blackboard", args{"key": "k"})
		require.Empty(t, c.bob.search("second"))
		_, err := c.Server.SQL(t, fmt.Sprintf("INSERT INTO board (team, key, value) VALUES ('%s', 'k', 'third');", c.Name))
		require.NoError(t, err)
		require.Equal(t, []string{"k"}, c.bob.search("third"))

		c.ada.write("long", strings.Join(numbered("w%d", 130000), " ")+" needle in a haystack")
		// On a slow machine one call may not be enough to index so much, and its answer says to search again.
		testbed.Until(t, "the index has caught up", func() bool {
			return c.bob.Go("search_blackboard", args{"query": "needle"}).Response().Code() != "unavailable"
		})
		require.Contains(t, c.bob.Call("search_blackboard", args{"query": "needle"}).Str("matches.0.snippet"), "w129999 needle in")
	})
}

func TestSearchPutsTheBestFirstAndPagesThroughAll(t *testing.T) {
	onCrew(t, func(t *testing.T, c crew) {
		c.ada.write("best", "retry policy: retry twice, then stop")
		keys := numbered("noise/%03d", 450)
		for _, key := range keys {
			c.ada.write(key, "a long note on other things that says retry only once")
		}
		found := pluckAll(c.bob.allPages("search_blackboard", args{"query": "retry"}), "matches", "key")
		require.Equal(t, "best", found[0])
		require.ElementsMatch(t, keys, found[1:])
		require.ElementsMatch(t, keys[:10], c.bob.Call("search_blackboard", args{"query": "retry", "prefix": "noise/00"}).Pluck("matches", "key"))
	})
}
