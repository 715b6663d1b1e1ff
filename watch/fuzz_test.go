package watch

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzCursor holds that each position has one cursor, and that nothing else passes for one.
func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"", "..", "abcdefgh.1.0", "abcdefgh.re.8lm6xb", "a.RE.1", "a.+1.1", "a.01.1", "a.0.0", "a.-1.1", "a.1.1.1", "a.zzzzzzzzzzzzzz.1"} {
		f.Add(seed, int64(len(seed)), int64(1<<30))
	}
	f.Fuzz(func(t *testing.T, text string, rev, tag int64) {
		if uid, p, ok := parseCursor(text); ok {
			require.Positive(t, p.Rev)
			require.Equal(t, text, p.Cursor(uid))
		}
		uid, p, ok := parseCursor(Position{rev, tag}.Cursor("abcdefgh"))
		require.Equal(t, rev > 0, ok)
		require.Equal(t, "abcdefgh", uid)
		require.Equal(t, Position{rev, tag}, p)
	})
}
