package blackboard

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/teamboard/teamboard/api/wire"
)

func FuzzSearchText(f *testing.F) {
	for _, seed := range []string{
		"", `"a" OR b* NEAR(c) -d`, "Crème BRÛLÉE", "cre\u0300me", "Straße İstanbul", "東京タワーへ行く", "猫", "ｶﾞｰﾃﾞﾝ ½ ﬁx", "한국어", "ภาษาไทย", "go言語1.26", "\u0301", "㍿ﷺ",
	} {
		f.Add(seed, "before ")
	}
	f.Fuzz(func(t *testing.T, query, before string) {
		query, before = strings.ToValidUTF8(query, ""), strings.ToValidUTF8(before, "")
		wanted := queryWords(query)
		require.LessOrEqual(t, len(wanted), mostQueryWords)
		require.NotContains(t, wanted, "")
		require.Equal(t, wanted, queryWords(norm.NFD.String(query)), "the words depend on the normal form")

		// A value that has the query in it is found by it.
		value, indexed := before+" "+query, map[string]bool{}
		for word := range words(value, true) {
			indexed[word] = true
		}
		for _, word := range wanted {
			require.True(t, indexed[word], "%q is not indexed", word)
		}
		m := &Match{Match: wire.Match{Key: "k"}, head: value, size: len(value)}
		m.rank(wanted)
		require.Equal(t, len(wanted) > 0, m.first >= 0)
		require.True(t, utf8.ValidString(snippet(value, m.first)))
	})
}
