package blackboard

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func wordsOf(text string) map[string]bool {
	found := map[string]bool{}
	for word := range words(text, true) {
		found[word] = true
	}
	return found
}

func TestPartsHaveEveryWordOfTheValue(t *testing.T) {
	var unspaced strings.Builder
	for i := range 20_000 {
		unspaced.WriteRune(rune(0x4E00 + i))
	}
	for _, value := range []string{
		strings.Repeat("héllo wörld, ", 5000),
		unspaced.String(),
		"x" + unspaced.String(),
	} {
		inParts := map[string]bool{}
		for _, part := range split(value) {
			require.LessOrEqual(t, part.end-part.start, partSize+longestWord)
			maps.Copy(inParts, wordsOf(value[part.start:part.end]))
		}
		require.True(t, maps.Equal(wordsOf(value), inParts))
	}
	require.Greater(t, len(split(strings.Repeat("\x80", 4*partSize))), 1, "bytes that are not UTF-8 are cut anywhere")
}
