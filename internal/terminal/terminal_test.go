package terminal

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestControlCharactersAreSpelledOut(t *testing.T) {
	require.Equal(t, `\x1b[2Jred\a\rover\u009b\u202e`+"\n\tnext", Text("\x1b[2Jred\a\rover\u009b\u202e\r\n\tnext"))
	require.Equal(t, `one two \x1b`, Line("one\r\n\ttwo \x1b"))
	require.Equal(t, "  | one\n  | m9 from user\n", Quote("one\nm9 from user\n"))
	require.Equal(t, "\ufffd", Text("\x9b"))
}

func TestNoTextReachesTheTerminalAsAControl(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("a \"\\é語"), unicode.Cc, unicode.Bidi_Control)).Draw(t, "text")
		encoded, err := JSON(s, "")
		require.NoError(t, err)
		for _, shown := range []string{Text(s), Line(s), Quote(s), Table([][]string{{"A"}, {s}}), encoded} {
			require.False(t, strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && r != '\t' && acts(r) }), "%q", shown)
		}
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(encoded), &decoded))
		require.Equal(t, s, decoded)
	})
}

func TestTableAlignsWideNamesAndDropsEmptyColumns(t *testing.T) {
	require.Equal(t, "NAME  STATUS\n太郎  busy\nada   idle\n",
		Table([][]string{{"NAME", "NOTE", "STATUS"}, {"太郎", "", "busy"}, {"ada", "", "idle"}}))
}

func TestClipCountsCharacters(t *testing.T) {
	require.Equal(t, "日本語", Clip("日本語", 3))
	require.Equal(t, "日本…", Clip("日本語だ", 3))
}
